"""A photo with its vehicles' shapes drawn in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.output.pen import borders
from nyc3dgeo.shapes.raster import PosedShape
from nyc3dgeo.shapes.silhouettes import nearest, no_limit, silhouette

LONGEST_PX = 1400

_LONGEST_SUPERSAMPLED_PX = 2000
_FILL, _LINE = 56, 204  # opacities
# The lines around a part and around a vehicle, as shares of the picture's longest side.
_PART_LINE, _OUTLINE = 1 / 1400, 2.5 / 1400


def overlay(image: NDArray, camera: Camera, vehicles: Sequence[PosedShape]) -> Image.Image:
    """The photo at a size that suits a page, with the shapes on it."""
    photo = Image.fromarray(image)
    photo.thumbnail((LONGEST_PX, LONGEST_PX), Image.Resampling.LANCZOS, reducing_gap=2.0)
    draw_shapes(photo, camera, vehicles)
    return photo


def supersampled(image: NDArray) -> NDArray:
    """At the size at which shapes are drawn for a picture like it."""
    finer = _supersampling(image.shape)
    return image if finer == 1 else image.repeat(finer, axis=1).repeat(finer, axis=0)


def _supersampling(size: Sequence[int]) -> int:
    return 2 if max(size) <= _LONGEST_SUPERSAMPLED_PX else 1


def draw_shapes(
    picture: Image.Image,
    camera: Camera,
    vehicles: Sequence[PosedShape],
    limit_m: NDArray | None = None,
    bare: NDArray | None = None,
) -> None:
    """Each shape tints the picture with its paint, and has a line around it and around each part.

    `limit_m` says how far each pixel sees, and is `supersampled`. `bare` is the picture with
    nothing drawn on it, which shows through the shapes, so that they hide the map.
    """
    finer = _supersampling(picture.size)
    size = picture.width * finer, picture.height * finer
    fine = camera.resized(*size)
    part_px, outline_px = (max(round(max(size) * share), 2) for share in (_PART_LINE, _OUTLINE))
    silhouettes = [silhouette(fine, vehicle) for vehicle in vehicles]
    in_front = nearest(silhouettes, no_limit(fine) if limit_m is None else limit_m)
    for number, (vehicle, each) in enumerate(zip(vehicles, silhouettes, strict=True), 1):
        shows = (in_front[each.window] == number).view(np.uint8)
        if not shows.any():
            continue
        opacity = borders(each.part, part_px) * np.uint8(_LINE - _FILL) + np.uint8(_FILL)
        opacity |= borders(shows, outline_px | 1) * np.uint8(255)
        left, top = (each.window.bounds[:2] // finer).tolist()
        if bare is not None:
            covered = Image.fromarray(shows * np.uint8(255)).reduce(finer)
            under = bare[top : top + covered.height, left : left + covered.width]
            picture.paste(Image.fromarray(under), (left, top), covered)
        picture.paste(vehicle.paint, (left, top), Image.fromarray(opacity * shows).reduce(finer))
