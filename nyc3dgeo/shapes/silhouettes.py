"""Each vehicle as if nothing hid it, and then who hides whom."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.shapes.raster import PosedShape
from nyc3dgeo.shapes.sightlines import Window, cast, pixels_towards, whole

# A window has room for an outline, and whole blocks for a picture that is then reduced.
_MARGIN_PX, _BLOCK_PX = 4, 2
_BULGE = 0.05  # of an edge between two vertices, through a lens that bends it


@dataclass(frozen=True, eq=False)
class Silhouette:
    window: Window  # of the photo; it is empty if the vehicle is out of view
    range_m: NDArray  # inf beside the vehicle
    part: NDArray  # index into `parts.PARTS`; -1 beside the vehicle


def silhouette(camera: Camera, vehicle: PosedShape) -> Silhouette:
    mesh = vehicle.mesh
    window = _window_around(camera, mesh.vertices)
    if not all(window.shape):
        return Silhouette(window, np.empty(window.shape), np.empty(window.shape, np.int16))
    hits = cast(camera, mesh, window)
    parts = np.append(mesh.owners, -1).astype(np.int16)
    return Silhouette(window, hits.range_m, parts.take(hits.face))


def nearest(
    silhouettes: Sequence[Silhouette], limit_m: NDArray, except_for: NDArray | None = None
) -> NDArray:
    """At each pixel, the number from 1 of the nearest vehicle within (H, W) `limit_m`, else 0.

    `except_for` is an image of such numbers, each of which is passed over at its pixel.
    """
    numbers, so_far_m = np.zeros(limit_m.shape, np.uint16), np.empty(limit_m.shape, np.float32)
    for each in silhouettes:
        so_far_m[each.window] = limit_m[each.window]
    for number, each in enumerate(silhouettes, 1):
        wins = each.range_m < so_far_m[each.window]
        if except_for is not None:
            wins &= except_for[each.window] != number
        np.copyto(so_far_m[each.window], each.range_m, where=wins)
        np.copyto(numbers[each.window], number, where=wins)
    return numbers


def no_limit(camera: Camera) -> NDArray:
    return np.broadcast_to(np.float32(np.inf), whole(camera.lens).shape)


def _window_around(camera: Camera, vertices: NDArray) -> Window:
    lens, pixels = camera.lens, camera.project(vertices)
    if np.isnan(pixels[:, 0]).any():  # it reaches behind the camera
        in_camera = camera.to_camera(vertices)
        pixels = pixels_towards(lens, in_camera.min(axis=0), in_camera.max(axis=0))
    if not len(pixels):
        return Window.between(0, 0, 0, 0)
    xs_and_ys = pixels.T.copy()  # numpy reduces long rows many times faster than long columns
    low, high = xs_and_ys.min(axis=1), xs_and_ys.max(axis=1)
    margin_px = _MARGIN_PX + lens.bends_lines * _BULGE * (high - low).max()
    blocks = np.array([low - margin_px, high + margin_px + _BLOCK_PX]) // _BLOCK_PX
    corners = np.clip(blocks * _BLOCK_PX, 0, (lens.width_px, lens.height_px))
    return Window.between(*corners.astype(int).ravel())
