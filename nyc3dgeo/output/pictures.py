"""Copies of photos that are fit to pass on: reduced, with their people blurred and no metadata."""

import hashlib
import io
import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

NAME_LENGTH = 16

# A person comes out as this many patches of colour from head to foot.
_PATCHES = 6
# A detector's box can clip a head or an arm.
_MARGIN = 0.05
_INK = (16, 21, 28)
_CLOSE_UP_ASPECT, _CLOSE_UP_BOXES, _NARROWEST_CLOSE_UP_PX = 1.6, 2.5, 400
_FONT, _FONT_PER_PX = cv2.FONT_HERSHEY_SIMPLEX, 1 / 1900


def picture_name(photo: str) -> str:
    """Safe as a file's name whatever the photo is called, and QGIS can work it out too."""
    return f"{hashlib.md5(photo.encode(), usedforsecurity=False).hexdigest()[:NAME_LENGTH]}.jpg"


def blurred(image: NDArray, people: NDArray, longest_px: int) -> NDArray:
    """A reduced copy. `people` are (N, 4) boxes as shares of the image's width and height."""
    scale = min(longest_px / max(image.shape[:2]), 1)
    size_px = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    # Down to a half, linear resampling skips no pixel, and it is several times as fast.
    method = cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA
    copy = cv2.resize(image, size_px, interpolation=method)
    boxes = people * np.tile(size_px, 2)
    margins = 1 + _MARGIN * (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True)
    boxes = np.clip(boxes + margins * (-1, -1, 1, 1), 0, np.tile(size_px, 2)).round().astype(int)
    for x1, y1, x2, y2 in boxes.tolist():
        if (person := copy[y1:y2, x1:x2]).size:
            # Averaging throws the detail away, where a plain blur could partly be undone.
            patches = [math.ceil(_PATCHES * n / max(x2 - x1, y2 - y1)) for n in (x2 - x1, y2 - y1)]
            coarse = cv2.resize(person, patches, interpolation=cv2.INTER_AREA)
            person[:] = cv2.resize(coarse, (x2 - x1, y2 - y1), interpolation=cv2.INTER_CUBIC)
    return copy


def window_around(box: NDArray, width_px: int, height_px: int) -> NDArray:
    """The part of a photo that shows a vehicle and what it stands beside."""
    wanted_px = _CLOSE_UP_BOXES * ((box[2:] - box[:2]) * (1, _CLOSE_UP_ASPECT)).max()
    across_px = min(max(wanted_px, _NARROWEST_CLOSE_UP_PX), width_px)
    size_px = np.array([across_px, min(across_px / _CLOSE_UP_ASPECT, height_px)])
    corner = np.clip((box[:2] + box[2:] - size_px) / 2, 0, (width_px, height_px) - size_px)
    return np.r_[corner, corner + size_px]


def draw_boxes(
    image: NDArray, boxes: Mapping[tuple[float, ...], str], colour: str, line_px: int = 1
) -> None:
    """Each box, as shares of the image's width and height, with its caption."""
    paint, font_scale = ImageColor.getrgb(colour), max(image.shape[1] * _FONT_PER_PX, 0.35)
    for box, caption in boxes.items():
        x1, y1, x2, y2 = np.multiply(box, np.tile(image.shape[1::-1], 2)).round().astype(int)
        cv2.rectangle(image, (x1, y1), (x2, y2), paint, line_px)
        if caption:
            (width, height), _ = cv2.getTextSize(caption, _FONT, font_scale, 1)
            base = max(y1, height + 3)
            cv2.rectangle(image, (x1, base - height - 3), (x1 + width + 2, base), paint, -1)
            cv2.putText(image, caption, (x1 + 1, base - 2), _FONT, font_scale, _INK, 1)


def as_jpeg(image: NDArray, quality: int, comment: bytes = b"") -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, "JPEG", quality=quality, comment=comment)
    return encoded.getvalue()
