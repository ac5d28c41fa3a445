"""Pixel boxes as rows of x1, y1, x2, y2."""

import numpy as np
from numpy.typing import NDArray

MAX_OVERLAP = 0.3  # of two boxes that both outlast the paper's non-maxima suppression


def area(boxes: NDArray) -> NDArray:
    return np.prod(np.clip(boxes[..., 2:] - boxes[..., :2], 0, None), axis=-1)


def intersection(a: NDArray, b: NDArray) -> NDArray:
    """The (len(a), len(b)) areas that the boxes share."""
    low = np.maximum(a[:, None, :2], b[None, :, :2])
    high = np.minimum(a[:, None, 2:], b[None, :, 2:])
    return area(np.concatenate([low, high], axis=-1))


def iou(a: NDArray, b: NDArray) -> NDArray:
    """Intersection over union of every box of `a` with every box of `b`.

    >>> iou(np.array([[0, 0, 2, 2]]), np.array([[1, 0, 4, 2], [5, 5, 5, 5]]))
    array([[0.25, 0.  ]])
    """
    shared = intersection(a, b)
    return shared / np.maximum(area(a)[:, None] + area(b)[None, :] - shared, 1e-12)


def suppress(conflicts: NDArray, scores: NDArray) -> NDArray:
    """Greedy non-maxima suppression: the indices kept, best first.

    `conflicts[i, j]` says that i and j cannot both stay.

    >>> suppress(np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool), np.array([0.9, 0.8, 0.7]))
    array([0, 2])
    """
    removed = np.zeros(len(scores), dtype=bool)
    kept = []
    for index in np.argsort(-scores, kind="stable"):
        if not removed[index]:
            kept.append(index)
            removed |= conflicts[index]
    return np.array(kept, dtype=int)
