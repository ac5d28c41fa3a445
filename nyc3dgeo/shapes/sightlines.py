"""What lies along each pixel's line of sight, through any lens.

The rasteriser keeps a triangle's edges straight. So where a lens bends them, the photo is cut into
pieces narrow enough for a pinhole each, and every pixel takes its value from its piece's pinhole.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.shapes.mesh import Mesh, unit
from nyc3dgeo.shapes.raster import rasterise

_LARGEST_PIECE_PX = 1_000_000  # keeps the memory for a large photo low
_WIDEST_COSINE = np.cos(np.radians(42))
_FINER = 1.5  # a pinhole's pixels, so that the nearest is a third of a pixel off at most


class Window(NamedTuple):
    """Indexes an image."""

    rows: slice
    columns: slice

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> Window:
        return cls(slice(top, bottom), slice(left, right))

    @property
    def bounds(self) -> NDArray:
        return np.array([self.columns.start, self.rows.start, self.columns.stop, self.rows.stop])

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    def within(self, outer: Window) -> Window:
        """The same pixels, counted from the corner of `outer`."""
        return Window.between(*(self.bounds - outer.bounds[[0, 1, 0, 1]]))

    def halves(self) -> tuple[Window, Window]:
        (left, top, right, bottom), (height, width) = self.bounds, self.shape
        if width > height:
            cut = left + width // 2
            return self.between(left, top, cut, bottom), self.between(cut, top, right, bottom)
        cut = top + height // 2
        return self.between(left, top, right, cut), self.between(left, cut, right, bottom)

    def pieces(self) -> Iterator[Window]:
        if np.prod(self.shape) <= _LARGEST_PIECE_PX:
            yield self
        else:
            for half in self.halves():
                yield from half.pieces()


def whole(lens: Lens) -> Window:
    return Window.between(0, 0, lens.width_px, lens.height_px)


def coarse_rays(camera: Camera) -> NDArray:
    """(N, 3) directions in the world, a few pixels apart, out to just beyond the frame."""
    return _lattice(camera.lens).reshape(-1, 3) @ camera.cam_from_world


def pixel_rays(lens: Lens, window: Window) -> NDArray:
    """The (H, W, 3) float32 `lens.directions` of the pixels' centres."""
    step = _step_px(lens)
    low, high = window.bounds[:2] // step, -(-window.bounds[2:] // step) + 2
    nodes = _lattice(lens)[low[1] : high[1], low[0] : high[0]]
    rays = cv2.resize(nodes, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)
    return rays[Window.between(*(window.bounds - np.tile(low - 1, 2) * step))]


def pixels_towards(lens: Lens, low: NDArray, high: NDArray) -> NDArray:
    """(N, 2) pixels around all that see a large box, given by its corners in the camera's frame."""
    rays = _lattice(lens)
    with np.errstate(divide="ignore", invalid="ignore"):
        a, b = low / rays, high / rays
    enters_m, leaves_m = np.fmin(a, b).max(axis=-1), np.fmax(a, b).min(axis=-1)
    nodes = np.argwhere(leaves_m > enters_m.clip(0))[:, ::-1] - 0.5
    return np.vstack([nodes - 1, nodes + 1]) * _step_px(lens)


@dataclass(frozen=True, eq=False)
class Hits:
    range_m: NDArray  # (H, W) float32 from the camera; inf where empty
    face: NDArray  # (H, W) index into the mesh's faces; -1 where empty


def cast(camera: Camera, mesh: Mesh, window: Window) -> Hits:
    hits = Hits(np.empty(window.shape, np.float32), np.empty(window.shape, np.int32))
    waiting = list(window.pieces())
    while waiting:
        piece = waiting.pop()
        through = _through_pinhole if camera.lens.bends_lines else _directly
        if found := through(camera, mesh, piece):
            at = piece.within(window)
            hits.range_m[at], hits.face[at] = found.range_m, found.face
        else:
            waiting += piece.halves()
    return hits


def _directly(camera: Camera, mesh: Mesh, window: Window) -> Hits | None:
    lens, (height, width) = camera.lens, window.shape
    cx_px, cy_px = lens.cx_px - window.columns.start, lens.cy_px - window.rows.start
    cropped = replace(lens, width_px=width, height_px=height, cx_px=cx_px, cy_px=cy_px)
    fragments = rasterise(replace(camera, lens=cropped), mesh)
    x = ((np.arange(width) + 0.5 - cx_px) / lens.focal_x_px).astype(np.float32)
    y = ((np.arange(height) + 0.5 - cy_px) / lens.focal_y_px).astype(np.float32)
    return Hits(fragments.depth * np.sqrt(x * x + (1 + y * y)[:, None]), fragments.face)


def _through_pinhole(camera: Camera, mesh: Mesh, window: Window) -> Hits | None:
    """None if the window is too wide for one."""
    lens, rays = camera.lens, pixel_rays(camera.lens, window)
    forward = unit(rays[len(rays) // 2, rays.shape[1] // 2].astype(float))
    # Where the least turn that takes the camera's axis to `forward` takes its x axis.
    right = np.eye(3)[0] - forward[0] * (forward + np.eye(3)[2]) / (1 + forward[2])
    pinhole_from_cam = np.array([right, np.cross(forward, right), forward])
    x, y, z = cv2.split(cv2.transform(rays, pinhole_from_cam))
    if z.min() < _WIDEST_COSINE and z.size > 1:
        return None
    focal_px = _FINER * float(max(lens.focal_x_px, lens.focal_y_px))
    x, y = x * focal_px / z, y * focal_px / z
    cx_px, cy_px = 0.5 - float(x.min()), 0.5 - float(y.min())
    columns, rows = (x + cx_px).astype(np.int32), (y + cy_px).astype(np.int32)
    size = int(columns.max()) + 1, int(rows.max()) + 1
    if size[0] * size[1] > 8 * _LARGEST_PIECE_PX:
        return None
    pinhole = Lens(*size, focal_px, focal_px, cx_px, cy_px)
    turned = Camera(pinhole, camera.position, pinhole_from_cam @ camera.cam_from_world)
    fragments, nearest = rasterise(turned, mesh), rows * size[0] + columns
    return Hits(fragments.depth.take(nearest) / z, fragments.face.take(nearest))


def _step_px(lens: Lens) -> int:
    """A sixtieth of a radian or less, where interpolation is good to a hundredth of a pixel."""
    return int(np.clip(min(lens.focal_x_px, lens.focal_y_px) // 60, 4, 32))


@lru_cache(maxsize=64)
def _lattice(lens: Lens) -> NDArray:
    """The directions at the centres of square blocks, with a block to spare all round."""
    step = _step_px(lens)
    xs, ys = (np.arange(-0.5, side / step + 2) * step for side in (lens.width_px, lens.height_px))
    return lens.directions(np.stack(np.meshgrid(xs, ys), axis=-1)).astype(np.float32)
