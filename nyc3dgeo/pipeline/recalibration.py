"""A camera that is solved in the web tool takes the place of the one that was loaded."""

from dataclasses import replace
from typing import Any

import numpy as np
import psycopg
import shapely
from psycopg.types.json import Jsonb
from scipy.spatial.transform import Rotation

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.camera import Camera, angles_from_rotation
from nyc3dgeo.pipeline.calibrate import Solved
from nyc3dgeo.pipeline.freshness import lasting_fingerprint
from nyc3dgeo.pipeline.photo_rows import lens_columns

_SOLVED = (
    *("elevation_m", "height_above_ground_m"),
    *("position_accuracy_m", "height_accuracy_m", "angle_accuracy_deg", "tilt_accuracy_deg"),
)
# A fixed camera has a row for each way that it has been knocked.
_ROWS_OF_ONE_CAMERA = """
    SELECT c.id FROM camera own JOIN camera c ON c.geom ~= own.geom
    WHERE own.id = %(camera)s AND (c.id = own.id OR EXISTS (
        SELECT FROM photo WHERE camera_id = c.id AND shift_px IS NOT NULL AND source_id IN (
            SELECT source_id FROM photo WHERE camera_id = own.id AND shift_px IS NOT NULL)
    ) AND (c.focal_x_px, c.geom) = (own.focal_x_px, own.geom))"""


def count_frames(conn: psycopg.Connection, camera_id: int) -> int:
    query = f"SELECT count(*) FROM photo WHERE active AND camera_id IN ({_ROWS_OF_ONE_CAMERA})"
    ((count,),) = conn.execute(query, {"camera": camera_id})
    return int(count)


def saved_points(conn: psycopg.Connection, camera_id: int) -> Any:
    query = "SELECT points FROM recalibration WHERE camera_id = %s"
    return next((points for (points,) in conn.execute(query, [camera_id])), [])


def replace_camera(conn: psycopg.Connection, camera_id: int, solved: Solved, points: Any) -> int:
    """How many photos were labelled in 3D through the old camera, and so are no longer done.

    Loading the same cameras file again does not undo it.
    """
    camera, n_reopened = solved.solution.camera, 0
    with conn.transaction():
        rows = conn.execute(
            f"""SELECT id, cam_from_world, focal_x_px FROM camera
                WHERE id IN ({_ROWS_OF_ONE_CAMERA}) ORDER BY id <> %(camera)s""",
            {"camera": camera_id},
        ).fetchall()
        for own_id, rotation, focal_px in rows:
            knock = Rotation.from_matrix(np.reshape(rotation, (3, 3)))
            knock *= Rotation.from_matrix(np.reshape(rows[0][1], (3, 3))).inv()
            # It was measured in pixels, which a new focal length makes other angles.
            share = focal_px / camera.lens.focal_x_px
            turn = Rotation.from_rotvec(knock.as_rotvec() * (share, share, 1)).as_matrix()
            turned = replace(camera, cam_from_world=turn @ camera.cam_from_world)
            n_reopened += _reopen_labels(conn, own_id)
            new_id = _insert(conn, own_id, turned, solved)
            _stand_in(conn, own_id, new_id, points if own_id == camera_id else [])
    return n_reopened


def _insert(conn: psycopg.Connection, old_id: int, camera: Camera, solved: Solved) -> int:
    crs, xy = map_crs(conn), camera.position[None, :2]
    angles_deg = angles_from_rotation(camera.cam_from_world @ crs.world_from_enu(xy)[0])
    row = lens_columns(camera.lens) | {name: float(solved.columns[name]) for name in _SOLVED}
    row |= zip(("heading_deg", "pitch_deg", "roll_deg"), angles_deg, strict=True)
    row["cam_from_world"] = camera.cam_from_world.ravel().tolist()
    query = "SELECT fingerprint, mask FROM camera WHERE id = %s"
    ((replaced, row["mask"]),) = conn.execute(query, [old_id])
    row["fingerprint"] = lasting_fingerprint(replaced, row)
    columns = {name: [cell] for name, cell in row.items()}
    copy_columns(conn, "camera", columns | {"geom": shapely.points(xy)}, crs.srid)
    ((new_id,),) = conn.execute(
        "SELECT id FROM camera WHERE fingerprint = %s", [row["fingerprint"]]
    )
    return int(new_id)


def _stand_in(conn: psycopg.Connection, old_id: int, new_id: int, points: Any) -> None:
    keys = {"old": old_id, "new": new_id, "points": Jsonb(points)}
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
    query = "UPDATE photo SET camera_id = %(new)s, fitted_rotation = NULL WHERE camera_id = %(old)s"
    conn.execute(query, keys)


def _reopen_labels(conn: psycopg.Connection, camera_id: int) -> int:
    return conn.execute(
        """UPDATE sheet SET is_done = false, camera_raise_m = 0
           WHERE photo_id IN (
               SELECT photo_id FROM labels l JOIN photo p ON p.id = photo_id
               WHERE camera_id = %s AND l.geom IS NOT NULL AND (origin <> 'file' OR is_adjusted)
           )""",
        [camera_id],
    ).rowcount
