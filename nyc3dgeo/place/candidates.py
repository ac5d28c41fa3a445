"""The ways to explain a detection: its likely shapes, at each peak of its viewpoint."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG
from nyc3dgeo.place.batch import BOTTOM, LEFT, RIGHT, TOP, Batch
from nyc3dgeo.place.calibration import PLAUSIBLE
from nyc3dgeo.place.edges import cut_by_frame
from nyc3dgeo.place.solver import N_PARAMETERS, SIZE, YAW, Candidates
from nyc3dgeo.shapes.catalogue import all_shapes

# How a real vehicle differs from the nearest shape: all over, and in length, width and height.
SCALE_SIGMA = 0.06
PROPORTION_SIGMA = np.array([0.05, 0.03, 0.05])
_VARIETY = {"van": 1.2, "truck": 3.0, "bus": 1.8}

# The heads are wrong at times, so no shape and no viewpoint is ruled out.
SHAPE_DOUBT = 0.05
AZIMUTH_SIGMA = np.radians(3.0)
# A shape's odds grow with this power of its length in North America.
FLEET_LEANING = 4.0
_LONGEST_CAR_M = 5.0

_N_SHAPES = 7
_N_MODES = 3
_MODE_HALF_WIDTH = np.radians(30.0)
_LEAST_MODE_MASS = 0.01


@dataclass(frozen=True, eq=False)
class Explanations:
    """Arrays of (detections, modes, shapes). `candidates` holds the `tried` ones, flattened."""

    tried: NDArray
    log_prior: NDArray
    shape: NDArray
    candidates: Candidates


def likely_distance_m(batch: Batch) -> NDArray:
    """From the camera, judged by the size of the box alone."""
    sizes_m = np.array([shape.size_m for shape in all_shapes()])
    size_m = np.exp(_shape_priors(batch) @ np.log(sizes_m))
    azimuth = np.radians(AZIMUTHS_DEG[batch.azimuth_probabilities.argmax(axis=1)])
    return _distance_m(batch, np.arange(len(batch)), azimuth, size_m)


def explanations(batch: Batch) -> Explanations:
    azimuths, spreads, masses = azimuth_modes(batch.azimuth_probabilities)
    priors = _shape_priors(batch)
    shapes = np.argsort(-priors, axis=1, kind="stable")[:, :_N_SHAPES]
    prior = masses[:, :, None] * np.take_along_axis(priors, shapes, axis=1)[:, None]
    n_shapes = np.where(batch.visual_scores >= PLAUSIBLE, _N_SHAPES, 1)[:, None, None]
    tried = (masses[:, :, None] >= _LEAST_MODE_MASS) & (np.arange(_N_SHAPES) < n_shapes)
    detection, mode, rank = np.nonzero(tried)
    shape, azimuth = shapes[detection, rank], azimuths[detection, mode]

    size_m = np.array([each.size_m for each in all_shapes()])[shape]
    distance_m = _distance_m(batch, detection, azimuth, size_m)
    position = batch.centre_rays[detection] * distance_m[:, None]
    position[:, 2] -= size_m[:, 2] / 2
    mean = np.column_stack([position, batch.yaws_at(detection, azimuth), np.log(size_m)])

    whitener = np.zeros((len(shape), N_PARAMETERS, N_PARAMETERS))
    # This loose tie decides only for a vehicle that is mostly outside the frame.
    whitener[:, :YAW, :YAW] = np.eye(3) / (distance_m + size_m[:, 0])[:, None, None]
    whitener[:, YAW, YAW] = 1 / np.hypot(spreads[detection, mode], AZIMUTH_SIGMA)
    whitener[:, SIZE:, SIZE:] = _size_whiteners()[shape]
    return Explanations(
        tried,
        np.log(np.maximum(prior, 1e-30)),
        np.broadcast_to(shapes[:, None], prior.shape),
        Candidates(np.ascontiguousarray(detection), shape, mean, whitener),
    )


def azimuth_modes(probabilities: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The (N, modes) azimuth, spread and probability of each peak, largest first, in radians."""
    azimuths = np.radians(AZIMUTHS_DEG)
    apart = wrapped(azimuths[None] - azimuths[:, None])
    window = np.abs(apart) <= _MODE_HALF_WIDTH + 1e-9
    smooth = np.exp(-((apart / (_MODE_HALF_WIDTH / 2)) ** 2) / 2)
    rest, modes = probabilities.astype(float), []
    for _ in range(_N_MODES):
        peak = (rest @ smooth).argmax(axis=1)
        inside = rest * window[peak]
        mass = inside.sum(axis=1) + 1e-12
        shift = (inside * apart[peak]).sum(axis=1) / mass
        variance = (inside * (apart[peak] - shift[:, None]) ** 2).sum(axis=1) / mass
        modes.append((azimuths[peak] + shift, np.sqrt(variance), mass))
        rest = rest - inside
    azimuth, spread, mass = np.transpose(modes, (1, 2, 0))
    return azimuth, spread, mass


def wrapped(angle: NDArray) -> NDArray:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def _shape_priors(batch: Batch) -> NDArray:
    length_m = np.array([shape.size_m[0] for shape in all_shapes()]).clip(max=_LONGEST_CAR_M)
    leaning = np.where(batch.in_north_america, FLEET_LEANING, 0)[:, None]
    odds = (batch.shape_probabilities + SHAPE_DOUBT / len(length_m)) * length_m**leaning
    return odds / odds.sum(axis=1, keepdims=True)


def _size_whiteners() -> NDArray:
    covariance = SCALE_SIGMA**2 + np.diag(PROPORTION_SIGMA**2)
    variety = np.array([_VARIETY.get(shape.type, 1.0) for shape in all_shapes()])
    return np.linalg.inv(np.linalg.cholesky(covariance)) / variety[:, None, None]


def _distance_m(batch: Batch, detection: NDArray, azimuth: NDArray, size_m: NDArray) -> NDArray:
    left, top, right, bottom = batch.rays((0, 0.5), (0.5, 0), (1, 0.5), (0.5, 1))[:, detection]
    length_m, width_m, height_m = size_m.T
    sin, cos = np.abs(np.sin(azimuth)), np.abs(np.cos(azimuth))
    across_m, deep_m = length_m * sin + width_m * cos, length_m * cos + width_m * sin
    down = np.abs(batch.centre_rays[detection, 2])
    level = np.sqrt(1 - down**2)
    by_width = across_m / np.linalg.norm(left - right, axis=1)
    by_height = (height_m * level + 0.7 * deep_m * down) / np.linalg.norm(top - bottom, axis=1)
    # A box that the frame cuts is too small, and so gives too great a distance.
    cut = cut_by_frame(batch)[detection]
    only_width = (cut[:, TOP] | cut[:, BOTTOM]) & ~(cut[:, LEFT] | cut[:, RIGHT])
    nearer = np.minimum(by_width, by_height)
    distance_m = np.where(only_width, by_width, np.where(cut.any(axis=1), nearer, by_height))
    return distance_m + 0.2 * deep_m * level
