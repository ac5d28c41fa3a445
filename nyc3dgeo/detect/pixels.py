"""Scaling and cropping, the same in training and in use."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

# The sides of what the encoder takes for the heads and for recognition, and of its patches.
CROP_PX, CUTOUT_PX, PATCH_PX = 112, 168, 14
# Context on each side of a box, as a share of its width or height.
CROP_MARGIN = 0.08


def check_image(image: NDArray) -> None:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(
            f"An image is a (height, width, 3) array of uint8, not {image.shape} of {image.dtype}."
        )


def resize(image: NDArray, width_px: int, height_px: int) -> NDArray:
    """Scale without aliasing: average along an axis that shrinks, interpolate along the other."""
    shrunk = min(width_px, image.shape[1]), min(height_px, image.shape[0])
    # Down to about three quarters, interpolating skips no pixel and is several times faster.
    if shrunk[0] < 0.7 * image.shape[1] or shrunk[1] < 0.7 * image.shape[0]:
        image = cv2.resize(image, shrunk, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_LINEAR)


def cut(image: NDArray, box: ArrayLike) -> NDArray:
    """A box and its margin as a square, exact to a fraction of a pixel.

    Beyond the image its last pixels repeat.
    """
    low, high = np.asarray(box, dtype=float).reshape(2, 2)
    margin = CROP_MARGIN * (high - low)
    low, high = low - margin, high + margin
    size = np.array(image.shape[1::-1])
    first = np.clip(np.floor(low) - 1, 0, size - 1).astype(int)
    last = np.clip(np.ceil(high) + 1, first + 1, size).astype(int)
    scale = np.minimum(1, CROP_PX / np.maximum(high - low, 1))
    reduced = np.ceil((last - first) * scale).astype(int)
    patch = resize(image[first[1] : last[1], first[0] : last[0]], *reduced)
    scale = reduced / (last - first)
    step = (high - low) * scale / CROP_PX
    source = np.column_stack([np.diag(step), (low - first) * scale + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        patch, source, (CROP_PX, CROP_PX), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
