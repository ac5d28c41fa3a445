"""Pictures of our own shapes, whose pose and texture are known."""

from dataclasses import replace

import numpy as np

from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.catalogue import all_shapes, shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles

SIZE_PX = (200, 280)
RED, BLUE, YELLOW = (190, 30, 35), (35, 70, 170), (235, 190, 30)


def posed(name, azimuth_deg, elevation_deg=10):
    pose = Pose(shape_named(name), np.array([azimuth_deg, elevation_deg, 0.0]), 3.0, np.zeros(4))
    half = 64 * pose.aspect ** np.array([0.5, -0.5])
    middle = np.divide(SIZE_PX[::-1], 2)
    return replace(pose, box=np.concatenate([middle - half, middle + half]))


def painted(pose, paint, background=(120, 125, 120)):
    vehicle = PosedShape(pose.shape, np.zeros(3), 0.0, paint=paint)
    rendering = render_vehicles(pose.camera(SIZE_PX), [vehicle])
    return np.where(rendering.instance[..., None] >= 0, rendering.colour, background).astype("u1")


def textured(pose):
    """Red rises toward the nose, green toward the left, and blue upward."""
    fragments = pose.drawn(SIZE_PX)
    shares = fragments.interpolate(pose.shape.vertices) / pose.shape.size_m + (0.5, 0.5, 0)
    return fragments.image((30 + 200 * shares).astype(np.uint8), 0)


def glimpse_of(image, start):
    even = np.full(len(all_shapes()), 1 / len(all_shapes()))
    return Glimpse.in_crop(image, np.ones(SIZE_PX, bool), [start], even)
