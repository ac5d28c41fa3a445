"""Writes the user's zones. The caller holds the transaction."""

from typing import Any

import geopandas
import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import dataset_hash
from nyc3dgeo.load.maps.features import keep_dimension
from nyc3dgeo.load.traffic_sources import ZoneSource
from nyc3dgeo.load.zones import WIDTHS_M, read_zones
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source, crs_for_geometries, set_area


def load_zones(conn: psycopg.Connection, source: ZoneSource) -> tuple[int, int, bool]:
    """The source's id, its number of zones, and whether they changed."""
    content = fingerprint(dataset_hash(source.path), source.model_dump(exclude={"path"}))
    layer = (source.layer or "").lower()
    source_id, changed = claim_source(conn, "zones", source.path, layer, content)
    if changed:
        conn.execute("DELETE FROM zone WHERE source_id = %s", [source_id])
        _write(conn, source_id, source)
    ((count,),) = conn.execute("SELECT count(*) FROM zone WHERE source_id = %s", [source_id])
    return source_id, count, changed


def write_zones(
    conn: psycopg.Connection, source_id: int, shapes: NDArray, columns: dict[str, Any], srid: int
) -> NDArray:
    """Their areas. `columns` has their names and kinds."""
    half_m = np.array([WIDTHS_M[kind] / 2 for kind in columns["kind"]])
    is_line = shapely.get_dimensions(shapes) == 1
    areas = np.where(is_line, shapely.buffer(shapes, half_m, cap_style="flat"), shapes)
    rows = {"geom": shapes, "area": keep_dimension(areas, 2), "source_id": source_id}
    copy_columns(conn, "zone", rows | columns, srid)
    return areas


def _write(conn: psycopg.Connection, source_id: int, source: ZoneSource) -> None:
    written = []
    for layer in read_zones(source):
        crs = crs_for_geometries(conn, source.path, layer.geometries, layer.crs)
        shapes = geopandas.GeoSeries(layer.geometries, crs=layer.crs).to_crs(crs.crs).to_numpy()
        written.append(write_zones(conn, source_id, shapes, layer.columns, crs.srid))
    if not written:
        raise InputError(f"{source.path} holds no zones. Draw some, and save the layer.")
    set_area(conn, source_id, np.concatenate(written))
    conn.execute("ANALYZE zone")
