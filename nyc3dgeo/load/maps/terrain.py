"""A surface through points of the ground."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree, QhullError

from nyc3dgeo.load.maps.options import Bounds
from nyc3dgeo.load.maps.tiles import Grid, Tiles

# Whatever stands out of a square of this half-width by more than a curb and a slope is an object.
_OBJECT_RADII_M = (1, 2, 4, 8, 16, 32)
_CURB_M, _SLOPE = 0.15, 0.15
_PIT_M = 0.5
OBJECT_REACH_M = 2 * _OBJECT_RADII_M[-1]


def triangulated_tiles(
    origin: object,
    points: NDArray,
    bounds: Bounds,
    srid: int,
    *,
    cell_m: float,
    reach_m: float,
    sift: Callable[[NDArray], NDArray] | None = None,
) -> Iterator[Tiles]:
    """Planes between neighbouring points, and no height farther than `reach_m` from them all."""
    west, south = np.floor(np.array(bounds[:2]) / cell_m) * cell_m
    east, north = np.ceil(np.array(bounds[2:]) / cell_m) * cell_m
    grid = Grid.around(west, north, cell_m, (east - west) / cell_m, (north - south) / cell_m)
    margin_m = 2 * reach_m + (OBJECT_REACH_M if sift else 0)
    points = points[np.argsort(points[:, 0])]
    eastings = points[:, 0].copy()
    for block in grid.blocks(origin):
        cells = grid.centres(block)
        low, high = cells[-1, 0] - margin_m, cells[0, -1] + margin_m
        near = points[slice(*np.searchsorted(eastings, [low[0], high[0]]))]
        near = near[(near[:, 1] >= low[1]) & (near[:, 1] <= high[1])]
        if len(near) >= 3:
            # Qhull loses precision on coordinates in the millions.
            near = (sift(near) if sift else near) - [*low, 0]
            yield from grid.cut(block, _interpolated(near, cells - low, reach_m), srid)


def _interpolated(points: NDArray, places: NDArray, reach_m: float) -> NDArray:
    try:
        heights_m = LinearNDInterpolator(points[:, :2], points[:, 2])(places)
    except QhullError, ValueError:  # too few points, or all in a line
        return np.full(places.shape[:-1], np.nan)
    distance_m, _ = KDTree(points[:, :2]).query(places, distance_upper_bound=reach_m)
    return np.where(np.isfinite(distance_m), heights_m, np.nan)


def bare_ground(lowest: NDArray) -> NDArray:
    """Of the lowest return in each square metre, those that are on no car, tree or roof.

    A progressive morphological filter: an opening levels whatever is narrower than its window.
    """
    _, neighbours = KDTree(lowest[:, :2]).query(lowest[:, :2], k=min(13, len(lowest)))
    # Reflections put stray returns under the ground, and an opening would spread them.
    third_lowest_m = np.sort(lowest[neighbours, 2], axis=1)[:, 2]
    lowest = lowest[lowest[:, 2] > third_lowest_m - _PIT_M]

    cells = np.floor(lowest[:, :2]).astype(int)
    cells = tuple((cells - cells.min(axis=0)).T)
    surface = np.full([axis.max() + 1 for axis in cells], np.inf)
    surface[cells] = lowest[:, 2]
    is_ground = np.ones(len(lowest), dtype=bool)
    for radius_m in _OBJECT_RADII_M:
        eroded = ndimage.minimum_filter(surface, 2 * radius_m + 1, mode="nearest")
        eroded[np.isinf(surface)] = -np.inf
        opened = ndimage.maximum_filter(eroded, 2 * radius_m + 1, mode="nearest")
        is_ground &= lowest[:, 2] - opened[cells] <= _CURB_M + _SLOPE * radius_m
    return lowest[is_ground]
