"""The ground in front of a camera, as a fan of triangles that grow with their distance."""

from collections import OrderedDict
from collections.abc import Callable

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.shapes.mesh import grid_mesh
from nyc3dgeo.shapes.sightlines import coarse_rays

GroundAt = Callable[[NDArray], NDArray]  # the heights of (N, 2) points; NaN where none is known

EYE_LEVEL_M = 1.7  # for a camera over ground of which nothing is known

_STEP = 0.02  # between vertices, as a share of their distance from the camera
_FINEST_M = 0.25
_BLOCK, _MOST_BLOCKS = 8, 20_000
_LOWEST_EYE_M = 0.5
_HORIZON_M = 1e6


def draped(lines: shapely.Geometry, ground_at: GroundAt, step_m: float = 1.0) -> NDArray:
    """(N, 3) vertices on the ground, with NaN between one line and the next."""
    parts = shapely.segmentize(shapely.get_parts(lines), step_m)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    vertices = np.column_stack([xy, ground_at(xy)])
    return np.insert(vertices, np.flatnonzero(np.diff(part)) + 1, np.nan, axis=0)


class Relief:
    """Heights on grids of the map, kept in blocks, so that a moving camera asks for few more."""

    def __init__(self, ground_at: GroundAt) -> None:
        self._ground_at = ground_at
        self._blocks: OrderedDict[tuple[float, complex], NDArray] = OrderedDict()

    def heights_m(self, xy: NDArray, detail_m: NDArray) -> NDArray:
        """At (N, 2) points, each from the grid whose cells are about its `detail_m` wide."""
        cells_m = 2.0 ** np.round(np.log2(np.maximum(detail_m, _FINEST_M)))
        heights_m = np.empty(len(xy))
        for cell_m in np.unique(cells_m):
            own = cells_m == cell_m
            corners, inside = np.divmod(xy[own] / cell_m, _BLOCK)
            keys, block = np.unique(corners[:, 0] + 1j * corners[:, 1], return_inverse=True)
            stack = self._stack(cell_m, keys.tolist())
            (i, j), (u, v) = inside.astype(int).T, (inside % 1).T
            south = stack[block, i, j] * (1 - u) + stack[block, i + 1, j] * u
            north = stack[block, i, j + 1] * (1 - u) + stack[block, i + 1, j + 1] * u
            heights_m[own] = south * (1 - v) + north * v
        return heights_m

    def _stack(self, cell_m: float, keys: list[complex]) -> NDArray:
        if new := [key for key in keys if (cell_m, key) not in self._blocks]:
            corners = np.column_stack([np.real(new), np.imag(new)]) * _BLOCK
            nodes = np.moveaxis(np.indices((_BLOCK + 1, _BLOCK + 1)), 0, -1)
            xy = (corners[:, None, None] + nodes) * cell_m
            found = self._ground_at(xy.reshape(-1, 2)).reshape(xy.shape[:-1])
            for key, heights_m in zip(new, found, strict=True):
                self._blocks[cell_m, key] = heights_m
        stack = np.array([self._blocks[cell_m, key] for key in keys])
        while len(self._blocks) > _MOST_BLOCKS:
            self._blocks.popitem(last=False)
        return stack


class Ground:
    """It bridges the raster's holes, and runs on level from its edge to the horizon."""

    def __init__(
        self,
        camera: Camera,
        at_camera_m: float,
        relief: Relief | None,
        reach_m: float,
        step: float = _STEP,
    ) -> None:
        self._xy, self._relief, self._step = camera.position[:2], relief, step
        self._eye_m = max(camera.position[2] - at_camera_m, _LOWEST_EYE_M)
        rays = coarse_rays(camera)
        self._bearings = _bearings_in_view(rays, step)
        if (flattest := rays[:, 2].max()) < 0:  # allowing for ground well below that at the camera
            reach_m = min(reach_m, (2 * self._eye_m + 30) / -flattest)
        rings = np.arange(0, np.arcsinh(reach_m / self._eye_m) + step, step)
        ranges_m = self._eye_m * np.sinh(rings)
        self._heights_m = np.full((len(rings), len(self._bearings)), at_camera_m)
        if relief:
            xy = self._fan(ranges_m)
            sampled_m = self._sampled(xy.reshape(-1, 2)).reshape(xy.shape[:2])
            sampled_m[0] = np.where(np.isnan(sampled_m[0]), at_camera_m, sampled_m[0])
            for spoke, along_m in enumerate(sampled_m.T):
                known = ~np.isnan(along_m)
                self._heights_m[:, spoke] = np.interp(ranges_m, ranges_m[known], along_m[known])
        self.samples = ranges_m, self._bearings, self._heights_m
        heights_m = np.vstack([self._heights_m, self._heights_m[-1]])
        points = np.dstack([self._fan(np.append(ranges_m, _HORIZON_M)), heights_m])
        self.mesh = grid_mesh(points if relief else points[[0, -1]], 0)

    def heights_m(self, xy: NDArray) -> NDArray:
        offset = xy - self._xy
        ring = np.arcsinh(np.hypot(*offset.T) / self._eye_m) / self._step
        first, middle, last = np.quantile(self._bearings, [0, 0.5, 1])
        bearing = middle + _wrapped(np.arctan2(offset[:, 1], offset[:, 0]) - middle)
        spoke = (bearing - first) / (last - first) * (len(self._bearings) - 1)
        on_fan_m = map_coordinates(self._heights_m, [ring, spoke], order=1, mode="nearest")
        sampled_m = self._sampled(xy)
        return np.where(np.isnan(sampled_m), on_fan_m, sampled_m)

    def _sampled(self, xy: NDArray) -> NDArray:
        if self._relief is None:
            return np.full(len(xy), np.nan)
        distance_m = np.hypot(np.hypot(*(xy - self._xy).T), self._eye_m)
        return self._relief.heights_m(xy, self._step * distance_m)

    def _fan(self, ranges_m: NDArray) -> NDArray:
        directions = np.column_stack([np.cos(self._bearings), np.sin(self._bearings)])
        return self._xy + ranges_m[:, None, None] * directions


def _bearings_in_view(rays: NDArray, step: float) -> NDArray:
    middle = np.arctan2(rays[:, 1].mean(), rays[:, 0].mean())
    turns = _wrapped(np.arctan2(rays[:, 1], rays[:, 0]) - middle)
    first, last = turns.min() - step, turns.max() + step
    if last - first > 1.5 * np.pi or rays[:, 2].min() < -0.99:
        first, last = -np.pi, np.pi
    return middle + np.linspace(first, last, int((last - first) / step) + 2)


def _wrapped(angle: NDArray) -> NDArray:
    return (angle + np.pi) % (2 * np.pi) - np.pi
