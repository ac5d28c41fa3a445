"""Where a vehicle's outline comes nearest to an edge of its box."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_NEAREST_M = 0.2


@njit(cache=True, error_model="numpy")
def touch(
    points: NDArray, segments: NDArray, planes: NDArray, beyond_sigma: NDArray, edge: int
) -> tuple[float, int, int, float, float, float, float]:
    """The gap to the edge, the point that sets it, and the gap's gradient in camera axes.

    The point is `share` of the way from one of the hull's `points` to another. A box says nothing
    of what is outside the photo, so the hull is first clipped at the edges that the frame cuts.
    """
    plane = planes[edge]
    gap, a, b, share, clipped_by = _nearest_in_frame(points, segments, planes, beyond_sigma, edge)
    if gap == np.inf:
        gap, a = _nearest_point(points, plane)
        b = a

    depth = max(_between(points, a, b, share)[2], _NEAREST_M)
    dx, dy, dz = plane[0] / depth, plane[1] / depth, (plane[2] - gap) / depth
    if clipped_by >= 0:
        # As the vehicle moves, the point slides along its segment to stay on the frame.
        frame = planes[clipped_by]
        run = dx * (points[b, 0] - points[a, 0]) + dy * (points[b, 1] - points[a, 1])
        run += dz * (points[b, 2] - points[a, 2])
        slide = run / (
            _inside(planes, clipped_by, points, b) - _inside(planes, clipped_by, points, a)
        )
        dx, dy, dz = dx - slide * frame[0], dy - slide * frame[1], dz - slide * frame[2]
    return gap, a, b, share, dx, dy, dz


@njit(cache=True, error_model="numpy")
def _nearest_point(points: NDArray, plane: NDArray) -> tuple[float, int]:
    gap, nearest = np.inf, 0
    for k in range(len(points)):
        here = _gap(plane, points[k, 0], points[k, 1], points[k, 2])
        if here < gap:
            gap, nearest = here, k
    return gap, nearest


@njit(cache=True, error_model="numpy")
def _nearest_in_frame(
    points: NDArray, segments: NDArray, planes: NDArray, beyond_sigma: NDArray, edge: int
) -> tuple[float, int, int, float, int]:
    """The gap is infinite if there is nothing to clip, or nothing left after it."""
    gap, nearest, share, clipped_by = np.inf, 0, 0.0, -1
    is_cut = beyond_sigma[0] + beyond_sigma[1] + beyond_sigma[2] + beyond_sigma[3] == np.inf
    for k in range(len(segments) if is_cut and beyond_sigma[edge] < np.inf else 0):
        i, j = segments[k, 0], segments[k, 1]
        low, high, low_by, high_by = 0.0, 1.0, -1, -1
        for side in range(4):
            if beyond_sigma[side] == np.inf:
                start, end = _inside(planes, side, points, i), _inside(planes, side, points, j)
                crossing = start / (start - end)
                if start < 0 and end < 0:
                    low = np.inf
                elif start < 0 and crossing > low:
                    low, low_by = crossing, side
                elif end < 0 and crossing < high:
                    high, high_by = crossing, side
        for is_high in range(2 if low <= high else 0):
            along = high if is_high else low
            x, y, z = _between(points, i, j, along)
            here = _gap(planes[edge], x, y, z)
            if here < gap:
                gap, nearest, share, clipped_by = here, k, along, high_by if is_high else low_by
    return gap, segments[nearest, 0], segments[nearest, 1], share, clipped_by


@njit(cache=True, error_model="numpy")
def _gap(plane: NDArray, x: float, y: float, z: float) -> float:
    return (plane[0] * x + plane[1] * y + plane[2] * z) / max(z, _NEAREST_M)


@njit(cache=True)
def _inside(planes: NDArray, side: int, points: NDArray, k: int) -> float:
    x, y, z = points[k, 0], points[k, 1], points[k, 2]
    return planes[side, 0] * x + planes[side, 1] * y + planes[side, 2] * z


@njit(cache=True)
def _between(points: NDArray, i: int, j: int, share: float) -> tuple[float, float, float]:
    return (
        points[i, 0] + share * (points[j, 0] - points[i, 0]),
        points[i, 1] + share * (points[j, 1] - points[i, 1]),
        points[i, 2] + share * (points[j, 2] - points[i, 2]),
    )
