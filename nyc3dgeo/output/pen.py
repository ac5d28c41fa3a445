"""Lines and words on a photo."""

from collections.abc import Mapping
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Colour = tuple[int, int, int]

USUAL_PX = 1280  # the size of picture that lines and text are designed for

_TEXT_PX, _LEAST_TEXT_PX = 18, 11
_SUBPIXEL_BITS = 4
_MOST_LETTERS, _WEIGHT = 100, 500


def draw_line(canvas: NDArray, pixels: NDArray, colour: tuple[int, ...], width_px: int = 1) -> bool:
    """Through (N, 2) pixels, where NaN breaks it. Returns whether any of it comes near."""
    size = np.array(canvas.shape[1::-1])
    near = (np.abs(pixels - size / 2) < size * 2).all(axis=1)
    # OpenCV puts a pixel's centre at whole numbers.
    fixed = np.round((pixels[near] - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    breaks = np.flatnonzero(np.diff(np.flatnonzero(near)) > 1) + 1
    runs = [run for run in np.split(fixed, breaks) if len(run) > 1]
    cv2.polylines(canvas, runs, False, colour, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)
    return bool(runs)


def text_px(picture: Image.Image) -> int:
    return max(round(_TEXT_PX * max(picture.size) / USUAL_PX), _LEAST_TEXT_PX)


def write(
    picture: Image.Image,
    at: tuple[float, float],
    text: str,
    colour: Colour,
    size_px: int = _TEXT_PX,
) -> None:
    """From its top-left corner, moved if need be to stay in the picture."""
    letters, outline = _lettering(" ".join(text.split())[:_MOST_LETTERS], size_px)
    room = np.subtract(picture.size, letters.size)
    left, top = np.minimum(at, room).clip(0).astype(int).tolist()
    picture.paste((0, 0, 0), (left, top), outline)
    picture.paste(colour, (left, top), letters)


def write_legend(
    picture: Image.Image, colours: Mapping[str, Colour], size_px: int = _TEXT_PX
) -> None:
    for row, (name, colour) in enumerate(colours.items()):
        write(picture, (0.55 * size_px, (0.45 + 1.22 * row) * size_px), name, colour, size_px)


def borders(regions: NDArray, width_px: int) -> NDArray:
    """Where an image of uint8, int16 or float32 changes its value."""
    kernel = np.ones((width_px, width_px), dtype=np.uint8)
    return cv2.morphologyEx(regions, cv2.MORPH_GRADIENT, kernel) != 0


@lru_cache(256)
def _lettering(text: str, size_px: int) -> tuple[Image.Image, Image.Image]:
    """Masks. OpenCV's own font has accents and Cyrillic, where Pillow's has only ASCII."""
    font, stroke_px = cv2.FontFace("sans"), max(round(size_px / 9), 1)
    start = (2 * stroke_px, size_px + stroke_px)
    width_px = cv2.getTextSize((0, 0), text, start, font, size_px, _WEIGHT)[2] if text else 0
    letters = np.zeros((round(1.35 * size_px) + 2 * stroke_px, width_px + 4 * stroke_px), np.uint8)
    cv2.putText(letters, text, start, (255,), font, size_px, _WEIGHT)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * stroke_px + 1,) * 2)
    return Image.fromarray(letters), Image.fromarray(cv2.dilate(letters, disc))
