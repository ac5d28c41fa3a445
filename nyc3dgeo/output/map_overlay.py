"""A photo with the map, and the points that calibrated it, drawn in."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.output.pen import draw_line, write, write_legend

# (N, 3) vertices in the world, a metre or less apart. NaN breaks the line.
Lines = Mapping[str, NDArray]

_COLOURS = {
    "5 m grid": (255, 255, 255),
    "buildings": (255, 130, 255),
    "sidewalk": (80, 220, 255),
    "median": (255, 150, 60),
    "road": (255, 230, 0),
    "centreline": (170, 170, 255),
}
_USED, _LEFT_OUT = (60, 255, 90), (255, 60, 60)
_LONGEST_PX = (1200, 2400)


def draw_map(image: NDArray, camera: Camera, lines: Lines) -> Image.Image:
    """The photo at a size that suits a screen, with each layer's lines and a legend."""
    longest_px = max(image.shape[:2])
    scale = np.clip(longest_px, *_LONGEST_PX) / longest_px
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    canvas = np.array(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    shown = {}
    for layer in filter(lines.__contains__, _COLOURS):
        if draw_line(canvas, camera.resized(*size).project(lines[layer]), _COLOURS[layer]):
            shown[layer] = _COLOURS[layer]
    picture = Image.fromarray(canvas)
    write_legend(picture, shown)
    return picture


def draw_points(
    picture: Image.Image,
    camera: Camera,
    pixels: NDArray,
    places: NDArray,
    names: Sequence[str],
    used: NDArray,
) -> None:
    """A ring where each point was clicked, tied to a dot where the camera sees its place."""
    scale = picture.width / camera.lens.width_px
    pen = ImageDraw.Draw(picture)
    both = np.stack([pixels, camera.project(places)], axis=1) * scale
    for (click, seen), name, is_used in zip(both.tolist(), names, used, strict=True):
        colour = _USED if is_used else _LEFT_OUT
        pen.circle(click, 9, outline=colour, width=2)
        if np.abs(seen).max() < 10 * picture.width:
            pen.line([*click, *seen], colour, 2)
            pen.circle(seen, 2, fill=colour)
        write(picture, (click[0] + 12, click[1] - 24), name, colour)
