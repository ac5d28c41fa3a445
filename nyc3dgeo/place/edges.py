"""What each edge of a box says: where the vehicle ends, or only that it reaches that far."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.boxes import area, intersection, iou
from nyc3dgeo.place.batch import BOTTOM, Batch

# A detector's edge is off by this share of the box, plus this share of the photo's longer side.
BOX_SIGMA = 0.025
FRAME_SIGMA = 0.0006
# How much of the visible size may lie behind a nearer vehicle.
HIDDEN_SIGMA = 0.3

# Detectors stop short of the frame by up to this share of the box.
_FRAME_SLACK = 0.04
_CONFIDENT = 0.5
_SAME_VEHICLE_IOU = 0.7


def edge_planes(batch: Batch) -> NDArray:
    """(N, 4, 3) planes through the camera, in its axes and facing into the box."""
    # Two points on each edge, anticlockwise. A distorted edge is taken as straight between them.
    spots = [(0, 0.2), (0, 0.8), (0.8, 0), (0.2, 0), (1, 0.8), (1, 0.2), (0.2, 1), (0.8, 1)]
    rays = np.einsum("nij,snj->nsi", batch.rotations, batch.rays(*spots))
    planes = np.cross(rays[:, 1::2], rays[:, ::2])
    return planes / np.linalg.norm(planes[..., :2], axis=-1, keepdims=True)


def edge_sigmas(batch: Batch) -> tuple[NDArray, NDArray]:
    """On the plane z = 1: for an outline that falls short of each edge, and one that passes it."""
    across_px = np.tile(batch.boxes[:, 2:] - batch.boxes[:, :2], 2)
    short_px = np.hypot(BOX_SIGMA * across_px, FRAME_SIGMA * batch.frame_px.max(axis=1)[:, None])
    hidden = np.concatenate(
        [_hidden(batch.boxes[rows], batch.visual_scores[rows]) for _, rows in batch.by_photo()]
    )
    beyond_px = np.hypot(short_px, HIDDEN_SIGMA * across_px * hidden)
    beyond_px[cut_by_frame(batch)] = np.inf
    return short_px / batch.focal_px[:, None], beyond_px / batch.focal_px[:, None]


def cut_by_frame(batch: Batch) -> NDArray:
    to_frame_px = np.hstack([batch.boxes[:, :2], batch.frame_px - batch.boxes[:, 2:]])
    across_px = np.tile(batch.boxes[:, 2:] - batch.boxes[:, :2], 2)
    slack_px = 0.002 * np.tile(batch.frame_px, 2) + _FRAME_SLACK * across_px
    return (to_frame_px < slack_px) | batch.masked_edges


def _hidden(boxes: NDArray, scores: NDArray) -> NDArray:
    """(N, 4) from 0 to 1: whether the strip just outside each edge is in a nearer box."""
    hides = (boxes[None, :, BOTTOM] > boxes[:, None, BOTTOM]) & (scores >= _CONFIDENT)
    hides &= iou(boxes, boxes) < _SAME_VEHICLE_IOU
    covered = np.zeros((len(boxes), 4))
    for edge in range(4):
        strips, opposite = boxes.copy(), (edge + 2) % 4
        outward = boxes[:, edge] - boxes[:, opposite]
        strips[:, opposite] = boxes[:, edge] + 0.02 * outward
        strips[:, edge] = boxes[:, edge] + 0.1 * outward
        shared = (intersection(strips, boxes) * hides).max(axis=1, initial=0)
        covered[:, edge] = shared / np.maximum(area(strips), 1e-9)
    return np.clip((covered - 0.5) / 0.4, 0, 1)
