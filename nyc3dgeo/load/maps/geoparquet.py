"""GeoParquet, which the GDAL in pyogrio's wheels does not read."""

import json
from collections.abc import Iterator

import pyarrow as pa
import shapely
from pyarrow.parquet import ParquetFile

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.maps.features import BATCH, Features


def read_geoparquet(dataset: Dataset, crs: str | None) -> Iterator[Features]:
    try:
        with dataset.open() as stream:
            file = ParquetFile(stream)
            geo = json.loads(file.metadata.metadata[b"geo"])
            name = geo["primary_column"]
            # No key means longitude and latitude, and null means unknown.
            declared = geo["columns"][name].get("crs", "EPSG:4326")
            text = json.dumps(declared) if isinstance(declared, dict) else declared
            system = file_crs(dataset, text, crs)
            for batch in file.iter_batches(BATCH):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                wkb = columns.pop(name).to_numpy(zero_copy_only=False)
                yield Features(dataset, shapely.from_wkb(wkb, on_invalid="fix"), system, columns)
    except (pa.ArrowException, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{dataset} is damaged, or is not GeoParquet with WKB geometries. "
            "Download it again, or save it as GeoPackage."
        ) from error
