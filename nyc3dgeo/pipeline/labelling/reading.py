"""A photo's sheet as the database has it, and the sightings that may be accepted into it."""

from typing import Any

import numpy as np
import psycopg
from psycopg.rows import dict_row

from nyc3dgeo.load.boxes.classes import IGNORE
from nyc3dgeo.pipeline.labelling.sheet import Box, Label, Pose, Sheet, Strict
from nyc3dgeo.pipeline.labelling.standpoint import Standpoint
from nyc3dgeo.shapes.catalogue import all_shapes

SHEET_COLUMNS = tuple(name for name in Sheet.model_fields if name not in ("camera_id", "labels"))
# The rows that a sheet shows. An empty region only says that the photo was looked at.
SHOWN = f"""label WHERE id IN (SELECT id FROM labels WHERE photo_id = %(photo)s)
            AND NOT (class = '{IGNORE}' AND x1 = x2)"""
KEY = "coalesce(key, id::text)"

_POSE = """shape, ST_X(geom) AS x, ST_Y(geom) AS y, heading_deg, below_camera_m,
           ARRAY[length_m, width_m, height_m] AS size_m"""


class Suggestion(Strict):
    pose: Pose
    box: Box
    score: float


def read_sheet(conn: psycopg.Connection, view: Standpoint) -> Sheet:
    cursor, keys = conn.cursor(row_factory=dict_row), {"photo": int(view.photo["id"])}
    rows = cursor.execute(
        f"""SELECT {KEY} AS key, class AS kind, is_adjusted, track, {_POSE}, elevation_m,
                   coalesce(origin, CASE WHEN source_id IS NULL THEN 'drawn' ELSE 'file' END)
                       AS origin,
                   ARRAY[x1, y1, x2, y2] AS box, is_box_corrected,
                   CASE WHEN visible_fraction IS NULL THEN occlusion END AS occlusion
            FROM {SHOWN} ORDER BY id""",
        keys,
    ).fetchall()
    said = cursor.execute(
        f"SELECT {', '.join(SHEET_COLUMNS)} FROM sheet WHERE photo_id = %(photo)s", keys
    ).fetchone()
    if said is None:  # a file's labels are complete
        query = "SELECT FROM labels WHERE photo_id = %(photo)s LIMIT 1"
        said = {"is_done": bool(conn.execute(query, keys).rowcount)}
    labels = [Label(**row, pose=_pose(view, row)) for row in rows]
    return Sheet(camera_id=int(view.photo["camera_id"]), labels=labels, **said)


def read_visible_fractions(conn: psycopg.Connection, photo_id: int) -> dict[str, Any]:
    """By key, each suggested occlusion and the share of the vehicle that shows."""
    query = f"""SELECT {KEY}, occlusion, visible_fraction FROM {SHOWN}
                AND visible_fraction IS NOT NULL"""
    rows = conn.execute(query, {"photo": photo_id})
    return {key: {"occlusion": level, "visible": share} for key, level, share in rows}


def read_suggestions(conn: psycopg.Connection, view: Standpoint) -> list[Suggestion]:
    """They stand on the raster. With none, placement knows the ground better than a level plane."""
    rows = conn.cursor(row_factory=dict_row).execute(
        f"""SELECT {_POSE}, type AS kind, NULL AS elevation_m, s.score, ARRAY[x1, y1, x2, y2] AS box
            FROM sighting s JOIN detection d ON d.id = s.detection_id
            WHERE s.id IN (SELECT id FROM sightings WHERE photo_id = %s) ORDER BY s.score DESC""",
        [int(view.photo["id"])],
    )
    on_ground = {"below_camera_m": None} if view.on_raster else {}
    return [Suggestion(**row, pose=_pose(view, row | on_ground)) for row in rows.fetchall()]


def _pose(view: Standpoint, row: dict[str, Any]) -> Any:
    if row["x"] is None or row["heading_deg"] is None:
        return None
    xy = np.array([row["x"], row["y"]])
    if row["elevation_m"] is not None and view.has_datum:
        z_m = row["elevation_m"]
    elif row["below_camera_m"] is not None:
        z_m = view.camera.position[2] - row["below_camera_m"]
    else:
        z_m = view.ground_at(xy)
    size_m = np.array(row["size_m"], dtype=float)
    shapes = [each for each in all_shapes() if each.name == row["shape"]]
    shapes = (
        shapes or [each for each in all_shapes() if each.type == row["kind"]] or [*all_shapes()]
    )
    shape = min(shapes, key=lambda each: np.nansum((1 - size_m / each.size_m) ** 2))
    return Pose(
        shape=shape.name,
        position=(*xy, z_m),
        yaw=float(view.geography.crs.yaw(xy, row["heading_deg"])),
        size_m=np.where(size_m > 0, size_m, shape.size_m).tolist(),
    )
