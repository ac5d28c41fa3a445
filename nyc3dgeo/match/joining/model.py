"""One Gaussian model of a vehicle's sightings: how they err together, and how the vehicle moves.

Each function takes (P, K) rows of sightings in the order of time: P samples, each of one supposed
vehicle. A row may repeat, and counts once. A covariance is (P, 2K, 2K), over x and y of each row.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from nyc3dgeo.match.joining.observed import Observed

# Of a sighting's variance: what a misjudged size adds to all of a vehicle's sightings along their
# lines of sight, what similar views share, and what is its own.
SIZE_SHARE, VIEW_SHARE, OWN_SHARE = 0.2, 0.7, 0.15
# Views this far apart, in radians or in the logarithm of the distance, share 1/e of their part.
VIEW_REACH = 0.25
# Poses drift: cameras this far apart share 1/e of their error, but for a part that is their own.
POSE_REACH_M, OWN_POSE_SHARE = 20.0, 0.1

TAIL = 4.0  # Student's degrees of freedom: some vehicles are placed far worse than others

SPEED_SIGMA_M_PER_S = 10.0
SPEED_MEMORY_S = 60.0
# As shares of the distance: sideways all along, on each step, and for each radian turned.
DRIFT, WANDER, CORNERING = 0.1, 0.05, 0.3

_ANYWHERE_M2 = 1e6  # the variance of where the vehicle is, before any sighting
_LONGEST_STEP_S = 600.0  # a longer one tells no less, and would cost precision
_UNIT = np.eye(2)


def log_densities(seen: Observed, rows: NDArray) -> NDArray:
    """(2, P) of how the rows lie among themselves: if the vehicle stands, and if it moves."""
    if rows.shape[1] == 1:
        return np.zeros((2, len(rows)))
    errors, apart = error_covariance(seen, rows), deviations(seen, rows)
    count, n_distinct = rows.shape[1], 1 + np.count_nonzero(np.diff(rows), axis=1)
    anywhere = _ANYWHERE_M2 * np.tile(_UNIT, (count, count))
    return np.array(
        [
            _log_student(covariance + anywhere, apart, 2 * n_distinct - 2) + np.log(_ANYWHERE_M2)
            for covariance in (errors, errors + Motion(seen, rows).positions())
        ]
    )


def _log_student(covariance: NDArray, apart: NDArray, n_free: NDArray) -> NDArray:
    size = apart.shape[1]
    # The last row of this matrix's factor is the whitened deviations.
    bordered = np.empty((len(apart), size + 1, size + 1))
    bordered[:, :size, :size], bordered[:, size, :size] = covariance, apart
    bordered[:, size, size] = 1e30
    factor = np.linalg.cholesky(bordered)
    squares, half = (factor[:, size, :size] ** 2).sum(axis=1), (TAIL + n_free) / 2
    log_volume = np.log(np.einsum("pii->pi", factor)[:, :size]).sum(axis=1)
    normaliser = gammaln(half) - gammaln(TAIL / 2) - n_free / 2 * np.log(np.pi * TAIL)
    return normaliser - log_volume - half * np.log1p(squares / TAIL)


def deviations(seen: Observed, rows: NDArray) -> NDArray:
    """(P, 2K) from each sample's first."""
    return (seen.xy[rows] - seen.xy[rows[:, :1]]).reshape(len(rows), -1)


def error_covariance(seen: Observed, rows: NDArray) -> NDArray:
    n_samples, count = rows.shape
    line, root = seen.sight_line[rows], seen.error_root[rows]
    repeats = (rows[:, :, None] == rows[:, None]).sum(axis=2)
    shares = VIEW_SHARE * np.exp(-_distances(line) / VIEW_REACH) + _diagonal(OWN_SHARE * repeats)
    stacked = root.reshape(n_samples, 2 * count, 2)

    level = line[..., :2] / np.linalg.norm(line[..., :2], axis=2, keepdims=True).clip(1e-9)
    by_size = (root @ level[..., None]).reshape(n_samples, -1) * np.sqrt(SIZE_SHARE)
    camera, pose_m = seen.camera[rows], np.sqrt(seen.pose_variance[rows])
    eyes = seen.eye[rows] - seen.eye[rows[:, :1]]
    by_pose = (1 - OWN_POSE_SHARE) * np.exp(-_distances(eyes) / POSE_REACH_M)
    by_pose += OWN_POSE_SHARE * (camera[:, :, None] == camera[:, None])
    by_pose *= pose_m[:, :, None] * pose_m[:, None]
    covariance = _doubled(shares) * (stacked @ stacked.swapaxes(1, 2))
    covariance += by_size[:, :, None] * by_size[:, None]
    return _plus_round(covariance, by_pose)


