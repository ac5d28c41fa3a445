"""What `match` compares first: a short embedding and the paint, from work that detection does."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.pixels import CROP_MARGIN, CROP_PX, resize

EMBEDDING_SIZE = 128

# Of a box: the roof and windows lie above this, and tyres and shadow below.
_BODY = np.array([(0.12, 0.3), (0.88, 0.78)])
_GRID = 12
_SAME_PAINT = 14.0  # in CIELAB's units
_SHADE_WEIGHT = np.array([0.6, 1, 1], np.float32)  # light and shade spread one paint's lightness


def embeddings(standardised: NDArray) -> NDArray:
    """In signed bytes. A random projection keeps the angles between any encoder's features."""
    projected = standardised @ _projection(standardised.shape[1])
    largest = np.abs(projected).max(axis=1, keepdims=True).clip(1e-9)
    return np.rint(127 * projected / largest).astype(np.int8)


def paints(crops: NDArray, boxes: NDArray) -> NDArray:
    """The (N, 3) CIELAB colour that covers most of each body, given one photo's crops and boxes.

    Boxes past the last crop only hide others.
    """
    steps = (np.arange(_GRID) + 0.5) / _GRID
    spots = _BODY[0] + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * np.ptp(
        _BODY, 0
    )
    (left, top), (right, bottom) = np.rint(
        (_BODY + CROP_MARGIN) / (1 + 2 * CROP_MARGIN) * CROP_PX
    ).astype(int)
    found = np.empty((len(crops), 3))
    for index, (crop, box) in enumerate(zip(crops, boxes, strict=False)):
        pixels = (box[:2] + spots * (box[2:] - box[:2]))[:, None]
        nearer = boxes[boxes[:, 3] > box[3]]
        is_behind = ((pixels > nearer[:, :2]) & (pixels < nearer[:, 2:])).all(axis=2).any(axis=1)
        body = resize(crop[top:bottom, left:right], _GRID, _GRID).astype(np.float32) / 255
        lab = cv2.cvtColor(body, cv2.COLOR_RGB2Lab).reshape(-1, 3)
        # Glass, grilles and tyres are dark and dull on every vehicle.
        vividness = 10 + lab[:, 0] + 2 * np.hypot(lab[:, 1], lab[:, 2])
        found[index] = _commonest(lab, vividness * np.where(is_behind, 0.02, 1))
    return found


def _commonest(lab: NDArray, weight: NDArray) -> NDArray:
    scaled = lab * _SHADE_WEIGHT / _SAME_PAINT
    squares = (scaled**2).sum(axis=1)
    alike = np.exp(scaled @ scaled.T - (squares[:, None] + squares) / 2)
    return np.average(lab, axis=0, weights=weight * alike[(alike @ weight).argmax()])


@cache
def _projection(n_features: int) -> NDArray:
    # The legacy generator's stream is frozen, so stored embeddings stay comparable.
    return np.random.RandomState(0).standard_normal((n_features, EMBEDDING_SIZE)).astype(np.float32)
