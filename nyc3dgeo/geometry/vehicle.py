"""The vehicle's frame, its types and its viewpoint.

The frame has x toward the nose, y to the left and z up, from the centre of the footprint.
`yaw` is the nose's angle in radians, anticlockwise from the world's x axis. Azimuth is the side
that the camera sees: 0° the front, 90° the vehicle's left.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

TYPES = ("sedan", "hatchback", "suv", "minivan", "pickup", "van", "truck", "bus")

# A viewpoint is stored as a probability for each of these azimuths.
AZIMUTHS_DEG = np.arange(0.0, 360.0, 5.0)

_CORNER_SIGNS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])


def angle_between_deg(a_deg: ArrayLike, b_deg: ArrayLike) -> NDArray:
    """The smaller angle between two directions, from 0 to 180.

    >>> angle_between_deg([350, 90], [10, 270])
    array([ 20., 180.])
    """
    return np.abs((np.subtract(a_deg, b_deg) + 180.0) % 360.0 - 180.0)


def turn(points: ArrayLike, yaw: ArrayLike) -> NDArray:
    """Turn (..., 2) or (..., 3) points anticlockwise about the vertical.

    >>> turn([1.0, 0.0, 5.0], np.pi / 2).round(9)
    array([0., 1., 5.])
    """
    x, y, *z = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, *z), axis=-1)


def footprint_corners(position: ArrayLike, yaw: ArrayLike, size_m: ArrayLike) -> NDArray:
    """The (..., 4, 2) corners of footprints, anticlockwise from the front left.

    >>> footprint_corners([10, 0], 0.0, [4, 2])[0]
    array([12.,  1.])
    """
    half = np.asarray(size_m, dtype=float)[..., None, :2] / 2
    corners = turn(_CORNER_SIGNS * half, np.asarray(yaw)[..., None])
    return corners + np.asarray(position, dtype=float)[..., None, :2]
