"""One Gaussian model of a vehicle's sightings: how they err together, and how the vehicle moves.

Each function takes (P, K) rows of sightings in the order of time: P samples, each of one supposed
vehicle. A row may repeat, and counts once. A covariance is (P, 2K, 2K), over x and y of each row.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.observed import Observed

# Of a sighting's variance: what a misjudged size adds to all of a vehicle's sightings along their
# lines of sight, what similar views share, and what is its own.
SIZE_SHARE, VIEW_SHARE, OWN_SHARE = 0.3, 0.6, 0.15
# Views this far apart, in radians or in the logarithm of the distance, share 1/e of their part.
VIEW_REACH = 0.5

SPEED_SIGMA_M_PER_S = 10.0
SPEED_MEMORY_S = 60.0
# As shares of the distance: sideways all along, on each step, and for each radian turned.
DRIFT, WANDER, CORNERING = 0.1, 0.05, 0.3

ANYWHERE_M2 = 1e6  # the variance of where the vehicle is, before any sighting
_LONGEST_STEP_S = 600.0  # a longer one tells no less, and would cost precision
_UNIT = np.eye(2)


@dataclass(frozen=True, eq=False)
class Misfit:
    """Apart, so that the caller can give the squares a heavy tail."""

    squares: NDArray  # Mahalanobis
    log_scale: NDArray

    def __sub__(self, other: Misfit) -> Misfit:
        return Misfit(self.squares - other.squares, self.log_scale - other.log_scale)

    def log_density(self, n_free: NDArray | float, tail: float) -> NDArray:
        """Student's t with `tail` degrees of freedom, in `n_free` dimensions."""
        return -self.log_scale - (tail + n_free) / 2 * np.log1p(self.squares.clip(0) / tail)


def misfit(covariance: NDArray, deviations: NDArray) -> Misfit:
    """Of (P, 2K) deviations from a place that is not known."""
    size = deviations.shape[1]
    # The last row of this matrix's factor is the whitened deviations.
    bordered = np.empty((len(deviations), size + 1, size + 1))
    bordered[:, :size, :size] = covariance + ANYWHERE_M2 * shared(size // 2)
    bordered[:, size, :size], bordered[:, size, size] = deviations, 1e30
    factor = np.linalg.cholesky(bordered)
    log_scale = np.log(np.einsum("pii->pi", factor)[:, :size]).sum(axis=1)
    log_scale += (size / 2 - 1) * np.log(2 * np.pi) - np.log(ANYWHERE_M2)
    return Misfit((factor[:, size, :size] ** 2).sum(axis=1), log_scale)


def shared(count: int) -> NDArray:
    """The covariance of a shift that all the rows have in common."""
    return np.tile(_UNIT, (count, count))


def deviations(seen: Observed, rows: NDArray) -> NDArray:
    """(P, 2K) from each sample's first."""
    return (seen.xy[rows] - seen.xy[rows[:, :1]]).reshape(len(rows), -1)


def error_covariance(seen: Observed, rows: NDArray) -> NDArray:
    n_samples, count = rows.shape
    line, root = seen.sight_line[rows], seen.error_root[rows]
    products = line @ line.swapaxes(1, 2)
    squares = np.einsum("pkk->pk", products)
    apart = np.sqrt((squares[:, :, None] + squares[:, None] - 2 * products).clip(0))
    repeats = (rows[:, :, None] == rows[:, None]).sum(axis=2)
    shares = VIEW_SHARE * np.exp(-apart / VIEW_REACH) + _diagonal(OWN_SHARE * repeats)
    stacked = root.reshape(n_samples, 2 * count, 2)

    level = line[..., :2] / np.linalg.norm(line[..., :2], axis=2, keepdims=True).clip(1e-9)
    by_size = (root @ level[..., None]).reshape(n_samples, -1) * np.sqrt(SIZE_SHARE)
    camera, pose_m = seen.camera[rows], np.sqrt(seen.pose_variance[rows])
    by_pose = (camera[:, :, None] == camera[:, None]) * pose_m[:, :, None] * pose_m[:, None]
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


def _doubled(matrices: NDArray) -> NDArray:
    return matrices.repeat(2, axis=1).repeat(2, axis=2)


def _plus_round(covariance: NDArray, in_every_direction: NDArray) -> NDArray:
    covariance[:, ::2, ::2] += in_every_direction
    covariance[:, 1::2, 1::2] += in_every_direction
    return covariance


def _diagonal(values: NDArray) -> NDArray:
    return values[:, :, None] * np.eye(values.shape[1])
