"""Iterative closest points, for the scale and shift of a shape's edges in the image."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nyc3dgeo.geometry.elimination import eliminate

# A point with no edge this near costs the same however far the nearest is.
REACH_PX = 6.0


@njit(cache=True, nogil=True)
def align(
    points: NDArray,
    normals: NDArray,
    directions: NDArray,
    nearest: NDArray,
    is_clear: NDArray,
    expected_box: NDArray,
    stiffness: float,
    box: NDArray,
    n_steps: int,
) -> float:
    """Move `box`, in which the (N, 2) points are shares, and return the chamfer distance.

    That is a mean from 0 to 1 in units of `REACH_PX`. `stiffness` weighs each side's distance
    from `expected_box` against the mean squared distance of the points.
    """
    height, width = is_clear.shape
    system, slopes, chamfer = np.empty((4, 5)), np.empty(5), 1.0
    for step in range(n_steps + 1):
        system.fill(0.0)
        total, count = 0.0, 0
        for i in range(len(points)):
            u, v = points[i, 0], points[i, 1]
            x, y = box[0] + u * (box[2] - box[0]), box[1] + v * (box[3] - box[1])
            if not (0 <= x < width and 0 <= y < height and is_clear[int(y), int(x)]):
                continue
            dx = nearest[directions[i], int(y), int(x), 0] - x
            dy = nearest[directions[i], int(y), int(x), 1] - y
            apart = min(np.sqrt(dx * dx + dy * dy) / REACH_PX, 1.0)
            total, count = total + apart, count + 1
            across, down = normals[i, 0], normals[i, 1]
            slopes[0], slopes[1] = across * (1 - u), down * (1 - v)
            slopes[2], slopes[3], slopes[4] = across * u, down * v, across * dx + down * dy
            for row in range(4):
                for column in range(5):
                    system[row, column] += (1 - apart * apart) * slopes[row] * slopes[column]
        if count == 0:
            return 1.0
        chamfer = total / count
        if step < n_steps:
            for side in range(4):
                system[side, side] += stiffness * count
                system[side, 4] += stiffness * count * (expected_box[side] - box[side])
            eliminate(system)
            for side in range(4):
                box[side] += system[side, 4]
    return chamfer
