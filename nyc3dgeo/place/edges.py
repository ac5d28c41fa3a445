"""What each edge of a box says: where the vehicle ends, or only that it reaches that far."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place.batch import Batch

# An edge is off by what its head says, by this share of the box, and by this share of the photo.
BOX_SIGMA = 0.015
FRAME_SIGMA = 0.0006
# How much of the visible size may lie behind a nearer vehicle.
HIDDEN_SIGMA = 0.2
# The edge heads learnt from made-up boxes, so they are believed only in part.
REACH_TRUST = 0.6

# Detectors stop short of the frame by up to this share of the box.
_FRAME_SLACK = 0.04


def edge_planes(batch: Batch) -> NDArray:
    """(N, 4, 3) planes through the camera, in its axes and facing into the whole vehicle's box."""
    reaches = np.where(cut_by_frame(batch), 0, batch.reaches * REACH_TRUST)
    left, top, right, bottom = (reaches * (-1, -1, 1, 1) + (0, 0, 1, 1)).T
    # Two points on each edge, anticlockwise. A distorted edge is taken as straight between them.
    spots = [(left, 0.2), (left, 0.8), (0.8, top), (0.2, top)]
    spots += [(right, 0.8), (right, 0.2), (0.2, bottom), (0.8, bottom)]
    rays = np.einsum("nij,snj->nsi", batch.rotations, batch.rays(*spots))
    planes = np.cross(rays[:, 1::2], rays[:, ::2])
    return planes / np.linalg.norm(planes[..., :2], axis=-1, keepdims=True)


def edge_sigmas(batch: Batch, hidden: NDArray | float) -> tuple[NDArray, NDArray]:
    """On the plane z = 1: for an outline that falls short of each edge, and one that passes it."""
    is_cut = cut_by_frame(batch)
    share = np.hypot(BOX_SIGMA, np.where(is_cut, BOX_SIGMA, batch.reach_sigmas))
    short_px = np.hypot(share * batch.across_px, FRAME_SIGMA * batch.frame_px.max(axis=1)[:, None])
    beyond_px = np.where(
        is_cut, np.inf, np.hypot(short_px, HIDDEN_SIGMA * batch.across_px * hidden)
    )
    return short_px / batch.focal_px[:, None], beyond_px / batch.focal_px[:, None]


def cut_by_frame(batch: Batch) -> NDArray:
    to_frame_px = np.hstack([batch.boxes[:, :2], batch.frame_px - batch.boxes[:, 2:]])
    slack_px = 0.002 * np.tile(batch.frame_px, 2) + _FRAME_SLACK * batch.across_px
    return (to_frame_px < slack_px) | batch.masked_edges
