"""A photo with its vehicles' shapes drawn in."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles

LONGEST_PX = 1400

_SUPERSAMPLING = 2
_FILL, _LINE = 0.22, 0.8


def overlay(image: NDArray, camera: Camera, vehicles: Sequence[PosedShape]) -> Image.Image:
    """Each shape tints the photo with its paint, and has a line around it and around each part."""
    photo = Image.fromarray(image)
    photo.thumbnail((LONGEST_PX, LONGEST_PX), Image.Resampling.LANCZOS, reducing_gap=2.0)
    if not vehicles:
        return photo
    fine = camera.resized(photo.width * _SUPERSAMPLING, photo.height * _SUPERSAMPLING)
    drawn = render_vehicles(fine, vehicles)
    opacity = np.where(_borders(drawn.part, 2), _LINE, _FILL)
    opacity = np.where(_borders(drawn.instance, 5), 1.0, opacity) * (drawn.instance >= 0)
    paints = np.array([(*vehicle.paint, 0) for vehicle in vehicles], dtype=np.uint8)
    layer = paints[drawn.instance]
    layer[..., 3] = opacity * 255
    tint = Image.fromarray(layer).reduce(_SUPERSAMPLING)
    return Image.alpha_composite(photo.convert("RGBA"), tint).convert("RGB")


def _borders(regions: NDArray, width_px: int) -> NDArray:
    kernel = np.ones((width_px, width_px), dtype=np.uint8)
    return cv2.morphologyEx(regions.astype(np.int16), cv2.MORPH_GRADIENT, kernel) != 0
