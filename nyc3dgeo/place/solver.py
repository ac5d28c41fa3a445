"""Levenberg-Marquardt over position, heading and size, for a whole batch of candidates.

The parameters are x, y and z from the camera, the yaw, and the logarithms of the length, width and
height. The residuals are the box's four edges, the viewpoint, the ground, and the priors.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from numba import njit
from numpy.typing import NDArray

from nyc3dgeo.geometry.elimination import eliminate
from nyc3dgeo.place.touching import touch

N_PARAMETERS = 7
X, Y, Z, YAW, SIZE = 0, 1, 2, 3, 4

_EDGES, _GROUND, _PRIORS = 0, 4, 5
_N_RESIDUALS = _PRIORS + N_PARAMETERS
_MAX_STEPS = 30
# Student's t on edges and ground: a bad box or a wrong map pulls only so far.
_DEGREES_OF_FREEDOM = 4.0


class Outlines(NamedTuple):
    """Each shape's hull, scaled to a length, width and height of 1."""

    points: NDArray  # (shapes, K, 3)
    segments: NDArray  # (shapes, E, 2) indices into points


class Evidence(NamedTuple):
    """A row for each detection."""

    cam_from_world: NDArray  # (N, 3, 3)
    edge_planes: NDArray  # (N, 4, 3) a, b, c with a*x + b*y + c > 0 inside, on the plane z = 1
    short_sigma: NDArray  # (N, 4) on that plane, for an outline that falls short of the edge
    beyond_sigma: NDArray  # (N, 4) for one that passes it; infinite where the frame cuts it
    bearing: NDArray  # (N, 2) unit vector along which the ground is sampled
    ground_ranges_m: NDArray  # (N, P) evenly spaced
    ground_m: NDArray  # (N, P) from the camera
    ground_sigma_m: NDArray  # (N,)
    slope: NDArray  # (N, 2) rise along x and y


class Candidates(NamedTuple):
    """A row for each way to explain a detection."""

    detection: NDArray
    shape: NDArray
    prior_mean: NDArray  # (C, 7)
    prior_whitener: NDArray  # (C, 7, 7) times a deviation from the mean gives unit residuals


class Solutions(NamedTuple):
    parameters: NDArray  # (C, 7)
    information: NDArray  # (C, 7, 7) the inverse of the covariance
    cost: NDArray  # minus the log of likelihood times prior, up to their normalisers


def solve(
    outlines: Outlines, evidence: Evidence, candidates: Candidates, start: NDArray
) -> Solutions:
    count = len(start)
    solved = Solutions(start.copy(), np.empty((count, N_PARAMETERS, N_PARAMETERS)), np.empty(count))
    n_threads = cpu_count()
    share = partial(_solve_share, outlines, evidence, candidates, solved, n_threads)
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(share, range(n_threads)))
    return solved


@njit(cache=True, nogil=True)
def _solve_share(
    outlines: Outlines,
    evidence: Evidence,
    candidates: Candidates,
    solved: Solutions,
    n_shares: int,
    share: int,
) -> None:
    in_camera = np.empty((outlines.points.shape[1], 3))
    rows = np.empty((_N_RESIDUALS, N_PARAMETERS + 1))  # the Jacobian, then the residual
    normal = np.empty((N_PARAMETERS, N_PARAMETERS + 1))
    work, trial = np.empty_like(normal), np.empty(N_PARAMETERS)
    for index in range(share, len(solved.cost), n_shares):
        best, cost, damping = solved.parameters[index], np.inf, 1e-3
        for k in range(N_PARAMETERS):
            trial[k] = best[k]
        for _ in range(_MAX_STEPS):
            trial_cost = _linearise(outlines, evidence, candidates, index, trial, in_camera, rows)
            if trial_cost < cost:
                gain, cost, damping = cost - trial_cost, trial_cost, damping * 0.2
                for k in range(N_PARAMETERS):
                    best[k] = trial[k]
                _normal_equations(rows, normal)
                if gain < 1e-3:
                    break
            elif damping > 100:
                break
            else:
                damping = max(damping * 10, 1e-3)
            _damped_step(normal, damping, work)
            for k in range(N_PARAMETERS):
                trial[k] = best[k] - work[k, N_PARAMETERS]
        solved.cost[index] = cost
        for i in range(N_PARAMETERS):
            for j in range(N_PARAMETERS):
                solved.information[index, i, j] = normal[i, j]


@njit(cache=True, error_model="numpy")
def _linearise(
    outlines: Outlines,
    evidence: Evidence,
    candidates: Candidates,
    index: int,
    parameters: NDArray,
    in_camera: NDArray,
    rows: NDArray,
) -> float:
    """Fill `rows` with weighted residuals and their derivatives, and return the cost."""
    detection = candidates.detection[index]
    rows.fill(0.0)
    _edge_rows(outlines, evidence, detection, candidates.shape[index], parameters, in_camera, rows)
    _ground_row(evidence, detection, parameters, rows[_GROUND])
    cost = 0.0
    for row in range(_PRIORS):
        spread = 1 + rows[row, N_PARAMETERS] ** 2 / _DEGREES_OF_FREEDOM
        cost += (_DEGREES_OF_FREEDOM + 1) / 2 * np.log(spread)
        weight = np.sqrt((_DEGREES_OF_FREEDOM + 1) / _DEGREES_OF_FREEDOM / spread)
        for k in range(N_PARAMETERS + 1):
            rows[row, k] *= weight
    for i in range(N_PARAMETERS):
        for k in range(N_PARAMETERS):
            rows[_PRIORS + i, k] = candidates.prior_whitener[index, i, k]
            deviation = parameters[k] - candidates.prior_mean[index, k]
            rows[_PRIORS + i, N_PARAMETERS] += rows[_PRIORS + i, k] * deviation
        cost += rows[_PRIORS + i, N_PARAMETERS] ** 2 / 2
    return cost


