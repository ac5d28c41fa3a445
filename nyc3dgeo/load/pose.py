"""A camera as a file gives it, before it meets its photo and the database's CRS."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.photos import PhotoFile

# Accuracies are one sigma. For a source that does not say: a camera that was surveyed.
POSITION_ACCURACY_M = 0.1
ANGLE_ACCURACY_DEG = 0.3
# A phone's, or a drone's without RTK.
GPS_ACCURACY_M = 5.0
GPS_HEIGHT_ACCURACY_M = 10.0
COMPASS_ACCURACY_DEG = 10.0
# A camera of unknown pitch is stored level, and placement estimates the pitch within this.
UNKNOWN_TILT_DEG = 10.0

SOLVE_IT = (
    "Solve its camera with `nyc3dgeo calibrate` (a few clicked points) or, as `reconstruct` is "
    "not available yet, with COLMAP or OpenSfM (many overlapping photos)"
)


class Optics(Protocol):
    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        """The camera of the photo as displayed, at the origin of east, north and up."""
        ...


@dataclass(frozen=True, eq=False, slots=True)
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
    height_note: str | None = None  # why the height above the ground is only assumed
    origin_lonlat: list[float] | None = None  # where a local model's z = 0 meets the ground
    taken_at: datetime | None = None
    mask: Path | None = None
    is_fixed: bool = False  # whether it serves a series of pictures
    solved_on: Path | None = None  # the picture that it was calibrated on


@dataclass(frozen=True)
class Unusable:
    """The optics of a photo that a file lists but does not describe. The file's others load."""

    cause: str

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        raise InputError(f"{photo.path} {self.cause}")

    @property
    def pose(self) -> Pose:
        return Pose(np.nan, np.nan, np.eye(3), self)
