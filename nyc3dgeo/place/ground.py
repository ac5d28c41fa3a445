"""The ground under each line of sight, and how far to trust it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place.batch import Batch
from nyc3dgeo.rows import Rows

RASTER_SIGMA_M = 0.05
# Where no raster says otherwise, a street climbs or falls by about this much, and bends by this.
UNKNOWN_GRADE = 0.03
UNKNOWN_BEND = 0.01
# So loose that a vehicle's size places it, unless it is mostly outside the frame.
_LOOSE_SIGMAS = 10

_STEPS = np.arange(-2.0, 3.0)
_STEP_IN_RANGES = 0.17
_ACROSS_M = np.array([-1.0, 1.0])
_STEEPEST = 0.2
_UNKNOWN_SIGMA_M = 1000.0


@dataclass(frozen=True, eq=False)
class Patches:
    """A strip of points along each line of sight, around where the vehicle should be."""

    bearing: NDArray  # (N, 2)
    ranges_m: NDArray  # (N, P)
    points: NDArray  # (N, P, 2, 2): left and right of the line, on the map


@dataclass(frozen=True, eq=False)
class Ground(Rows):
    bearing: NDArray
    ranges_m: NDArray
    heights_m: NDArray  # (N, P) from the camera
    slope: NDArray  # (N, 2)
    sigma_m: NDArray  # what a fit takes it to be
    # The doubts that a photo's vehicles share, and that which each has alone.
    level_sigma_m: NDArray
    grade_sigma_m: NDArray
    own_sigma_m: NDArray

    def under(self, xy: NDArray) -> NDArray:
        """The height at each strip's nearest point to an offset from the camera."""
        range_m = np.sum(xy * self.bearing, axis=1, keepdims=True)
        passed = ((range_m - self.ranges_m[:, :-1]) / np.diff(self.ranges_m)).clip(0, 1)
        return self.heights_m[:, 0] + np.sum(passed * np.diff(self.heights_m), axis=1)


def patches(batch: Batch, distance_m: NDArray) -> Patches:
    bearing = np.column_stack([np.cos(batch.bearings), np.sin(batch.bearings)])
    range_m = distance_m * np.sum(batch.centre_rays[:, :2] * bearing, axis=1)
    ranges_m = range_m[:, None] + np.maximum(_STEP_IN_RANGES * range_m, 1.0)[:, None] * _STEPS
    along = batch.eyes[:, None, :2] + ranges_m[..., None] * bearing[:, None]
    across = _ACROSS_M[:, None] * _rightward(bearing)[:, None]
    return Patches(bearing, ranges_m, along[:, :, None] + across[:, None])


def ground(batch: Batch, strips: Patches, samples_m: NDArray) -> Ground:
    """From the raster's (N, P, 2) heights at the patches' points, NaN where it has none.

    It is trusted only loosely until `feedback` has weighed it against the vehicles.
    """
    left_m, right_m = np.moveaxis(samples_m - batch.eyes[:, None, None, 2], 2, 0)
    sampled_m = (np.fmax(left_m, right_m) + np.fmin(left_m, right_m)) / 2
    level_m = batch.ground_at_camera_m - batch.eyes[:, 2]

    # A gap takes the nearest height that is known: on the strip, or else under the camera.
    known_m = np.column_stack([sampled_m, level_m])
    known_at_m = np.column_stack([strips.ranges_m, np.zeros(len(batch))])
    apart_m = np.abs(strips.ranges_m[:, :, None] - known_at_m[:, None])
    apart_m = np.where(np.isnan(known_m[:, None]), np.inf, apart_m)
    heights_m = np.nan_to_num(np.take_along_axis(known_m, apart_m.argmin(axis=2), axis=1))

    middle = len(_STEPS) // 2
    range_m, from_known_m = np.abs(strips.ranges_m[:, middle]), apart_m[:, middle].min(axis=1)
    is_unknown = np.isinf(from_known_m)
    from_known_m = np.where(is_unknown, range_m, from_known_m)
    level_sigma_m = np.where(is_unknown, _UNKNOWN_SIGMA_M, batch.height_accuracy_m)
    grade_sigma_m = from_known_m * UNKNOWN_GRADE
    own_sigma_m = np.hypot(RASTER_SIGMA_M, from_known_m * UNKNOWN_BEND)
    tilt_sigma_m = range_m * np.radians(batch.tilt_accuracy_deg)
    sigmas_m = (level_sigma_m, grade_sigma_m, own_sigma_m)
    loose_m = _LOOSE_SIGMAS * np.linalg.norm([*sigmas_m, tilt_sigma_m], axis=0)

    near = slice(middle - 1, middle + 2)
    run_m = np.ptp(strips.ranges_m[:, near], axis=1)
    along = (sampled_m[:, middle + 1] - sampled_m[:, middle - 1]) / run_m
    across = np.median(right_m[:, near] - left_m[:, near], axis=1) / np.ptp(_ACROSS_M)
    along, across = np.nan_to_num([along, across]).clip(-_STEEPEST, _STEEPEST)[..., None]
    slope = along * strips.bearing + across * _rightward(strips.bearing)
    return Ground(strips.bearing, strips.ranges_m, heights_m, slope, loose_m, *sigmas_m)


def _rightward(bearing: NDArray) -> NDArray:
    return bearing[:, ::-1] * (1, -1)
