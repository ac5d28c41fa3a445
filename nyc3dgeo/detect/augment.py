"""Make a clean crop look like one from a street: small, dim, cut off and partly hidden."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.pixels import CROP_PX, cut, resize

_BOX_JITTER = 0.03
_SMALL_HEIGHTS_PX = (12, 70)


def degrade(
    crop: Crop, others: Sequence[Crop], random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """A random view of `crop`, and its box. Vehicles from `others` may stand in front of it."""
    image, box = crop.image, crop.box.copy()
    size = box[2:] - box[:2]
    # A crop that is small already was taken in the street, and may be hidden enough.
    if random.random() < (0.5 if size[1] > 45 else 0.25):
        side = random.choice(4, p=[0.4, 0.03, 0.4, 0.17])
        inward = (1 if side < 2 else -1) * size[side % 2]
        end = box[side] + inward * random.uniform(0.08, 0.4 if side % 2 else 0.55)
        if side != 1 and random.random() < 0.6:
            other = others[int(random.integers(len(others)))]
            image = _occlude(image, box, side, end, other, random)
            # Detectors box some of what is hidden.
            box[side] += (end - box[side]) * min(random.uniform(0, 1.3), 1)
        else:
            image, box[side] = _cut_off(image, side, end), end
    box += random.standard_t(5, 4).clip(-4, 4) * _BOX_JITTER * np.tile(box[2:] - box[:2], 2)
    image, scale = _shrink(image, size[1], random)
    view = cut(image, box * np.tile(scale, 2))
    if random.random() < 0.15:
        _add_posts(view, random)
    return relight(view, random), box


def _cut_off(image: NDArray, side: int, end: float) -> NDArray:
    """As `cut` shows a vehicle that leaves the frame."""
    axis = 1 - side % 2
    places = np.arange(image.shape[axis])
    kept = np.maximum(places, int(end)) if side < 2 else np.minimum(places, int(end))
    return image.take(kept, axis, mode="clip")


def _occlude(
    image: NDArray, box: NDArray, side: int, end: float, other: Crop, random: np.random.Generator
) -> NDArray:
    """Paste an oval of another vehicle over one side as far as `end`, as the next in a row."""
    size = box[2:] - box[:2]
    width_px, height_px = np.maximum(size * random.uniform(0.9, 1.5), 2).astype(int)
    patch = resize(cut(other.image, other.box), width_px, height_px)
    oval = np.zeros((height_px, width_px), np.uint8)
    half = (width_px // 2, height_px // 2)
    cv2.ellipse(oval, half, half, 0, 0, 360, 1, -1)
    centre = (box[:2] + box[2:]) / 2 + size * (random.uniform(-0.4, 0.4), random.uniform(0, 0.35))
    centre[side % 2] = end + half[side % 2] * (-1 if side < 2 else 1)
    move = np.column_stack([np.eye(2), centre - half])
    patch, oval = (cv2.warpAffine(layer, move, image.shape[1::-1]) for layer in (patch, oval))
    return cv2.copyTo(patch, oval, image.copy())


def _add_posts(view: NDArray, random: np.random.Generator) -> None:
    """Trees, lamp posts and bollards."""
    for _ in range(random.integers(1, 4)):
        left, top = random.integers(CROP_PX, size=2) * (1, random.integers(2))
        colour = random.triangular(0, 0, 255) + random.normal(0, 8, 3)
        view[top:, left : left + random.integers(2, CROP_PX // 8)] = colour.clip(0, 255)


def relight(view: NDArray, random: np.random.Generator) -> NDArray:
    """From deep shade to a burnt-out white."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0.1, 0.35))
    gains = np.exp(random.normal(-0.05, 0.4) + random.normal(0, 0.06, 3))
    haze = random.uniform(0, 0.12)
    table = (255 * (haze + (1 - haze) * levels * gains)).clip(0, 255).astype(np.uint8)
    view = cv2.LUT(view, table[None])
    grey = cv2.cvtColor(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = random.uniform(0.3, 1.3)
    return cv2.addWeighted(view, saturation, grey, 1 - saturation, 0)


def _shrink(
    image: NDArray, box_height_px: float, random: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """A smaller, compressed image, and its scale across and down."""
    scale = np.exp(random.uniform(*np.log(_SMALL_HEIGHTS_PX))) / box_height_px
    if scale >= 1 or random.random() < 0.2:
        return image, np.ones(2)
    before = np.array(image.shape[1::-1])
    after = np.ceil(before * scale).astype(int)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 96))]
    _, jpeg = cv2.imencode(".jpg", resize(image, *after), quality)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), after / before
