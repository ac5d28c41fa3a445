"""A camera as a file gives it, before it meets its photo and the database's CRS."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.photos import PhotoFile

# For a source that does not say: a calibrated camera that was surveyed or reconstructed.
POSITION_ACCURACY_M = 0.1
ANGLE_ACCURACY_DEG = 0.3


class Optics(Protocol):
    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        """The camera of the photo as displayed, at the origin of east, north and up."""
        ...


@dataclass(frozen=True, eq=False)
class Pose:
    lon: float
    lat: float
    cam_from_enu: NDArray  # rotation from east, true north and up
    optics: Optics
    elevation_m: float = np.nan
    height_above_ground_m: float = np.nan
    position_accuracy_m: float = POSITION_ACCURACY_M
    angle_accuracy_deg: float = ANGLE_ACCURACY_DEG  # of the heading
    height_accuracy_m: float = POSITION_ACCURACY_M
    tilt_accuracy_deg: float = ANGLE_ACCURACY_DEG  # of the pitch and the roll
