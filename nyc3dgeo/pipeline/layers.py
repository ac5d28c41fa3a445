"""The layers that can be exported, as data frames."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psycopg
import shapely
from geopandas import GeoDataFrame

from nyc3dgeo.db.bulk import to_ewkb
from nyc3dgeo.db.settings import map_crs, read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import DISTORTION_NAMES
from nyc3dgeo.load.cameras.cameras_csv import cameras_table
from nyc3dgeo.load.points import points_table

_OWN_PHOTOS = "(%(photos)s::bigint[] IS NULL OR {} = ANY(%(photos)s))"
_OWN_SIGHTINGS = f"""FROM sighting WHERE score >= %(min_score)s
                    AND ({_OWN_PHOTOS.format("photo_id")} OR source_id = ANY(%(sources)s))"""
_SIGHTINGS = f"all_sightings WHERE id IN (SELECT id {_OWN_SIGHTINGS})"
_OWN_VEHICLES = f"vehicle_id IN (SELECT vehicle_id {_OWN_SIGHTINGS})"
_IN_AREA = "WHERE %(area)s::geometry IS NULL OR geom && %(area)s::geometry"
_DTYPES = {"float8": "float64", "int8": "Int64", "int4": "Int64", "int2": "Int64"}
_DTYPES |= {"bool": "boolean", "text": "string"}


@dataclass(frozen=True)
class _Layer:
    rows: str
    geometry_type: str
    geometry: str = "geom"
    order: str = "id"


LAYERS = {
    "sightings": _Layer(_SIGHTINGS, "Point"),
    "footprints": _Layer(_SIGHTINGS, "Polygon", "footprint"),
    "vehicles": _Layer(f"vehicles WHERE {_OWN_VEHICLES}", "Point", order="vehicle_id"),
    "tracks": _Layer(f"tracks WHERE {_OWN_VEHICLES}", "LineString", order="vehicle_id"),
    "track_points": _Layer(
        f"track_points WHERE sighting_id IN (SELECT id {_OWN_SIGHTINGS})",
        "Point",
        order="vehicle_id, seen_at, sighting_id",
    ),
    "photos": _Layer(f"photos WHERE {_OWN_PHOTOS.format('id')}", "Point"),
    "labels": _Layer(f"labels WHERE {_OWN_PHOTOS.format('photo_id')}", "Point"),
    "roadbed": _Layer(f"roadbed {_IN_AREA}", "MultiPolygon"),
    "sidewalk": _Layer(f"sidewalk {_IN_AREA}", "MultiPolygon"),
    "median": _Layer(f"median {_IN_AREA}", "MultiPolygon"),
    "buildings": _Layer(f"building {_IN_AREA}", "MultiPolygon"),
    "streets": _Layer(f"street {_IN_AREA}", "LineString"),
    "zones": _Layer(f"zones {_IN_AREA}", "MultiPolygon"),
    "stops": _Layer(f"stops WHERE {_OWN_VEHICLES}", "Point"),
}


def read_layer(
    conn: psycopg.Connection,
    name: str,
    min_score: float = 0.5,
    photo_ids: Sequence[int] | None = None,
    source_ids: Sequence[int] = (),
    area: shapely.Geometry | None = None,
) -> GeoDataFrame:
    """In the database's CRS and time zone.

    `photo_ids` keeps only what belongs to those photos, or to the tracks of `source_ids`. `area`,
    in the database's CRS, keeps the part of the map that is near it.
    """
    if name not in LAYERS:
        raise InputError(f"There is no layer {name!r}. Pick one of {', '.join(LAYERS)}.")
    layer, crs = LAYERS[name], map_crs(conn)
    cursor = conn.execute(
        f"SELECT * FROM {layer.rows} ORDER BY {layer.order}",
        {
            "min_score": min_score,
            "photos": photo_ids if photo_ids is None else list(photo_ids),
            "sources": list(source_ids),
            "area": area and to_ewkb(area, crs.srid),
        },
    )
    return as_frame(conn, cursor, layer.geometry, layer.geometry_type)


def as_frame(
    conn: psycopg.Connection, cursor: psycopg.Cursor, geometry: str, geometry_type: str
) -> GeoDataFrame:
    kinds = {column.name: column.type_display for column in cursor.description or ()}
    table = pd.DataFrame(cursor.fetchall(), columns=list(kinds), dtype=object)
    columns = {}
    for column, kind in kinds.items():
        if kind == "timestamptz":
            zone = read_settings(conn).timezone or "UTC"
            columns[column] = pd.to_datetime(table[column], utc=True).dt.tz_convert(zone)
        elif kind in _DTYPES and column not in ("source_id", "north_deg"):
            columns[column] = _rounded(column, table[column].astype(_DTYPES[kind]))
    shapes = shapely.from_wkb(table[geometry].to_numpy())
    frame = GeoDataFrame(columns, geometry=shapes, crs=map_crs(conn).crs)
    frame.attrs["geometry_type"] = geometry_type
    return frame


def refuse_to_overwrite_input(conn: psycopg.Connection, path: Path) -> None:
    if conn.execute("SELECT FROM source WHERE path = %s", [str(path.resolve())]).rowcount:
        raise InputError(f"{path} is a file that was loaded, so it is kept. Choose another name.")
    if path.suffix.lower() == ".csv" and path.is_file() and (what := _input_in(path)):
        raise InputError(f"{path} holds {what}, so it is kept. Choose another name.")


def _input_in(path: Path) -> str | None:
    """Cameras and clicked points are told by their columns: the database does not record them."""
    with suppress(InputError):
        if not cameras_table(path).has("camera_id"):  # which an export of photos has
            return "cameras"
    with suppress(InputError):
        points_table(path)
        return "points for `calibrate`"
    return None


def _rounded(name: str, values: pd.Series) -> pd.Series:
    """To the millimetre. Scores stay whole, because rounding would tie them."""
    if values.dtype != "float64" or name.endswith("score"):
        return values
    return values.round(8 if name in ("lon", "lat", *DISTORTION_NAMES) else 3)
