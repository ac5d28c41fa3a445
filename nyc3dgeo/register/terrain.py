"""The heights of clicked points, and the ground that they imply."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# A point this close to the lowest one's level, or within this grade of it, is on the ground.
_ROUGHNESS_M, _STEEPEST = 0.5, 0.06
_SLOPE_DAMPING_M = 1.0


@dataclass(frozen=True, eq=False)
class Terrain:
    ground_at: Callable[[NDArray], NDArray]
    has_datum: bool
    note: str  # where the heights come from


def terrain_of(xy: NDArray, foot_m: NDArray, raster_at: Callable[[NDArray], NDArray]) -> Terrain:
    """`foot_m` is each point's elevation less its height above the ground, or NaN."""
    raster_m, given = raster_at(xy), np.isfinite(foot_m)
    if not np.isfinite(raster_m).all():
        if given.any():
            return Terrain(_lowest_plane(xy[given], foot_m[given]), True, "from the file")
        note = "level ground. If you load an elevation raster later, calibrate again"
        return Terrain(lambda points: np.zeros(len(points)), False, note)
    if not given.any():
        return Terrain(raster_at, True, "from the database's elevation raster")
    above_m = (foot_m - raster_m)[given]
    if np.abs(above_m).min() < _ROUGHNESS_M:
        return Terrain(raster_at, True, "from the file")
    offset_m = np.median(above_m[above_m < above_m.min() + _ROUGHNESS_M])
    note = (
        f"from the file. Its lowest points are {offset_m:+.1f} m from the database's raster, "
        "which is taken as another datum. If they are off the ground, add a point on it"
    )
    return Terrain(lambda points: raster_at(points) + offset_m, True, note)


def _lowest_plane(xy: NDArray, z_m: NDArray) -> Callable[[NDArray], NDArray]:
    """Roof corners and lamps may be among the points; none of them is below the street."""
    apart_m = np.linalg.norm(xy[:, None] - xy, axis=2)
    low = (z_m[:, None] - z_m <= _ROUGHNESS_M + _STEEPEST * apart_m).all(axis=1)
    middle, level_m = xy[low].mean(axis=0), z_m[low].mean()
    design = np.vstack([xy[low] - middle, np.eye(2) * _SLOPE_DAMPING_M])
    slope = np.linalg.lstsq(design, np.append(z_m[low] - level_m, [0, 0]))[0]
    return lambda points: level_m + (points - middle) @ slope
