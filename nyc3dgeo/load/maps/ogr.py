"""Vector files that GDAL reads, streamed a batch at a time."""

import io
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT
from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.maps.bbox import outline_in
from nyc3dgeo.load.maps.datasets import PARQUET_SUFFIXES, TABLE_SUFFIXES, TEXT_SUFFIXES, Dataset
from nyc3dgeo.load.maps.features import BATCH, Features, table_crs
from nyc3dgeo.load.maps.options import Bounds
from nyc3dgeo.load.maps.socrata import GEOMETRY_COLUMNS

_CSV_OPTIONS = {
    "GEOM_POSSIBLE_NAMES": ",".join((*GEOMETRY_COLUMNS, "the geom")),
    "KEEP_GEOM_COLUMNS": "NO",
    "MAX_LINE_SIZE": "-1",
}


def list_layers(dataset: Dataset) -> list[tuple[str, str]]:
    """The name and geometry type of each layer that has geometries."""
    if dataset.suffix in (*TEXT_SUFFIXES, *PARQUET_SUFFIXES):  # one layer, known without reading
        return [(dataset.name.stem, "Unknown")]
    with _explained(dataset):
        return [(name, kind) for name, kind in pyogrio.list_layers(dataset.gdal_path) if kind]


def read_ogr(
    dataset: Dataset, layer: str, crs: str | None, near: Bounds | None = None
) -> Iterator[Features]:
    """`near` lets the file's spatial index skip features; others may still come."""
    options = {"layer": None if dataset.suffix in TEXT_SUFFIXES else layer}
    with ExitStack() as stack:
        with _explained(dataset):
            if near:
                declared = pyogrio.read_info(dataset.gdal_path, **options)["crs"]
                options["bbox"] = outline_in(near, file_crs(dataset, declared, crs)).bounds
            if is_table := dataset.suffix in TABLE_SUFFIXES:
                options |= _CSV_OPTIONS
            about, batches = stack.enter_context(
                pyogrio.open_arrow(dataset.gdal_path, use_pyarrow=True, batch_size=BATCH, **options)
            )
        _check_whole(dataset, about)
        geometry_column = about["geometry_name"] or "wkb_geometry"
        system = None
        while True:
            with _explained(dataset):
                if (batch := next(batches, None)) is None:
                    return
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                shapes = _geometries(columns.pop(geometry_column))
            if system is None and not shapely.is_missing(shapes).all():
                system = file_crs(dataset, table_crs(shapes) if is_table else about["crs"], crs)
            yield Features(dataset, shapes, system or LONLAT, columns)


def has_wkt(table: Dataset) -> bool:
    with _explained(table):
        return bool(pyogrio.read_info(table.gdal_path, **_CSV_OPTIONS)["geometry_type"])


def _check_whole(dataset: Dataset, about: dict) -> None:
    if not about["geometry_type"]:
        raise InputError(
            f"{dataset} has no geometry column. Its first line must name the columns, in UTF-8, "
            "with WKT under the_geom."
        )
    if dataset.suffix == ".shp" and not len(about["fields"]):
        raise InputError(f"{dataset} lacks its .dbf file, which has its codes. Put it beside it.")


def _geometries(column: pa.Array) -> NDArray:
    wkb = column.to_numpy(zero_copy_only=False)
    try:
        return shapely.from_wkb(wkb, on_invalid="fix")
    except NotImplementedError:
        # GDAL turns arcs into lines only when it reads row by row, so the batch goes round again.
        copy = io.BytesIO()
        pyogrio.raw.write(copy, wkb, [], [], driver="GPKG", layer="a", geometry_type="Unknown")
        return shapely.from_wkb(pyogrio.raw.read(copy.getvalue())[2], on_invalid="fix")


@contextmanager
def _explained(dataset: Dataset) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # GDAL reports what it repairs, such as an open ring, as warnings.
            warnings.simplefilter("ignore")
            yield
    except (DataSourceError, DataLayerError, UnicodeError, OSError, pa.ArrowException) as error:
        cause = str(error).split(";")[0].replace(f"'{dataset.gdal_path}' ", "").rstrip(".")
        if ".shx" in cause:
            raise InputError(f"{dataset} lacks its .shx file. Put it beside it.") from error
        raise InputError(
            f"{dataset} cannot be read as a vector file: {cause}. "
            "Download it again, or save it as GeoPackage, GeoJSON or a shapefile."
        ) from error