class Motion:
    """The speed wanders about zero, and the vehicle goes along its own axis, nose or tail first."""

    def __init__(self, seen: Observed, rows: NDArray) -> None:
        time_s = np.nan_to_num(seen.time_s[rows])
        steps_s = np.diff(time_s, prepend=time_s[:, :1]).clip(0, _LONGEST_STEP_S)
        memories = np.cumsum(steps_s, axis=1) / SPEED_MEMORY_S
        self._lags = memories[:, None] - memories[:, :, None]
        self._axes = np.unwrap(seen.yaw[rows], period=np.pi)
        self._step_axes = (self._axes[:, 1:] + self._axes[:, :-1]) / 2

    def positions(self) -> NDArray:
        """The covariance of where the vehicle is, from where it first was."""
        lags = np.abs(self._lags)
        spread = (SPEED_SIGMA_M_PER_S * SPEED_MEMORY_S) ** 2 * (lags + np.expm1(-lags))
        lengths = -np.diff(np.diff(spread, axis=1), axis=2)
        sideways = WANDER**2 + (CORNERING * np.diff(self._axes)) ** 2
        steps = _along(lengths, self._step_axes, self._step_axes)
        steps = _plus_round(steps, _diagonal(np.einsum("pkk->pk", lengths) * sideways))
        sums = self._sums()
        return sums @ steps @ sums.T

    def velocities(self) -> tuple[NDArray, NDArray]:
        """Their covariance with the positions, and each one's own (P, K, 2, 2)."""
        reach_m = -np.sign(self._lags) * np.expm1(-np.abs(self._lags)) * SPEED_MEMORY_S
        with_steps = _along(np.diff(reach_m, axis=2), self._axes, self._step_axes)
        ahead = unit_vectors(self._axes)
        own = ahead[..., None] * ahead[..., None, :] + DRIFT**2 * _UNIT
        variance = SPEED_SIGMA_M_PER_S**2
        return variance * with_steps @ self._sums().T, variance * own

    def _sums(self) -> NDArray:
        count = self._axes.shape[1]
        return np.kron(np.tri(count, count - 1, -1), _UNIT)


def unit_vectors(yaw: NDArray) -> NDArray:
    return np.stack([np.cos(yaw), np.sin(yaw)], axis=-1)


def _along(covariance: NDArray, row_axes: NDArray, column_axes: NDArray) -> NDArray:
    """Lays a covariance of distances along these directions."""
    left, right = (unit_vectors(axes).reshape(len(axes), -1) for axes in (row_axes, column_axes))
    aligned = _doubled(covariance) * left[:, :, None] * right[:, None]
    return _plus_round(aligned, DRIFT**2 * covariance)


def _distances(points: NDArray) -> NDArray:
    products = points @ points.swapaxes(1, 2)
    squares = np.einsum("pkk->pk", products)
    return np.sqrt((squares[:, :, None] + squares[:, None] - 2 * products).clip(0))


def _doubled(matrices: NDArray) -> NDArray:
    return matrices.repeat(2, axis=1).repeat(2, axis=2)


def _plus_round(covariance: NDArray, in_every_direction: NDArray) -> NDArray:
    covariance[:, ::2, ::2] += in_every_direction
    covariance[:, 1::2, 1::2] += in_every_direction
    return covariance


def _diagonal(values: NDArray) -> NDArray:
    return values[:, :, None] * np.eye(values.shape[1])
