"""Layers as CSV, GeoJSON, GeoPackage or GeoParquet."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
import pyogrio
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.spreadsheet import inert

OUR_LAYER = {"made_by": "nyc3dgeo"}

_SUFFIXES = (".csv", ".geojson", ".json", ".gpkg", ".parquet", ".geoparquet")
# QGIS compares times as text, to which 14:00:01 is earlier than 14:00:01.000.
_IN_MILLISECONDS = {"DATETIME_PRECISION": "MILLISECOND"}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"{path} has no known format. End its name in .csv, .geojson, .gpkg or .parquet."
        )


def write_layer(path: Path, name: str, frame: GeoDataFrame) -> None:
    check_suffix(path)
    suffix = path.suffix.lower()
    if suffix == ".gpkg":
        write_geopackage(path, {name: frame})
        return
    with replacing(path) as draft:
        if suffix == ".csv":
            _as_text(frame).to_csv(draft, index=False)
        elif suffix.endswith("parquet"):
            frame.to_parquet(draft, index=False)
        else:
            options = {"RFC7946": "YES", "COORDINATE_PRECISION": 8}
            frame.to_crs(4326).to_file(draft, driver="GeoJSON", layer=name, **options)


def write_geopackage(
    path: Path, layers: Mapping[str, GeoDataFrame], optional: Collection[str] = ()
) -> None:
    """A file that exists keeps its other layers, and the styles that QGIS saved in it.

    An `optional` layer with no rows is written only to empty one that is there.
    """
    with replacing(path) as draft:
        if path.is_file():
            shutil.copyfile(path, draft)
        # SQLite would wait for the disk several times a layer, though this is only a draft.
        pyogrio.set_gdal_config_options({"OGR_SQLITE_SYNCHRONOUS": False})
        try:
            there = pyogrio.list_layers(draft)[:, 0] if draft.exists() else ()
            for name, frame in layers.items():
                if frame.empty and name in optional and name not in there:
                    continue
                # GeoPackage wants its times in UTC.
                times = frame.select_dtypes("datetimetz")
                in_utc = frame.assign(**{c: times[c].dt.tz_convert("UTC") for c in times})
                kind = frame.attrs["geometry_type"]  # an empty layer cannot show it
                in_utc.to_file(
                    draft,
                    driver="GPKG",
                    layer=name,
                    geometry_type=kind,
                    use_arrow=True,
                    layer_metadata=OUR_LAYER,
                    layer_options=_IN_MILLISECONDS,
                )
        except (DataSourceError, DataLayerError) as error:
            raise InputError(
                f"{path} cannot be written as a GeoPackage: {error}. Choose another name."
            ) from error


def _as_text(frame: GeoDataFrame) -> pd.DataFrame:
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    for column in table.select_dtypes("datetimetz"):
        table[column] = table[column].map(pd.Timestamp.isoformat, na_action="ignore")
    for column in table.select_dtypes(["object", "string"]):
        table[column] = table[column].map(inert, na_action="ignore")
    if frame.attrs["geometry_type"] != "Point":
        table["wkt"] = frame.geometry.to_crs(4326).to_wkt(rounding_precision=8)
    return table
