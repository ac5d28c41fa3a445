"""Photos as `overlay` needs them: each with its camera, its ground and its posed vehicles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import psycopg
import shapely
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import map_crs, read_settings
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.overlay.ground import EYE_LEVEL_M
from nyc3dgeo.pipeline.freshness import IS_PLACED, map_fingerprint
from nyc3dgeo.pipeline.stored import in_chunks, read_photos
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

# A correction that was made for an earlier camera must not turn the one that replaced it.
_FITTED = f"""(SELECT id, camera_id, CASE WHEN {IS_PLACED} THEN fitted_rotation END AS fitted
               FROM photo WHERE active) photo"""
# They stand out from the map's blue, green and violet.
_PAINTS = (
    *((255, 214, 0), (255, 110, 30), (255, 60, 90), (0, 235, 235)),
    *((255, 255, 255), (255, 110, 210), (205, 255, 70)),
)


@dataclass(frozen=True, eq=False)
class Shot:
    id: int
    name: str
    taken_at: datetime | None  # on the local clock
    camera_id: int
    camera: Camera  # as this photo's vehicles corrected it
    map_camera: Camera  # with the mean correction of all its photos
    ground_m: float  # under the camera
    on_raster: bool
    mask: shapely.Geometry | None
    vehicles: list[PosedShape]
    sightings: list[dict[str, object]]  # one for each vehicle
    path: Path
    content_hash: str
    video_time_s: float

    def pixels(self, least_scale: float) -> NDArray:
        return read_unchanged_pixels(self.path, self.content_hash, least_scale, self.video_time_s)


def read_shots(
    conn: psycopg.Connection, photo_ids: Sequence[int], min_score: float | None
) -> Iterator[Shot]:
    """In the order given. With no `min_score`, they have no vehicles."""
    zone, inputs = read_settings(conn).timezone, map_fingerprint(conn)
    fixed = _mean_rotations(conn, inputs)
    for chunk in in_chunks(photo_ids):
        stored = read_photos(conn, chunk)
        query = f"SELECT id, camera_id, fitted FROM {_FITTED} WHERE id = ANY(%s)"
        fits = {key: rest for key, *rest in conn.execute(query, [inputs, list(chunk)])}
        sightings = _sightings(conn, chunk if min_score is not None else [], min_score)
        rows = {key: row for row, key in enumerate(stored.ids.tolist())}
        for photo_id in filter(rows.__contains__, chunk):
            row, (camera_id, rotation) = rows[photo_id], fits[photo_id]
            photo = {name: column[row] for name, column in stored.columns.items()}
            camera = _turned(stored.cameras[row], rotation)
            ground_m, eye_m = stored.ground_at_camera_m[row], camera.position[2]
            own = np.flatnonzero(sightings["photo_id"] == photo_id).tolist()
            yield Shot(
                id=photo_id,
                name=photo["name"],
                taken_at=photo["taken_at"] and photo["taken_at"].astimezone(zone),
                camera_id=camera_id,
                camera=camera,
                map_camera=_turned(camera, fixed.get(camera_id)),
                ground_m=eye_m - EYE_LEVEL_M if np.isnan(ground_m) else ground_m,
                on_raster=not np.isnan(photo["ground_m"]),
                mask=shapely.from_wkb(photo["mask"]),
                vehicles=[_posed(sightings, each, eye_m) for each in own],
                sightings=sightings["facts"][own].tolist(),
                path=Path(photo["path"]),
                content_hash=photo["content_hash"],
                video_time_s=photo["video_time_s"],
            )


def _mean_rotations(conn: psycopg.Connection, inputs: str) -> dict[int, NDArray]:
    """Of each camera that has several placed photos."""
    means = ", ".join(f"avg(fitted[{index}])" for index in range(1, 10))
    rows = conn.execute(
        f"""SELECT camera_id, ARRAY[{means}] FROM {_FITTED}
            GROUP BY camera_id HAVING count(*) > 1 AND count(fitted) > 0""",
        [inputs],
    )
    return {key: Rotation.from_matrix(np.reshape(mean, (3, 3))).as_matrix() for key, mean in rows}


def _turned(camera: Camera, rotation: ArrayLike | None) -> Camera:
    if rotation is None:
        return camera
    return replace(camera, cam_from_world=np.reshape(rotation, (3, 3)))


def _sightings(
    conn: psycopg.Connection, photo_ids: Sequence[int], min_score: float | None
) -> dict[str, NDArray]:
    found = read_columns(
        conn,
        """SELECT photo_id, shape, ST_X(geom) AS x, ST_Y(geom) AS y, below_camera_m, heading_deg,
                  ARRAY[length_m, width_m, height_m] AS size_m,
                  coalesce(vehicle_id, id) AS identity,
                  json_build_object('sighting_id', id, 'vehicle_id', vehicle_id, 'type', type,
                                    'score', round(score::numeric, 3)) AS facts
           FROM sighting WHERE photo_id = ANY(%s::bigint[]) AND score >= %s
           ORDER BY score DESC, id""",
        [list(photo_ids), min_score],
    )
    xy = np.column_stack([found["x"], found["y"]])
    return found | {"yaw": map_crs(conn).yaw(xy, found["heading_deg"])}


def _posed(sightings: dict[str, NDArray], row: int, eye_m: float) -> PosedShape:
    own = {name: column[row] for name, column in sightings.items()}
    position = own["x"], own["y"], eye_m - own["below_camera_m"]
    paint = _PAINTS[own["identity"] % len(_PAINTS)]
    return PosedShape(shape_named(own["shape"]), position, own["yaw"], own["size_m"], paint)
