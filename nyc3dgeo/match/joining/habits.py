"""What vehicles usually do: how long they stand, and which way they point."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.model import unit_vectors
from nyc3dgeo.match.joining.observed import Observed

# A stop that has lasted t goes on for d more with the chance (1 + d / (t + USUAL_STOP_S))^-LEAVING.
USUAL_STOP_S, LEAVING = 60.0, 0.3
_PARKED_S = 600.0  # having stood for longer promises no more
# The chance that a fixed camera misses a vehicle once; it misses it n times with 1/n of that.
MISSED = 0.3
HEADING_SIGMA, TURN_PER_S = np.radians(20.0), np.radians(12.0)
# The shares of headings that are back to front, and that are simply wrong.
FLIPPED, ASKEW = 0.08, 0.1

_LEAP_M, _ROUND_THE_BLOCK_S = 12.0, 60.0
_N_STEPS, _UNDER_WAY_M = 4, 5.0


def chance_of_staying(seen: Observed, groups: Groups, pairs: NDArray, break_s: NDArray) -> NDArray:
    stood_s = np.nan_to_num(seen.time_s[groups.last[pairs]] - seen.time_s[groups.first[pairs]])
    return (1 + break_s / (stood_s.max(axis=1).clip(max=_PARKED_S) + USUAL_STOP_S)) ** -LEAVING


def log_chance_of_missing(seen: Observed, groups: Groups, pairs: NDArray) -> NDArray:
    """A fixed camera that has looked in between would have seen it, unless it was hidden."""
    left, came = groups.last[pairs].min(axis=1), groups.first[pairs].max(axis=1)
    n_misses = (seen.frame[came] - seen.frame[left] - 1) * (seen.camera[left] == seen.camera[came])
    return np.where(n_misses > 0, np.log(MISSED / n_misses.clip(1)), 0)


def leaps_back(seen: Observed, groups: Groups, pairs: NDArray) -> NDArray:
    """Whether one vehicle would have to turn up well behind where a fixed camera saw it drive.

    That is a look-alike further down the line. Each end of each group is held against the other.
    """

    def row_at(group: NDArray, place: NDArray) -> NDArray:
        return groups.rows[groups.starts[group] + place.clip(0, groups.sizes[group] - 1)]

    own, other = pairs.T, pairs.T[::-1]
    before = groups.place_of(other, groups.first[own]) - 1
    after = groups.place_of(other, groups.last[own])
    leaving, left_at = np.vstack([other, own]), np.vstack([before, groups.sizes[own] - 1])
    coming, came_at = np.vstack([own, other]), np.vstack([0 * after, after])
    left, came = row_at(leaving, left_at), row_at(coming, came_at)
    leap = seen.xy[came] - seen.xy[left]
    leap_m, elapsed_s = np.linalg.norm(leap, axis=-1), seen.time_s[came] - seen.time_s[left]
    is_leap = leap_m > _LEAP_M + 2 * (seen.sigma_m[left] + seen.sigma_m[came])
    is_leap &= (elapsed_s > 0) & (elapsed_s < _ROUND_THE_BLOCK_S)
    is_leap &= seen.camera[left] == seen.camera[came]
    way = seen.xy[left] - seen.xy[row_at(leaving, left_at - _N_STEPS)]
    return (is_leap & (np.sum(way * leap, axis=-1) < -_UNDER_WAY_M * leap_m)).any(axis=0)


def mean_nose(seen: Observed, rows: NDArray) -> NDArray:
    """A complex number, which is shorter where the sightings disagree."""
    return np.average(np.exp(1j * seen.yaw[rows]), axis=1, weights=np.sqrt(seen.clarity[rows]))


def log_heading_ratio(nose: NDArray, other_nose: NDArray, turning_s: NDArray | float) -> NDArray:
    """Against neighbours, of which half point the same way and a quarter the opposite."""
    sigma = np.hypot(HEADING_SIGMA, TURN_PER_S * turning_s)
    turned = np.abs(np.angle(nose * other_nose.conj()))
    alike, reversed_ = (np.exp(-((angle / sigma) ** 2) / 2) for angle in (turned, np.pi - turned))
    ratio = 2 * ((1 - FLIPPED - ASKEW) * alike + FLIPPED * reversed_) * HEADING_SIGMA / sigma
    ratio += 2 * ASKEW * (1 - reversed_)
    return np.abs(nose * other_nose) * np.log(ratio + 0.3 * (1 - HEADING_SIGMA / sigma))


def log_nose_first(seen: Observed, meeting: NDArray) -> NDArray:
    """The model of motion is the same both ways, but vehicles seldom reverse."""
    way = seen.xy[meeting[:, 1]] - seen.xy[meeting[:, 0]]
    ahead_m = np.sum(way * unit_vectors(seen.yaw[meeting]).mean(axis=1), axis=1)
    forward = ndtr(ahead_m / np.linalg.norm(seen.sigma_m[meeting], axis=1))
    return np.log(2 * (FLIPPED + (1 - 2 * FLIPPED) * forward))
