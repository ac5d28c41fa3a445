"""The camera and the ground against which a photo is labelled."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import MissingError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.overlay.ground import EYE_LEVEL_M, Ground, Relief
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.stored import read_photos

# Labels should not lean on placement, so its correction is taken only for a doubtful tilt.
_TRUSTED_TILT_DEG = 1.0
_GROUND_STEP = 0.06  # of the range, which is about a wheelbase at 40 m
_REACH_M, _REACH_IN_HEIGHTS = 150.0, 8


@dataclass(frozen=True, eq=False)
class Standpoint:
    photo: dict[str, Any]  # the columns of `read_photos`
    camera: Camera
    ground_m: float  # under the camera
    has_datum: bool
    geography: Geography

    @property
    def on_raster(self) -> bool:
        return not np.isnan(self.photo["ground_m"])

    @property
    def height_m(self) -> float:
        return float(self.camera.position[2] - self.ground_m)

    @property
    def reach_m(self) -> float:
        return max(_REACH_M, _REACH_IN_HEIGHTS * self.height_m)

    @cached_property
    def ground(self) -> Ground:
        relief = Relief(self.geography.ground_m) if self.on_raster else None
        return Ground(self.camera, self.ground_m, relief, self.reach_m, _GROUND_STEP)

    def ground_at(self, xy: NDArray) -> float:
        """At one place, without the wait for `ground` unless the raster has a hole there."""
        if not self.on_raster:
            return self.ground_m
        (height_m,) = self.geography.ground_m(xy[None])
        return float(self.ground.heights_m(xy[None])[0] if np.isnan(height_m) else height_m)

    def raised(self, by_m: float) -> Camera:
        return replace(self.camera, position=self.camera.position + np.array([0, 0, by_m]))

    def pixels(self, least_scale: float = 1.0) -> NDArray:
        path, digest, time_s = (self.photo[n] for n in ("path", "content_hash", "video_time_s"))
        return read_unchanged_pixels(Path(path), digest, least_scale, time_s)


def read_standpoint(conn: psycopg.Connection, photo_id: int) -> Standpoint:
    stored = read_photos(conn, [photo_id])
    if not len(stored.ids):
        raise MissingError(f"There is no photo {photo_id}. Pick one from the list.")
    (camera,), photo = stored.cameras, {name: each[0] for name, each in stored.columns.items()}
    ((fitted,),) = conn.execute("SELECT fitted_rotation FROM photo WHERE id = %s", [photo_id])
    if fitted and photo["tilt_accuracy_deg"] > _TRUSTED_TILT_DEG:
        camera = replace(camera, cam_from_world=np.reshape(fitted, (3, 3)))
    ground_m = np.nan_to_num(stored.ground_at_camera_m[0], nan=camera.position[2] - EYE_LEVEL_M)
    geography = Geography(conn, map_crs(conn))
    return Standpoint(photo, camera, float(ground_m), bool(stored.has_datum[0]), geography)
