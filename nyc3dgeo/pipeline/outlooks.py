"""What each camera can see of the street, for planning the detector's search."""

from collections.abc import Sequence

import numpy as np
import psycopg

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.detect.windows import RANGES_M, Outlook
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.pipeline.freshness import (
    IS_DETECTED,
    IS_PLACED,
    REOPENED,
    ground_fingerprint,
    map_fingerprint,
)
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.stored import StoredPhotos, in_chunks, read_photos

PHOTOS_AT_ONCE = 1000

_BEARINGS = np.radians([-45, -20, 0, 20, 45])
_STEEPEST_STREET_DEG = 17.0


def read_outlooks(
    conn: psycopg.Connection, photo_ids: Sequence[int]
) -> tuple[StoredPhotos, list[Outlook]]:
    photos = read_photos(conn, photo_ids)
    eyes = np.array([camera.position for camera in photos.cameras])
    forward = np.array([camera.cam_from_world[2] for camera in photos.cameras])
    bearings = np.arctan2(forward[:, 1], forward[:, 0])[:, None, None] + _BEARINGS[:, None]
    points = eyes[:, None, None, :2] + turn(np.outer(RANGES_M, (1, 0)), bearings)
    ground_m = Geography(conn, map_crs(conn)).ground_m(points)
    grades = (ground_m - eyes[:, 2, None, None]) / RANGES_M
    # Where no raster tells, a camera that looks up may be climbing a hill.
    climb_deg = np.degrees(np.arcsin(forward[:, 2])).clip(0, _STEEPEST_STREET_DEG)
    rises_deg = np.where(np.isnan(grades), climb_deg[:, None, None], np.degrees(np.arctan(grades)))
    columns = (
        photos.cameras,
        eyes[:, 2] - photos.ground_at_camera_m,
        rises_deg.max(axis=(1, 2)).clip(0),
        photos.columns["tilt_accuracy_deg"],
        photos.columns["is_fixed_video"],
        photos.columns["height_accuracy_m"],
        ground_m - photos.ground_at_camera_m[:, None, None],
    )
    return photos, [Outlook(*row) for row in zip(*columns, strict=True)]


def reopen_where_the_view_has_changed(conn: psycopg.Connection) -> None:
    """A small correction keeps a photo's detections, but not one that calls for another search."""
    conn.execute(  # the part model looked only where a vehicle then fitted
        f"""UPDATE photo SET detect_fingerprint = {REOPENED}, searched_view = NULL
            WHERE active AND searched_view <> %s || camera_id AND {IS_DETECTED}""",
        [ground_fingerprint(conn)],
    )
    changed = conn.execute(
        f"""SELECT id, searched_box, searched_scale FROM photo
            WHERE active AND searched_box IS NOT NULL AND {IS_DETECTED} AND NOT {IS_PLACED}
            ORDER BY id""",
        [map_fingerprint(conn)],
    ).fetchall()
    for chunk in in_chunks(changed, PHOTOS_AT_ONCE):
        outlooks = read_outlooks(conn, [photo_id for photo_id, *_ in chunk])[1]
        reopened = [
            photo_id
            for (photo_id, box, scale), outlook in zip(chunk, outlooks, strict=True)
            if not outlook.is_served_by(box, scale)
        ]
        conn.execute(
            f"UPDATE photo SET detect_fingerprint = {REOPENED} WHERE id = ANY(%s)", [reopened]
        )
