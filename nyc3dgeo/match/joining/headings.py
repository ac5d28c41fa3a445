"""Where the nose points: by the motion where there is any, and else by a vote of the sightings."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.match.joining.estimation import Paths
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.place.uncertainty import NINE_IN_TEN

LEAST_M_PER_S = 1.5  # any slower, and it may be backing into a space

# The error of the axis from one clear view and from one that shows next to nothing.
_CLEAR_SIGMA, _VAGUE_SIGMA = np.radians([2.5, 9.0])
# The log-odds of front against rear from one clear view. More of the same view add little.
_CLEAR_VOTE = 5.0
_SETTLED = 0.9
_NEIGHBOURS = 5


def headings(
    seen: Observed, groups: Groups, paths: Paths, moves: NDArray, is_under_way: NDArray
) -> tuple[NDArray, NDArray]:
    """For each row, the yaw and its error nine times in ten: π if the front may be the rear."""
    # A vehicle that moves may turn, so only the sightings about that time have a say.
    near = groups.sample(groups.of_row, groups.places, _NEIGHBOURS, _NEIGHBOURS)
    weight = seen.clarity

    def pooled(values: NDArray) -> NDArray:
        whole = groups.mean(values, weight)[groups.of_row]
        return np.where(moves, np.average(values[near], axis=1, weights=weight[near]), whole)

    doubled = pooled(np.exp(2j * seen.yaw))
    axis, clarity = np.angle(doubled) / 2, pooled(weight)
    scatter = np.sqrt(-np.log(np.abs(doubled).clip(1e-9, 1)) / 2)
    sigma = np.hypot(np.interp(clarity, (0, 1), (_VAGUE_SIGMA, _CLEAR_SIGMA)), scatter / 2)
    vote = (pooled(np.exp(1j * seen.yaw)) * np.exp(-1j * axis)).real
    n_views = np.minimum(groups.sizes[groups.of_row], 4)
    is_settled = expit(_CLEAR_VOTE * np.abs(vote) * np.sqrt(clarity * n_views)) > _SETTLED

    velocity = paths.velocity @ (1, 1j)
    guide = _nearest_among(groups, is_under_way)
    is_guided = is_under_way[guide]
    vote = np.where(is_guided, np.cos(np.angle(velocity[guide]) - axis), vote)
    yaw = np.where(is_under_way, np.angle(velocity), axis + np.pi * (vote < 0))

    sideways = np.column_stack([-np.sin(yaw), np.cos(yaw)])
    variance = np.einsum("ni,nij,nj->n", sideways, paths.velocity_covariance, sideways).clip(0)
    by_motion = np.hypot(np.sqrt(variance) / np.abs(velocity).clip(1e-6), _CLEAR_SIGMA)
    error = NINE_IN_TEN * np.where(is_under_way, by_motion, sigma)
    return yaw, np.where(is_guided | is_settled, error, np.pi)


def _nearest_among(groups: Groups, is_chosen: NDArray) -> NDArray:
    """For each row, its group's last chosen row so far, or else the next, or else any other."""
    chosen, everyone = is_chosen[groups.rows], np.arange(len(groups.rows))
    group = groups.of_row[groups.rows]
    before = np.maximum.accumulate(np.where(chosen, everyone, groups.starts[group]))
    ends = (groups.starts + groups.sizes - 1)[group]
    after = np.minimum.accumulate(np.where(chosen, everyone, ends)[::-1])[::-1]
    nearest = np.empty_like(everyone)
    nearest[groups.rows] = groups.rows[np.where(chosen[before], before, after)]
    return nearest
