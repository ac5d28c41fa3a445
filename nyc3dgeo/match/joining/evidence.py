"""How much likelier two groups are as one vehicle than as two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from nyc3dgeo.match.joining import journeys, resemblance
from nyc3dgeo.match.joining.groups import Groups, in_batches
from nyc3dgeo.match.joining.model import log_densities, unit_vectors
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.rows import Rows

# Vehicles in a square metre of street. It takes about TURNOVER_S for one to go and a stranger to
# come instead, though a few are simply missed by one photo and found by another.
DENSITY, TURNOVER_S, OVERLOOKED = 1 / 400, 20.0, 0.005
# The chance that a vehicle starts or stops just where two groups meet.
SETS_OFF = 0.02
# A stop that has lasted t goes on for d more with the chance (1 + d / (t + USUAL_STOP_S))^-LEAVING.
USUAL_STOP_S, LEAVING = 60.0, 0.3
UNTIMED_S = 5.0  # photos with no time are taken to be this far apart
# The chance that another vehicle fills the very place that one has left.
REFILLED = 0.5
# The chance that a fixed camera misses a vehicle once; it misses it n times with 1/n of that.
MISSED = 0.3
# The embedding sees the background too, so alone it says this much at most across a break.
MOST_ACROSS_A_BREAK = 2.0
HEADING_SIGMA, TURN_PER_S = np.radians(20.0), np.radians(12.0)
FLIPPED, ASKEW = 0.08, 0.1

_LONGEST_GUESS_S = 10.0  # between cameras, a speed and a heading tell nothing beyond this
_SPAN = 16
_SAMPLE_SIZES = (1, 2, 5)
_GATE_SIGMAS = 5.0
_BATCH = 400


@dataclass(frozen=True, eq=False)
class Evidence(Rows):
    """A row for each pair. All but the first are logarithms of odds."""

    meeting: NDArray  # (P, 2) the sightings of each that are nearest in time
    stayed: NDArray  # one vehicle that stood, against a stranger anywhere
    replaced: NDArray  # another in its place, against a stranger anywhere
    drove: NDArray
    travelled: NDArray  # unseen, between cameras
    resemblance: NDArray

    @property
    def is_journey(self) -> NDArray:
        return self.travelled > np.maximum(self.stayed, self.drove)

    def log_odds(self, verdict: NDArray) -> NDArray:
        """`verdict` is the matcher's log-ratio, or NaN where it was not asked."""
        is_judged = ~np.isnan(verdict)
        # The two look at the same pixels, so they are not independent.
        near = np.where(is_judged, verdict + self.resemblance / 2, self.resemblance)
        far = np.where(is_judged, verdict, np.minimum(self.resemblance, MOST_ACROSS_A_BREAK))
        near = np.where(self.is_journey, far, near)
        same = np.logaddexp(np.logaddexp(self.stayed, self.drove) + near, self.travelled + far)
        return same - np.logaddexp(0, self.replaced + near - far)


def weigh(seen: Observed, groups: Groups, pairs: NDArray) -> Evidence:
    """Only a few sightings near where the two meet are looked at, so each pair costs the same."""
    middle = (groups.first[pairs].max(axis=1) + groups.last[pairs].min(axis=1)) // 2
    places = groups.place_of(pairs, middle[:, None])
    meeting = groups.rows[groups.starts[pairs] + np.minimum(places, groups.sizes[pairs] - 1)]
    meeting.sort(axis=1)
    odds = np.full((5, len(pairs)), -np.inf)
    odds[-1] = 0
    is_open = _within_reach(seen, meeting)
    needed = np.minimum(groups.sizes[pairs].max(axis=1), _SAMPLE_SIZES[-1])
    for kind, count in enumerate(_SAMPLE_SIZES):
        of_kind = np.flatnonzero(is_open & (np.searchsorted(_SAMPLE_SIZES, needed) == kind))
        for batch in in_batches(of_kind, _BATCH):
            samples = [
                groups.sample(pairs[batch, side], places[batch, side], _SPAN, count)
                for side in (0, 1)
            ]
            odds[:, batch] = _weigh_samples(seen, groups, pairs[batch], meeting[batch], *samples)
    return Evidence(meeting, *odds)


def unseen_s(seen: Observed, groups: Groups, pairs: NDArray) -> NDArray:
    """From the end of one to the start of the other; 0 if they overlap."""
    starts_s, ends_s = seen.time_s[groups.first[pairs.T]], seen.time_s[groups.last[pairs.T]]
    return np.nan_to_num(np.maximum(*starts_s) - np.minimum(*ends_s), nan=UNTIMED_S).clip(0)


def _within_reach(seen: Observed, meeting: NDArray) -> NDArray:
    earlier, later = meeting.T
    gap_s = np.nan_to_num(seen.time_s[later] - seen.time_s[earlier])
    doubt_m = _GATE_SIGMAS * np.hypot(seen.sigma_m[earlier], seen.sigma_m[later])
    distance_m = np.linalg.norm(seen.xy[later] - seen.xy[earlier], axis=1)
    return distance_m < doubt_m + journeys.FASTEST_M_PER_S * gap_s


