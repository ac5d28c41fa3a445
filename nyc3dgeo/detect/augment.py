"""Make a clean crop look like one from a street: small, dim, cut off and partly hidden."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.pixels import cut, resize

_BOX_JITTER = 0.04
_SMALL_HEIGHTS_PX = (14, 60)


def degrade(crop: Crop, others: Sequence[Crop], random: np.random.Generator) -> NDArray:
    """One random view of `crop`. Vehicles from `others` may stand in front of it."""
    image, box = crop.image, crop.box.copy()
    size = box[2:] - box[:2]
    box += random.normal(0, _BOX_JITTER, 4) * np.tile(size, 2)
    # A crop that is small already was taken in the street, and may be hidden enough.
    if size[1] > 45:
        trouble = random.random()
        if trouble < 0.25:
            box = _truncate(box, random)
        elif trouble < 0.5:
            image = _occlude(image, box, others[int(random.integers(len(others)))], random)
    view = _relight(cut(image, box), random)
    return _shrink(view, random) if random.random() < 0.75 else view


def _truncate(box: NDArray, random: np.random.Generator) -> NDArray:
    """Lose the left, right or bottom, as at the frame's edge or behind a nearer vehicle."""
    side = random.choice([0, 2, 3], p=[0.4, 0.4, 0.2])
    box = box.copy()
    box[side] += random.uniform(0.15, 0.5) * (box[(side + 2) % 4] - box[side])
    return box


def _occlude(image: NDArray, box: NDArray, other: Crop, random: np.random.Generator) -> NDArray:
    """Paste an oval of another vehicle, low and to one side, as the next in a row stands."""
    size = box[2:] - box[:2]
    width_px, height_px = np.maximum(size * random.uniform(0.9, 1.3), 2).astype(int)
    patch = resize(cut(other.image, other.box), width_px, height_px)
    oval = np.zeros((height_px, width_px), np.uint8)
    centre = (width_px // 2, height_px // 2)
    cv2.ellipse(oval, centre, centre, 0, 0, 360, 1, -1)
    shift = size * (random.choice([-1, 1]) * random.uniform(0.45, 0.8), random.uniform(0.1, 0.4))
    move = np.column_stack([np.eye(2), (box[:2] + box[2:]) / 2 + shift - centre])
    patch, oval = (cv2.warpAffine(layer, move, image.shape[1::-1]) for layer in (patch, oval))
    return np.where(oval[..., None] > 0, patch, image)


def _relight(view: NDArray, random: np.random.Generator) -> NDArray:
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0.1, 0.3))
    gains = np.exp(random.normal(-0.1, 0.3) + random.normal(0, 0.05, 3))
    haze = random.uniform(0, 0.12)
    table = (255 * (haze + (1 - haze) * levels * gains)).clip(0, 255).astype(np.uint8)
    return cv2.LUT(np.ascontiguousarray(view), table[None])


def _shrink(view: NDArray, random: np.random.Generator) -> NDArray:
    height_px = round(np.exp(random.uniform(*np.log(_SMALL_HEIGHTS_PX))))
    if height_px >= view.shape[0]:
        return view
    view = resize(view, max(round(view.shape[1] * height_px / view.shape[0]), 1), height_px)
    _, jpeg = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
