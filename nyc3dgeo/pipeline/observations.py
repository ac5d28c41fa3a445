"""Reads the confident sightings back as what joining takes."""

from dataclasses import dataclass

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.detect.likeness import EMBEDDING_SIZE
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.pipeline.freshness import MATCHED_SIGHTINGS
from nyc3dgeo.place.uncertainty import pose_variance
from nyc3dgeo.rows import Rows


@dataclass(frozen=True, eq=False)
class StoredSightings(Rows):
    """What a row of `Observed` has besides."""

    id: NDArray
    detection_id: NDArray
    last_vehicle_id: NDArray  # 0 for none
    seen_at: NDArray
    type: NDArray
    score: NDArray
    elevation_m: NDArray


def read_observed(conn: psycopg.Connection) -> tuple[StoredSightings, Observed]:
    rows = read_columns(
        conn,
        f"""WITH frames AS (
                -- A camera's frames that share a whole second are spread over it, by name.
                SELECT id, row_number() OVER (PARTITION BY camera_id ORDER BY taken_at,
                                              length(name), name) AS frame,
                       extract(epoch FROM taken_at)::float8
                           + (taken_at = date_trunc('second', taken_at))::int
                           * (row_number() OVER (same ORDER BY length(name), name) - 1.0)
                           / count(*) OVER same AS time_s
                FROM photo WHERE active
                WINDOW same AS (PARTITION BY camera_id, taken_at)
            )
            SELECT s.id, s.detection_id, coalesce(d.last_vehicle_id, 0) AS last_vehicle_id,
                   s.seen_at, s.type, s.score, s.elevation_m, s.photo_id, p.camera_id, f.frame,
                   f.time_s,
                   ST_X(s.geom) AS x, ST_Y(s.geom) AS y, ST_X(c.geom) AS eye_x,
                   ST_Y(c.geom) AS eye_y, s.below_camera_m, s.covariance, s.heading_deg,
                   s.length_m, s.width_m, s.height_m, d.y2 - d.y1 AS height_px, s.visible_fraction,
                   coalesce(d.embedding, %s) AS embedding,
                   coalesce(d.paint, '{{NaN, NaN, NaN}}') AS paint,
                   c.position_accuracy_m, c.angle_accuracy_deg, c.tilt_accuracy_deg
            FROM ({MATCHED_SIGHTINGS}) s
            JOIN detection d ON d.id = s.detection_id
            JOIN photo p ON p.id = s.photo_id
            JOIN frames f ON f.id = p.id
            JOIN camera c ON c.id = p.camera_id
            ORDER BY f.time_s, s.photo_id, s.detection_id""",
        [bytes(EMBEDDING_SIZE)],
    )
    xy = np.column_stack([rows["x"], rows["y"]])
    eye = np.column_stack([rows["eye_x"], rows["eye_y"]])
    offset = np.column_stack([xy - eye, -rows["below_camera_m"]])
    accuracies = ("position_accuracy_m", "angle_accuracy_deg", "tilt_accuracy_deg")
    seen = Observed(
        photo=rows["photo_id"],
        camera=rows["camera_id"],
        frame=rows["frame"],
        time_s=rows["time_s"],
        xy=xy,
        eye=eye,
        offset=offset,
        covariance=rows["covariance"].reshape(-1, 2, 2),
        pose_variance=pose_variance(offset, *(rows[name] for name in accuracies)),
        yaw=map_crs(conn).yaw(xy, rows["heading_deg"]),
        size_m=np.column_stack([rows["length_m"], rows["width_m"], rows["height_m"]]),
        height_px=rows["height_px"],
        visible_fraction=rows["visible_fraction"],
        embedding=np.frombuffer(b"".join(rows["embedding"]), np.int8).reshape(-1, EMBEDDING_SIZE),
        paint=rows["paint"].reshape(-1, 3),
    )
    return StoredSightings(*(rows[name] for name in StoredSightings.__annotations__)), seen
