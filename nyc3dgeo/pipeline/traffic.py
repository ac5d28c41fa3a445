"""Keeps the tables that the traffic queries read in step with the vehicles and the map.

The vehicles of all photos are traced together, and those of each file of tracks apart.
"""

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.load.maps.features import keep_dimension
from nyc3dgeo.pipeline.freshness import is_matched
from nyc3dgeo.pipeline.stored import in_chunks, read_photos
from nyc3dgeo.place.view_cone import view_cone

_USUAL_HEIGHT_M = 1.7
_CAMERAS_AT_ONCE = 1000
_LOOKS_AT_STREET = "FROM photo WHERE active AND place_fingerprint IS NOT NULL"
_LOOKS_TRACED = "FROM watch w JOIN viewshed v ON v.id = w.viewshed_id WHERE v.source_id IS NULL"
_STOPS_WITH_NO_AXIS = "SELECT FROM stop WHERE heading_error_deg > 270 AND street_id IS NULL LIMIT 1"
# The sources whose stops may have neighbours, or be passed, among the vehicles of others.
_SHARING_A_VIEW = """
    SELECT DISTINCT own.source_id
    FROM viewshed new JOIN watch n ON n.viewshed_id = new.id
    JOIN viewshed own ON own.source_id <> new.source_id AND own.geom && new.geom
    JOIN watch o ON o.viewshed_id = own.id AND o.since <= n.until AND o.until >= n.since
    WHERE new.source_id = ANY(%s)"""


def trace_photos(conn: psycopg.Connection) -> None:
    """Call it inside a transaction, once the vehicles are up to date."""
    conn.execute("DELETE FROM viewshed WHERE source_id IS NULL")
    cameras = conn.execute(
        f"SELECT min(id), camera_id {_LOOKS_AT_STREET} GROUP BY camera_id ORDER BY 1"
    ).fetchall()
    for chunk in in_chunks(cameras, _CAMERAS_AT_ONCE):
        _write_cones(conn, *zip(*chunk, strict=True))
    conn.execute("SELECT trace_cameras(), trace_traffic(NULL)")


def trace_new_looks(conn: psycopg.Connection) -> None:
    """Photos that show no vehicle leave the vehicles as they were, but they are looks too."""
    if conn.execute(
        f"""SELECT WHERE (SELECT count(*) {_LOOKS_AT_STREET})
                      <> (SELECT coalesce(sum(n_looks), 0) {_LOOKS_TRACED})"""
    ).rowcount:
        with conn.transaction():
            trace_photos(conn)


def follow_loads(
    conn: psycopg.Connection, *, roads: bool, kinds: set[str], new_ids: list[int]
) -> None:
    """Redo what a change to these kinds of source calls for. `new_ids` are those just written."""
    if not roads and not kinds & {"buildings", "zones", "tracks"}:
        return
    conn.execute("DELETE FROM presence WHERE viewshed_id NOT IN (SELECT id FROM viewshed)")
    # A stop with no heading and no street takes its axis from a zone.
    if "zones" in kinds and conn.execute(_STOPS_WITH_NO_AXIS).rowcount:
        roads = True
    sources = conn.execute("SELECT DISTINCT source_id FROM viewshed ORDER BY 1").fetchall()
    for (source_id,) in sources:
        if source_id is None and (roads or "buildings" in kinds):
            if is_matched(conn):
                trace_photos(conn)
        elif roads or source_id in new_ids:
            conn.execute("SELECT trace_traffic(%s)", [source_id])
        elif "zones" in kinds:
            conn.execute("SELECT trace_crossings(%(id)s), survey_stops(%(id)s)", {"id": source_id})
    if "tracks" in kinds:
        conn.execute(f"SELECT survey_stops(source_id) FROM ({_SHARING_A_VIEW}) sharing", [new_ids])


def _write_cones(
    conn: psycopg.Connection, photo_ids: tuple[int, ...], camera_ids: tuple[int, ...]
) -> None:
    photos, crs = read_photos(conn, photo_ids), map_crs(conn)
    eyes = np.array([camera.position for camera in photos.cameras])
    heights_m = np.nan_to_num(eyes[:, 2] - photos.ground_at_camera_m, nan=_USUAL_HEIGHT_M).clip(0.5)
    masks = shapely.from_wkb(photos.columns["mask"])
    scales = np.where(photos.columns["is_fixed_video"], photos.columns["searched_scale"], 1)
    views = zip(photos.cameras, heights_m, masks, np.nan_to_num(scales, nan=1), strict=True)
    cones = keep_dimension(np.array([view_cone(*view) for view in views]), 2)
    cones[shapely.is_missing(cones)] = shapely.MultiPolygon()
    viewsheds = {
        "camera_id": list(camera_ids),
        "name": [f"camera {camera_id}" for camera_id in camera_ids],
        "geom": cones,
        "north_deg": 90 - np.degrees(crs.north_yaw(eyes[:, :2])),
        "height_m": heights_m,
    }
    copy_columns(conn, "viewshed", viewsheds, crs.srid)