def _weigh_samples(
    seen: Observed, groups: Groups, pairs: NDArray, meeting: NDArray, one: NDArray, other: NDArray
) -> tuple[NDArray, ...]:
    is_timed = seen.is_timed[groups.last[pairs]].all(axis=1)
    gap_s = np.where(is_timed, seen.time_s[meeting[:, 1]] - seen.time_s[meeting[:, 0]], 0)
    break_s = unseen_s(seen, groups, pairs)
    turnover = break_s / (break_s + TURNOVER_S)
    strangers = DENSITY * (OVERLOOKED + turnover)

    # Each is the logarithm of a density: of one group, given the other, over that of a stranger.
    still, moving = log_densities(seen, np.sort(np.hstack([one, other]), axis=1)) - np.log(
        strangers
    )
    both_stand, both_move = 2.0, 2.0  # over the even odds that each has by itself
    for rows in (one, other):
        own_still, own_moving = log_densities(seen, rows)
        still, moving = still - own_still, moving - own_moving
        both_stand = both_stand * (expit(own_still - own_moving) + 1e-100)
        # One that stood may set off just where it ends.
        both_move = both_move * (expit(own_moving - own_still) + 1e-100 + SETS_OFF * (break_s > 0))

    nose, other_nose = (_heading(seen, rows) for rows in (one, other))
    still += _log_heading_ratio(nose, other_nose, 0)
    stood_s = np.nan_to_num(seen.time_s[groups.last[pairs]] - seen.time_s[groups.first[pairs]]).max(
        axis=1
    )
    stays = (1 + break_s / (stood_s + USUAL_STOP_S)) ** -LEAVING
    # Where it is not sure that both stand, they may be two that pass the same spot of a lane.
    makes_way = both_stand * (1 - stays + (1 - both_stand / 2) * turnover**2)
    missed = np.where(is_timed, _log_chance_of_missing(seen, groups, pairs), 0)
    moving += _log_nose_first(seen, meeting)
    moving += _log_heading_ratio(nose, other_nose, gap_s + _spread_s(seen, one, other))
    travelled = np.log(both_move / strangers) + journeys.log_density(
        seen, *meeting.T, nose, other_nose
    )
    is_followed = is_timed & (np.isinf(travelled) | (break_s < _LONGEST_GUESS_S))
    return (
        still + np.log(both_stand * stays) + missed,
        still + np.log(REFILLED * makes_way + 1e-100),
        np.where(is_followed, moving + np.log(both_move) + missed, -np.inf),
        np.where(is_timed & (break_s > 0), travelled, -np.inf),
        resemblance.log_ratios(seen, one, other),
    )


def _log_chance_of_missing(seen: Observed, groups: Groups, pairs: NDArray) -> NDArray:
    """A fixed camera that has looked in between would have seen it, unless it was hidden."""
    left, came = groups.last[pairs].min(axis=1), groups.first[pairs].max(axis=1)
    n_misses = (seen.frame[came] - seen.frame[left] - 1) * (seen.camera[left] == seen.camera[came])
    return np.where(n_misses > 0, np.log(MISSED / n_misses.clip(1)), 0)


def _heading(seen: Observed, rows: NDArray) -> NDArray:
    """A complex number, which is shorter where the sightings disagree."""
    return np.average(np.exp(1j * seen.yaw[rows]), axis=1, weights=np.sqrt(seen.clarity[rows]))


def _spread_s(seen: Observed, one: NDArray, other: NDArray) -> NDArray:
    return np.nan_to_num(np.ptp(seen.time_s[one], axis=1) + np.ptp(seen.time_s[other], axis=1)) / 2


def _log_heading_ratio(nose: NDArray, other_nose: NDArray, turning_s: NDArray | float) -> NDArray:
    """Against neighbours, of which half point the same way and a quarter the opposite."""
    sigma = np.hypot(HEADING_SIGMA, TURN_PER_S * turning_s)
    turned = np.abs(np.angle(nose * other_nose.conj()))
    alike, reversed_ = (np.exp(-((angle / sigma) ** 2) / 2) for angle in (turned, np.pi - turned))
    ratio = 2 * ((1 - FLIPPED - ASKEW) * alike + FLIPPED * reversed_) * HEADING_SIGMA / sigma
    ratio += 2 * ASKEW * (1 - reversed_)
    return np.abs(nose * other_nose) * np.log(ratio + 0.3 * (1 - HEADING_SIGMA / sigma))


def _log_nose_first(seen: Observed, meeting: NDArray) -> NDArray:
    """The model of motion is the same both ways, but vehicles seldom reverse."""
    way = seen.xy[meeting[:, 1]] - seen.xy[meeting[:, 0]]
    ahead_m = np.sum(way * unit_vectors(seen.yaw[meeting]).mean(axis=1), axis=1)
    forward = ndtr(ahead_m / np.linalg.norm(seen.sigma_m[meeting], axis=1))
    return np.log(2 * (FLIPPED + (1 - 2 * FLIPPED) * forward))
