"""Section 5 of NYC3DCars (Matzen and Snavely, 2013): hypotheses, rescoring and suppression."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.boxes import MAX_OVERLAP, iou, suppress
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg, footprint_corners
from nyc3dgeo.place.batch import Batch, Placements
from nyc3dgeo.place.uncertainty import error_radius_m
from nyc3dgeo.shapes.catalogue import all_shapes

_BIN_WIDTH_DEG = 22.5
# The method has no error model. This spread, as a share of the range, is measured.
_RANGE_SIGMA = 0.2
# A binned viewpoint also moves the middle sideways, which matters when sightings are joined.
_BINNING_SIGMA_M = 0.5


def hypotheses(batch: Batch) -> Placements:
    """Every shape in every box, at the likeliest of 16 viewpoints."""
    n_shapes = len(all_shapes())
    detection = np.repeat(np.arange(len(batch)), n_shapes)
    shape = np.tile(np.arange(n_shapes), len(batch))
    azimuths_deg = binned_azimuths_deg(batch)[detection]
    # Where the detector tells no viewpoint, the likeliest shape is tried at each instead.
    is_blind = (np.ptp(batch.azimuth_probabilities, axis=1) == 0) & batch.is_unsuppressed
    rows = is_blind[detection]
    azimuths_deg[rows] = shape[rows] * _BIN_WIDTH_DEG % 360
    shape[rows] = batch.shape_probabilities.argmax(axis=1)[detection[rows]]
    size_m = np.array([each.size_m for each in all_shapes()])[shape]
    yaw = batch.yaws_at(detection, np.radians(azimuths_deg))
    left, top, right, bottom = batch.rays((0, 0.5), (0.5, 0), (1, 0.5), (0.5, 1))[:, detection]

    by_width = _between_side_rays(left, right, yaw, size_m)
    height_m = np.linalg.norm(by_width, axis=1) * bottom[:, 2]
    by_height = _between_top_and_bottom_rays(top, bottom, size_m[:, 2])
    offset = (np.column_stack([by_width, height_m]) + by_height) / 2

    along_ray = offset[:, :2] * _RANGE_SIGMA
    covariance = np.einsum("ni,nj->nij", along_ray, along_ray)
    error_m = error_radius_m(batch, detection, offset, covariance)
    position = batch.eyes[detection] + offset
    covariance += _BINNING_SIGMA_M**2 * np.eye(2)
    return Placements(detection, shape, position, yaw, yaw, size_m, error_m, covariance)


def binned_azimuths_deg(batch: Batch) -> NDArray:
    centres_deg = np.arange(0, 360, _BIN_WIDTH_DEG)
    apart_deg = angle_between_deg(AZIMUTHS_DEG[:, None], centres_deg)
    # Each azimuth stands for a 5° step, which may straddle two bins.
    share = np.clip((_BIN_WIDTH_DEG / 2 - apart_deg) / AZIMUTHS_DEG[1] + 0.5, 0, 1)
    return centres_deg[(batch.azimuth_probabilities @ share).argmax(axis=1)]


def horizon_scores(batch: Batch) -> NDArray:
    """1 for a box whose bottom corners are both below the horizon, else 0."""
    return (batch.rays((0, 1), (1, 1))[..., 2] < 0).all(axis=0).astype(float)


def survivors(batch: Batch, candidates: Placements, scores: NDArray) -> NDArray:
    """The rows that non-maxima suppression keeps.

    A detection's hypotheses share its box, so only the best can stay. The paper leaves ties open;
    here the likelier shape wins.
    """
    likelihood = batch.shape_probabilities[candidates.detection, candidates.shape]
    order = np.lexsort((-likelihood, -scores, candidates.detection))
    best = order[np.searchsorted(candidates.detection[order], np.arange(len(batch)))]
    kept = [
        best[rows][
            suppress(iou(batch.boxes[rows], batch.boxes[rows]) > MAX_OVERLAP, scores[best[rows]])
        ]
        for _, rows in batch.by_photo()
    ]
    return np.concatenate(kept)


def _between_side_rays(left: NDArray, right: NDArray, yaw: NDArray, size_m: NDArray) -> NDArray:
    """In plan, the centre of the footprint whose outermost corners lie on the two rays."""
    inward = np.stack([left[:, 1::-1] * (1, -1), right[:, 1::-1] * (-1, 1)], axis=1)
    corners = footprint_corners(np.zeros(2), yaw, size_m)
    reach = np.einsum("nei,nci->nec", inward, corners).max(axis=2)
    # The pseudo-inverse, because a camera on its side makes the two rays one in plan.
    return np.einsum("nij,nj->ni", np.linalg.pinv(inward), reach)


def _between_top_and_bottom_rays(top: NDArray, bottom: NDArray, height_m: NDArray) -> NDArray:
    """The point on the bottom ray that has the top ray `height_m` above it, by least squares."""
    distances = np.linalg.pinv(np.stack([top, -bottom], axis=2))[:, :, 2] * height_m[:, None]
    return distances[:, 1:] * bottom