@njit(cache=True, error_model="numpy")
def _edge_rows(
    outlines: Outlines,
    evidence: Evidence,
    detection: int,
    shape: int,
    parameters: NDArray,
    in_camera: NDArray,
    rows: NDArray,
) -> None:
    rotation, points = evidence.cam_from_world[detection], outlines.points[shape]
    cos, sin = np.cos(parameters[YAW]), np.sin(parameters[YAW])
    length, width = np.exp(parameters[SIZE]), np.exp(parameters[SIZE + 1])
    height = np.exp(parameters[SIZE + 2])
    # The slope shears the vehicle, which for a street is as good as tilting it.
    nose_rise = evidence.slope[detection, 0] * cos + evidence.slope[detection, 1] * sin
    left_rise = evidence.slope[detection, 1] * cos - evidence.slope[detection, 0] * sin
    for axis in range(3):
        rx, ry, rz = rotation[axis, 0], rotation[axis, 1], rotation[axis, 2]
        origin = rx * parameters[X] + ry * parameters[Y] + rz * parameters[Z]
        nose = length * (rx * cos + ry * sin + rz * nose_rise)
        left, up = width * (ry * cos - rx * sin + rz * left_rise), height * rz
        for k in range(len(points)):
            in_camera[k, axis] = (
                origin + nose * points[k, 0] + left * points[k, 1] + up * points[k, 2]
            )

    planes, beyond_sigma = evidence.edge_planes[detection], evidence.beyond_sigma[detection]
    for edge in range(4):
        gap, a, b, share, dx, dy, dz = touch(
            in_camera, outlines.segments[shape], planes, beyond_sigma, edge
        )
        sigma = evidence.short_sigma[detection, edge] if gap > 0 else beyond_sigma[edge]
        forward = length * (points[a, 0] + share * (points[b, 0] - points[a, 0]))
        leftward = width * (points[a, 1] + share * (points[b, 1] - points[a, 1]))
        upward = height * (points[a, 2] + share * (points[b, 2] - points[a, 2]))
        row = rows[_EDGES + edge]
        for axis in range(3):
            row[axis] = (
                dx * rotation[0, axis] + dy * rotation[1, axis] + dz * rotation[2, axis]
            ) / sigma
        along_nose = row[X] * cos + row[Y] * sin + row[Z] * nose_rise
        along_left = row[Y] * cos - row[X] * sin + row[Z] * left_rise
        row[YAW] = along_left * forward - along_nose * leftward
        row[SIZE], row[SIZE + 1] = along_nose * forward, along_left * leftward
        row[SIZE + 2] = row[Z] * upward
        row[N_PARAMETERS] = gap / sigma


@njit(cache=True, error_model="numpy")
def _ground_row(evidence: Evidence, detection: int, parameters: NDArray, row: NDArray) -> None:
    ranges_m, ground_m = evidence.ground_ranges_m[detection], evidence.ground_m[detection]
    east, north = evidence.bearing[detection, 0], evidence.bearing[detection, 1]
    spacing_m = ranges_m[1] - ranges_m[0]
    steps = (parameters[X] * east + parameters[Y] * north - ranges_m[0]) / spacing_m
    within = min(max(steps, 0.0), len(ranges_m) - 1.0) if steps == steps else 0.0
    before = min(int(within), len(ranges_m) - 2)
    rise_m = ground_m[before + 1] - ground_m[before]
    grade = rise_m / spacing_m if within == steps else 0.0
    sigma_m = evidence.ground_sigma_m[detection]
    row[X], row[Y], row[Z] = -grade * east / sigma_m, -grade * north / sigma_m, 1 / sigma_m
    row[N_PARAMETERS] = (parameters[Z] - ground_m[before] - (within - before) * rise_m) / sigma_m


@njit(cache=True)
def _normal_equations(rows: NDArray, normal: NDArray) -> None:
    normal.fill(0.0)
    for row in range(_N_RESIDUALS):
        for i in range(N_PARAMETERS):
            for j in range(N_PARAMETERS + 1):
                normal[i, j] += rows[row, i] * rows[row, j]


@njit(cache=True, error_model="numpy")
def _damped_step(normal: NDArray, damping: float, work: NDArray) -> None:
    """Leaves the step in the last column of `work`."""
    for i in range(N_PARAMETERS):
        for j in range(N_PARAMETERS + 1):
            work[i, j] = normal[i, j] * (1 + damping if i == j else 1)
    eliminate(work)
