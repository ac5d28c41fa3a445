"""Scaling and cropping, the same in training and in use."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

CROP_PX = 112
# Context on each side of a box, as a share of its width or height.
CROP_MARGIN = 0.06


def check_image(image: NDArray) -> None:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(
            f"An image is a (height, width, 3) array of uint8, not {image.shape} of {image.dtype}."
        )


def resize(image: NDArray, width_px: int, height_px: int) -> NDArray:
    """Scale without aliasing: average along an axis that shrinks, interpolate along the other."""
    shrunk = min(width_px, image.shape[1]), min(height_px, image.shape[0])
    image = cv2.resize(image, shrunk, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_LINEAR)


def cut(image: NDArray, box: ArrayLike) -> NDArray:
    """A box and its margin, as far as the image reaches, and never less than a pixel."""
    low, high = np.asarray(box, dtype=float).reshape(2, 2)
    margin = CROP_MARGIN * (high - low)
    size = np.array(image.shape[1::-1])
    x1, y1 = first = np.clip(np.round(low - margin), 0, size - 1).astype(int)
    x2, y2 = np.clip(np.round(high + margin), first + 1, size).astype(int)
    return image[y1:y2, x1:x2]
