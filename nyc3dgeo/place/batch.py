"""What placement takes and gives: the detections of many photos, and the vehicles for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.rows import Rows

# Edges are in the order of a box's coordinates.
LEFT, TOP, RIGHT, BOTTOM = range(4)


@dataclass(frozen=True, eq=False)
class Batch:
    """Each array has a row for each detection. A photo's detections are adjacent.

    Where no height datum is known, the camera is at z = 0.
    """

    cameras: list[Camera]
    photo: NDArray  # index into cameras
    boxes: NDArray
    visual_scores: NDArray  # calibrated
    is_unsuppressed: NDArray  # its detector leaves non-maxima suppression to placement
    azimuth_probabilities: NDArray
    shape_probabilities: NDArray
    reaches: NDArray  # (N, 4) of the whole vehicle past each edge, in box sizes, by the edge heads
    reach_sigmas: NDArray
    in_north_america: NDArray  # where vehicles are larger
    ground_at_camera_m: NDArray  # NaN if unknown
    position_accuracy_m: NDArray
    angle_accuracy_deg: NDArray  # of the heading
    height_accuracy_m: NDArray
    tilt_accuracy_deg: NDArray
    masked_edges: NDArray  # (N, 4) those that the camera's mask cuts

    def __len__(self) -> int:
        return len(self.photo)

    def by_photo(self) -> Iterator[tuple[Camera, slice]]:
        bounds = np.searchsorted(self.photo, np.arange(len(self.cameras) + 1)).tolist()
        return zip(self.cameras, map(slice, bounds[:-1], bounds[1:], strict=True), strict=True)

    @cached_property
    def eyes(self) -> NDArray:
        return np.array([camera.position for camera in self.cameras])[self.photo]

    @cached_property
    def rotations(self) -> NDArray:
        return np.array([camera.cam_from_world for camera in self.cameras])[self.photo]

    @cached_property
    def focal_px(self) -> NDArray:
        return np.array([camera.lens.focal_y_px for camera in self.cameras])[self.photo]

    @cached_property
    def frame_px(self) -> NDArray:
        sizes = [(camera.lens.width_px, camera.lens.height_px) for camera in self.cameras]
        return np.array(sizes)[self.photo]

    @cached_property
    def across_px(self) -> NDArray:
        """(N, 4) the box's size across each edge."""
        return np.tile(self.boxes[:, 2:] - self.boxes[:, :2], 2)

    def rays(self, *spots: tuple[ArrayLike, ArrayLike]) -> NDArray:
        """(spots, N, 3) unit rays through spots given as fractions of a box's width and height."""
        low, high = self.boxes[:, :2], self.boxes[:, 2:]
        shares = [np.column_stack(np.broadcast_arrays(*spot, self.photo)[:2]) for spot in spots]
        pixels = low + np.array(shares) * (high - low)
        rays = np.empty((len(spots), len(self), 3))
        for camera, rows in self.by_photo():
            rays[:, rows] = camera.rays(pixels[:, rows])
        return rays

    @cached_property
    def centre_rays(self) -> NDArray:
        return self.rays((0.5, 0.5))[0]

    @cached_property
    def bearings(self) -> NDArray:
        """The yaw in which the camera looks at each box."""
        rays, image_up = self.centre_rays, -self.rotations[:, 1]
        # Straight down a ray has no bearing, and a viewpoint is relative to the top of the photo.
        steepness = np.clip(-rays[:, 2:], 0, 1) ** 8
        away = rays + steepness * image_up
        return np.arctan2(away[:, 1], away[:, 0])

    def yaws_at(self, detection: NDArray, azimuth: NDArray) -> NDArray:
        """The yaws of vehicles that show these azimuths, in radians."""
        return self.bearings[detection] + np.pi - azimuth


@dataclass(frozen=True, eq=False)
class Placements(Rows):
    """Shapes standing in the world, each for one of a batch's detections."""

    detection: NDArray
    shape: NDArray  # index into `all_shapes()`
    position: NDArray  # (N, 3) the centre of the footprint
    yaw: NDArray
    seen_yaw: NDArray  # from the image alone
    size_m: NDArray  # (N, 3)
    error_m: NDArray
    covariance: NDArray  # (N, 2, 2) of x and y, if the camera were exact

    @property
    def corners(self) -> NDArray:
        return footprint_corners(self.position, self.yaw, self.size_m)


@dataclass(frozen=True, eq=False)
class Cues(Rows):
    """The paper's scores for each placement, as the database works them out."""

    elevation: NDArray
    coverage: NDArray
    orientation: NDArray
    product: NDArray


@dataclass(frozen=True, eq=False)
class Lanes:
    """The lawful directions at each detection's vehicle, a row for each."""

    detection: NDArray
    yaw: NDArray
    keeps_side: NDArray  # False for the other half of a two-way street
