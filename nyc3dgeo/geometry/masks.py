"""What a camera's mask does to the boxes in its photos."""

import numpy as np
import shapely
from numpy.typing import NDArray

_MOSTLY = 0.5
# An edge is cut if the mask covers this much of a strip along it, a share of the box wide.
_CUT = 0.25
_STRIP = 0.04


def under_masks(boxes: NDArray, masks: NDArray) -> tuple[NDArray, NDArray]:
    """Which of (N, 4) boxes lie mostly in their masks, and which edges the masks cut.

    >>> bonnet = shapely.box(0, 90, 200, 100)
    >>> boxes = np.array([[10.0, 50, 60, 90], [10, 88, 60, 100]])
    >>> hidden, cut = under_masks(boxes, np.array([bonnet, bonnet]))
    >>> hidden.tolist(), cut[0].tolist()
    ([False, True], [False, False, False, True])
    """
    hidden, cut = np.zeros(len(boxes), dtype=bool), np.zeros((len(boxes), 4), dtype=bool)
    rows = ~shapely.is_missing(masks)
    boxes, masks = boxes[rows], masks[rows]
    hidden[rows] = _covered(boxes, masks) > _MOSTLY
    for edge in range(4):
        strips, opposite = boxes.copy(), (edge + 2) % 4
        outward = _STRIP * (boxes[:, edge] - boxes[:, opposite])
        strips[:, opposite], strips[:, edge] = (
            boxes[:, edge] - outward / 2,
            boxes[:, edge] + outward,
        )
        cut[rows, edge] = _covered(strips, masks) > _CUT
    return hidden, cut


def _covered(boxes: NDArray, masks: NDArray) -> NDArray:
    areas = shapely.box(*boxes.T)
    return shapely.area(shapely.intersection(areas, masks)) / np.maximum(shapely.area(areas), 1e-9)
