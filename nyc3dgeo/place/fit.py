"""The default method: position, heading and size fitted together to the shapes' outlines.

Each likely shape is fitted at each peak of the viewpoint, and weighed by how well it explains the
box and the ground (Laplace's approximation). Traffic direction then enters as a prior.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from nyc3dgeo.place import edges
from nyc3dgeo.place.batch import Batch, Lanes, Placements
from nyc3dgeo.place.candidates import Explanations, explanations, wrapped
from nyc3dgeo.place.ground import Ground
from nyc3dgeo.place.hulls import outlines
from nyc3dgeo.place.solver import SIZE, YAW, Evidence, solve
from nyc3dgeo.place.uncertainty import error_radius_m

# How vehicles head where a direction is mapped: with their lane, against it, or neither.
LANE_SIGMA = np.radians(5.0)
AGAINST_LANE = 0.1
ACROSS_LANES = 0.25
OTHER_SIDE = 0.4


@dataclass(frozen=True, eq=False)
class Fit:
    """Each candidate's solution, a row for each of `options.candidates`."""

    batch: Batch
    options: Explanations
    parameters: NDArray
    covariance: NDArray
    log_weight: NDArray
    cost: NDArray

    def placements(self) -> Placements:
        batch, everyone = self.batch, np.arange(len(self.batch))
        shape, mean, covariance = self.summary
        offset, yaw = mean[:, :YAW], mean[:, YAW]
        in_plan = covariance[:, :2, :2]
        error_m = error_radius_m(batch, everyone, offset, in_plan)
        size_m = np.exp(mean[:, SIZE:])
        return Placements(everyone, shape, batch.eyes + offset, yaw, yaw, size_m, error_m, in_plan)

    @cached_property
    def summary(self) -> tuple[NDArray, NDArray, NDArray]:
        """For each detection: the best shape, the parameters, and the covariance of the position.

        The parameters are the weighted mean over the shapes at the likeliest viewpoint.
        """
        everyone = np.arange(len(self.batch))
        log_weight = self._gridded(self.log_weight, -np.inf)
        parameters = self._gridded(self.parameters, 0.0)
        mode = logsumexp(log_weight, axis=2).argmax(axis=1)
        weight = softmax(log_weight[everyone, mode], axis=1)
        mean = np.einsum("ns,nsp->np", weight, parameters[everyone, mode])

        # The other viewpoints and shapes widen the error.
        apart = parameters[..., :YAW] - mean[:, None, None, :YAW]
        spread = self._gridded(self.covariance[:, :YAW, :YAW], 0.0)
        spread += apart[..., :, None] * apart[..., None, :]
        covariance = np.einsum("nms,nmsij->nij", softmax(log_weight, axis=(1, 2)), spread)
        return self.options.shape[everyone, mode, weight.argmax(axis=1)], mean, covariance

    def misfit(self) -> NDArray:
        """For each detection, the cost of its best explanation."""
        return self._gridded(self.cost, np.inf).min(axis=(1, 2))

    def with_lanes(self, lanes: Lanes) -> Fit:
        """Multiply in the prior on heading, which is a mixture and so can be overruled."""
        yaws, shares = _lane_mixture(lanes, len(self.batch))
        detection = self.options.candidates.detection
        variance = (self.covariance[:, YAW, YAW] + LANE_SIGMA**2)[:, None]
        turn = wrapped(yaws[detection] - self.parameters[:, YAW, None])
        density = (
            shares[detection] * np.exp(-(turn**2) / variance / 2) / np.sqrt(2 * np.pi * variance)
        )
        total = density.sum(axis=1) + ACROSS_LANES / (2 * np.pi)
        # A Kalman update toward each lane, by the probability that the vehicle is in it.
        pull = (density * turn / variance).sum(axis=1) / total
        parameters = self.parameters + self.covariance[:, :, YAW] * pull[:, None]
        return replace(self, parameters=parameters, log_weight=self.log_weight + np.log(total))

    def _gridded(self, values: NDArray, empty: float) -> NDArray:
        grid = np.full(self.options.tried.shape + values.shape[1:], empty)
        grid[self.options.tried] = values
        return grid


def fit(batch: Batch, ground: Ground, hidden_edges: NDArray | float = 0.0) -> Fit:
    options = explanations(batch)
    evidence = Evidence(
        batch.rotations,
        edges.edge_planes(batch),
        *edges.edge_sigmas(batch, hidden_edges),
        ground.bearing,
        ground.ranges_m,
        ground.heights_m,
        ground.sigma_m,
        ground.slope,
    )
    candidates = options.candidates
    contiguous = Evidence(*map(np.ascontiguousarray, evidence))  # one layout, one compilation
    solved = solve(outlines(), contiguous, candidates, candidates.prior_mean)
    log_weight = (
        options.log_prior[options.tried]
        + np.linalg.slogdet(candidates.prior_whitener[:, YAW:, YAW:])[1]
        - np.linalg.slogdet(solved.information)[1] / 2
        - solved.cost
        # A flat prior on position would favour a larger shape farther off, by its volume.
        - 3 * np.log(np.linalg.norm(solved.parameters[:, :YAW], axis=1))
    )
    covariance = np.linalg.inv(solved.information)
    return Fit(batch, options, solved.parameters, covariance, log_weight, solved.cost)


def _lane_mixture(lanes: Lanes, n_detections: int) -> tuple[NDArray, NDArray]:
    """(N, L) yaws and their shares of the prior; a row of zeros where nothing is mapped."""
    order = np.argsort(lanes.detection, kind="stable")
    detection = lanes.detection[order]
    slot = np.arange(len(detection)) - np.searchsorted(detection, detection)
    yaws, shares = np.zeros((2, n_detections, slot.max(initial=0) + 1))
    yaws[detection, slot] = lanes.yaw[order]
    shares[detection, slot] = np.where(lanes.keeps_side[order], 1.0, OTHER_SIDE)
    yaws, shares = np.hstack([yaws, yaws + np.pi]), np.hstack([shares, shares * AGAINST_LANE])
    return yaws, shares * (1 - ACROSS_LANES) / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
