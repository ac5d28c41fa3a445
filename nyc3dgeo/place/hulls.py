"""The shapes' convex hulls, scaled to a length, width and height of 1, as arrays of one size."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from nyc3dgeo.place.solver import Outlines
from nyc3dgeo.shapes.catalogue import all_shapes


@cache
def outlines() -> Outlines:
    segments = []
    for faces in hull_faces():
        pairs = np.concatenate([faces[:, pair] for pair in ([0, 1], [1, 2], [0, 2])])
        segments.append(np.unique(np.sort(pairs, axis=1), axis=0).astype(np.int64))
    points = [shape.outline / shape.size_m for shape in all_shapes()]
    return Outlines(_stacked(points), _stacked(segments))


@cache
def hull_faces() -> NDArray:
    """(shapes, F, 3) indices into the points of `outlines`."""
    return _stacked([ConvexHull(shape.outline).simplices for shape in all_shapes()])


def _stacked(arrays: list[NDArray]) -> NDArray:
    """Short ones repeat their rows."""
    longest = max(map(len, arrays))
    return np.array([array[np.arange(longest) % len(array)] for array in arrays])
