"""The ground under each line of sight, and how far to trust it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place.batch import Batch

RASTER_SIGMA_M = 0.1
# Where no raster says otherwise, a street climbs or falls by about this much.
UNKNOWN_GRADE = 0.03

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
class Ground:
    heights_m: NDArray  # (N, P) from the camera
    sigma_m: NDArray
    slope: NDArray  # (N, 2)


def patches(batch: Batch, distance_m: NDArray) -> Patches:
    bearing = np.column_stack([np.cos(batch.bearings), np.sin(batch.bearings)])
    range_m = distance_m * np.sum(batch.centre_rays[:, :2] * bearing, axis=1)
    ranges_m = range_m[:, None] + np.maximum(_STEP_IN_RANGES * range_m, 1.0)[:, None] * _STEPS
    along = batch.eyes[:, None, :2] + ranges_m[..., None] * bearing[:, None]
    across = _ACROSS_M[:, None] * _rightward(bearing)[:, None]
    return Patches(bearing, ranges_m, along[:, :, None] + across[:, None])


def ground(batch: Batch, strips: Patches, samples_m: NDArray) -> Ground:
    """From the raster's (N, P, 2) heights at the patches' points, NaN where it has none."""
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
    range_m = np.abs(strips.ranges_m[:, middle])
    sigma_m = np.sqrt(
        RASTER_SIGMA_M**2
        + batch.height_accuracy_m**2
        + (range_m * np.radians(batch.tilt_accuracy_deg)) ** 2
        + (apart_m[:, middle].min(axis=1) * UNKNOWN_GRADE) ** 2
    )

    near = slice(middle - 1, middle + 2)
    run_m = np.ptp(strips.ranges_m[:, near], axis=1)
    along = (sampled_m[:, middle + 1] - sampled_m[:, middle - 1]) / run_m
    across = np.median(right_m[:, near] - left_m[:, near], axis=1) / np.ptp(_ACROSS_M)
    along, across = np.nan_to_num([along, across]).clip(-_STEEPEST, _STEEPEST)[..., None]
    slope = along * strips.bearing + across * _rightward(strips.bearing)
    return Ground(heights_m, np.minimum(sigma_m, _UNKNOWN_SIGMA_M), slope)


def _rightward(bearing: NDArray) -> NDArray:
    return bearing[:, ::-1] * (1, -1)
