"""Who hides whom: each placed vehicle's hull is drawn with those in front of it."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.place.batch import Batch, Placements
from nyc3dgeo.place.hulls import hull_faces, outlines
from nyc3dgeo.rows import Rows
from nyc3dgeo.shapes.scanline import NEAR_M, draw

# Each vehicle fills a picture of its own, inside a margin that shows what lies just beyond it.
_SIDE_PX, _MARGIN_PX = 24, 2
_EDGE_MIDDLES = np.array([(0, 0.5), (0.5, 0), (1, 0.5), (0.5, 1)])


@dataclass(frozen=True, eq=False)
class Occlusion(Rows):
    visible_fraction: NDArray  # of the silhouette: in the frame, and behind no other vehicle
    hidden_edges: NDArray  # (N, 4) from 0 to 1: whether another vehicle starts where this one ends


def occlusion(batch: Batch, placed: Placements, is_solid: NDArray) -> Occlusion:
    """Only the `is_solid` vehicles hide others. A photo's placements are adjacent."""
    hulls = turn(outlines().points[placed.shape] * placed.size_m[:, None], placed.yaw[:, None])
    hulls += (placed.position - batch.eyes[placed.detection])[:, None]
    in_camera = hulls @ batch.rotations[placed.detection].swapaxes(1, 2)
    on_plane = in_camera[..., :2] / np.maximum(in_camera[..., 2:], NEAR_M)

    photo = batch.photo[placed.detection]
    lenses = [camera.lens for camera in batch.cameras]
    middles = np.array([a.to_normalised(_EDGE_MIDDLES * (a.width_px, a.height_px)) for a in lenses])
    frames = middles[:, range(4), [0, 1, 0, 1]][photo]
    # A vehicle beside the camera has no bounds on the image plane.
    reach = frames[:, 2:] - frames[:, :2]
    low = np.maximum(on_plane.min(axis=1), frames[:, :2] - reach)
    high = np.maximum(np.minimum(on_plane.max(axis=1), frames[:, 2:] + reach), low + 1e-6)

    result = Occlusion(np.zeros(len(placed)), np.zeros((len(placed), 4)))
    neighbours = np.column_stack(
        [np.searchsorted(photo, photo, side) for side in ("left", "right")]
    )
    arrays = (in_camera, hull_faces()[placed.shape], np.hstack([low, high]), frames, neighbours)
    _compare(*map(np.ascontiguousarray, (*arrays, is_solid)), *vars(result).values())
    return result


@njit(cache=True, nogil=True)
def _compare(
    hulls: NDArray,
    faces: NDArray,
    boxes: NDArray,
    frames: NDArray,
    neighbours: NDArray,
    is_solid: NDArray,
    visible_fraction: NDArray,
    hidden_edges: NDArray,
) -> None:
    size_px, last = _SIDE_PX + 2 * _MARGIN_PX, _MARGIN_PX + _SIDE_PX - 1
    own, others = np.empty((size_px, size_px), np.float32), np.empty((size_px, size_px), np.float32)
    for i in range(len(hulls)):
        box = boxes[i]
        step_x, step_y = (box[2] - box[0]) / _SIDE_PX, (box[3] - box[1]) / _SIDE_PX
        left, top = box[0] - _MARGIN_PX * step_x, box[1] - _MARGIN_PX * step_y
        right, bottom = left + size_px * step_x, top + size_px * step_y
        own.fill(np.inf)
        others.fill(np.inf)
        for j in range(neighbours[i, 0], neighbours[i, 1]):
            other = boxes[j]
            overlaps = other[0] < right and other[2] > left and other[1] < bottom and other[3] > top
            if j == i or (is_solid[j] and overlaps):
                _draw_within(
                    hulls[j], faces[j], left, top, step_x, step_y, own if j == i else others
                )

        n_own, n_visible, n_outermost = 0, 0, np.zeros(4)
        for row in range(_MARGIN_PX, last + 1):
            for column in range(_MARGIN_PX, last + 1):
                depth = own[row, column]
                if depth == np.inf:
                    continue
                x, y = left + (column + 0.5) * step_x, top + (row + 0.5) * step_y
                in_frame = frames[i, 0] <= x <= frames[i, 2] and frames[i, 1] <= y <= frames[i, 3]
                n_own += 1
                n_visible += in_frame and depth <= others[row, column]
                for edge in range(4):
                    outward, place = (-1 if edge < 2 else 1), (row if edge % 2 else column)
                    if (place - _MARGIN_PX if edge < 2 else last - place) < _MARGIN_PX:
                        down, across = (outward, 0) if edge % 2 else (0, outward)
                        beyond = others[row + _MARGIN_PX * down, column + _MARGIN_PX * across]
                        n_outermost[edge] += 1
                        hidden_edges[i, edge] += beyond < depth
        visible_fraction[i] = n_visible / max(n_own, 1)
        for edge in range(4):
            hidden_edges[i, edge] /= max(n_outermost[edge], 1)


@njit(cache=True)
def _draw_within(
    hull: NDArray,
    faces: NDArray,
    left: float,
    top: float,
    step_x: float,
    step_y: float,
    depth: NDArray,
) -> None:
    vertices = np.empty_like(hull)
    for k in range(len(hull)):
        x, y, z = hull[k, 0], hull[k, 1], hull[k, 2]
        vertices[k, 0], vertices[k, 1] = (x - left * z) / step_x, (y - top * z) / step_y
        vertices[k, 2] = z
    draw(vertices, faces, depth, np.empty(depth.shape, np.int32))
