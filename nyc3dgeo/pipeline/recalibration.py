"""A camera that is solved in the web tool takes the place of the one that was loaded."""

from typing import Any

import numpy as np
import psycopg
import shapely
from psycopg.types.json import Jsonb

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.pipeline.calibrate import Solved
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.photo_rows import lens_columns

_SOLVED = (
    *("elevation_m", "height_above_ground_m", "heading_deg", "pitch_deg", "roll_deg"),
    *("position_accuracy_m", "height_accuracy_m", "angle_accuracy_deg", "tilt_accuracy_deg"),
)


def replace_camera(conn: psycopg.Connection, camera_id: int, solved: Solved, points: Any) -> int:
    """How many photos it serves. Loading the same cameras file again does not undo it."""
    camera = solved.solution.camera
    row = lens_columns(camera.lens) | {name: float(solved.columns[name]) for name in _SOLVED}
    row["cam_from_world"] = camera.cam_from_world.ravel().tolist()
    with conn.transaction():
        query = "SELECT fingerprint, mask FROM camera WHERE id = %s"
        ((replaced, row["mask"]),) = conn.execute(query, [camera_id])
        row["fingerprint"] = fingerprint(replaced, row)
        columns = {name: [cell] for name, cell in row.items()}
        geom = shapely.points(np.array([camera.position[:2]]))
        copy_columns(conn, "camera", columns | {"geom": geom}, map_crs(conn).srid)
        query = "SELECT id FROM camera WHERE fingerprint = %s"
        ((new_id,),) = conn.execute(query, [row["fingerprint"]])
        keys = {"old": camera_id, "new": new_id, "points": Jsonb(points)}
        if not conn.execute(
            """UPDATE recalibration SET (camera_id, points) = (%(new)s, %(points)s)
               WHERE camera_id = %(old)s""",
            keys,
        ).rowcount:
            conn.execute(
                """INSERT INTO recalibration (replaced_camera_id, camera_id, points)
                   VALUES (%(old)s, %(new)s, %(points)s)""",
                keys,
            )
        return conn.execute(
            """UPDATE photo SET camera_id = %(new)s, fitted_rotation = NULL
               WHERE camera_id = %(old)s""",
            keys,
        ).rowcount


def saved_points(conn: psycopg.Connection, camera_id: int) -> Any:
    query = "SELECT points FROM recalibration WHERE camera_id = %s"
    return next((points for (points,) in conn.execute(query, [camera_id])), [])
