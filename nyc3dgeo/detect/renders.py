"""Training crops drawn from our own shapes: photo sets lack high angles, trucks and buses."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.shapes.catalogue import all_shapes
from nyc3dgeo.shapes.parts import PART_KINDS
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles

_CANVAS_PX = 288


def render_crop(random: np.random.Generator) -> Crop:
    """A random shape in random paint, from any side and from street level to nearly overhead."""
    shape = all_shapes()[random.integers(len(all_shapes()))]
    size_m = shape.size_m * random.uniform(0.94, 1.06, 3)
    azimuth_deg = random.uniform(0, 360)
    camera = _camera_facing(size_m, azimuth_deg, random)
    vehicle = PosedShape(shape, np.zeros(3), 0.0, size_m, _paint(random))
    rendering = render_vehicles(camera, [vehicle])
    drawn = rendering.instance >= 0

    image = _street(random)
    shadow = footprint_corners(random.normal(0, 0.2, 2), 0.0, size_m)
    corners = camera.project(np.column_stack([shadow, np.zeros(4)])).round().astype(np.int32)
    shade = cv2.fillConvexPoly(np.ones(drawn.shape, np.float32), corners, random.uniform(0.2, 0.6))
    image *= cv2.blur(shade, (9, 9))[..., None]
    # Blotches stand in for reflections, which the rasteriser does not draw.
    gloss = _blotches(12, random)[drawn, None] * random.uniform(0, 22)
    image[drawn] = rendering.colour[drawn] + gloss
    # Windows mirror anything from a dark facade to the sky.
    image[drawn & (PART_KINDS == "glass")[rendering.part]] += random.triangular(-35, -20, 110)

    x, y, width, height = cv2.boundingRect(drawn.astype(np.uint8))
    smooth = resize(image.clip(0, 255).astype(np.uint8), _CANVAS_PX // 2, _CANVAS_PX // 2)
    box = np.array([x, y, x + width, y + height]) / 2
    return Crop(smooth, box, azimuth_deg, (shape.type,), shape.size_m, shape.name)


def _camera_facing(size_m: NDArray, azimuth_deg: float, random: np.random.Generator) -> Camera:
    elevation_deg = random.triangular(0, 20, 90)
    diagonal_m = float(np.linalg.norm(size_m))
    distance_m = diagonal_m * np.exp(random.uniform(np.log(1.6), np.log(8)))
    rotation = rotation_from_angles(270 - azimuth_deg, -elevation_deg, random.normal(0, 3))
    position = np.array([0, 0, size_m[2] / 2]) - distance_m * rotation[2]
    focal_px = 0.8 * _CANVAS_PX * distance_m / diagonal_m
    return Camera(Lens.centred(_CANVAS_PX, _CANVAS_PX, focal_px), position, rotation)


def _paint(random: np.random.Generator) -> tuple[int, int, int]:
    """Mostly black, grey or white, as on the road."""
    is_grey = random.random() < 0.6
    levels = random.uniform(15, 245) + random.normal(0, 6 if is_grey else 70, 3)
    red, green, blue = levels.clip(10, 250).astype(int).tolist()
    return red, green, blue


def _street(random: np.random.Generator) -> NDArray:
    """Asphalt, with strokes for road markings and clutter."""
    asphalt = random.uniform(60, 170) + 12 * _blotches(6, random) + 4 * _blotches(96, random)
    image = (asphalt[..., None] + random.normal(0, 5, 3)).astype(np.float32)
    for _ in range(random.integers(8)):
        start, end = random.integers(-_CANVAS_PX // 2, _CANVAS_PX * 3 // 2, (2, 2)).tolist()
        cv2.line(image, start, end, _paint(random), int(random.integers(2, 30)))
    return image


def _blotches(cells: int, random: np.random.Generator) -> NDArray:
    return resize(random.normal(size=(cells, cells)), _CANVAS_PX, _CANVAS_PX)
