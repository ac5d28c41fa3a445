"""How much likelier two groups are as one vehicle than as two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.match.joining import habits, journeys, resemblance
from nyc3dgeo.match.joining.groups import Groups, in_batches
from nyc3dgeo.match.joining.model import log_densities
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.rows import Rows

# Vehicles in a square metre of street. It takes about TURNOVER_S for one to go and a stranger to
# come instead, though a few are simply missed by one photo and found by another.
DENSITY, TURNOVER_S, OVERLOOKED = 1 / 400, 20.0, 0.005
# The chance that a vehicle starts or stops just where two groups meet.
SETS_OFF = 0.02
UNTIMED_S = 5.0  # photos with no time are taken to be this far apart
# The chance that another vehicle fills the very place that one has left.
REFILLED = 0.5
# The embedding sees the background too, so alone it says this much at most across a break.
MOST_ACROSS_A_BREAK = 2.0
LIKENESS_LASTS_S = 3600.0  # after some hours it can tell vehicles apart, but vouch for none

_LONGEST_GUESS_S = 10.0  # between cameras, a speed and a heading tell nothing beyond this
_NEVER = 1e-100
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
    is_open = _within_reach(seen, meeting) & ~habits.leaps_back(seen, groups, pairs)
    # With no times there is no meeting, and the whole of each must agree.
    span = np.where(seen.is_timed[groups.last[pairs]].all(axis=1), _SPAN, len(seen))
    needed = np.minimum(groups.sizes[pairs].max(axis=1), _SAMPLE_SIZES[-1])
    for kind, count in enumerate(_SAMPLE_SIZES):
        of_kind = np.flatnonzero(is_open & (np.searchsorted(_SAMPLE_SIZES, needed) == kind))
        for batch in in_batches(of_kind, _BATCH):
            samples = [
                groups.sample(pairs[batch, side], places[batch, side], span[batch], count)
                for side in (0, 1)
            ]
            odds[:, batch] = _weigh_samples(seen, groups, pairs[batch], meeting[batch], *samples)
    return Evidence(meeting, *odds)


def unseen_s(seen: Observed, groups: Groups, pairs: NDArray) -> NDArray:
    """From the end of one to the start of the other, or to the nearest edge of a gap in it."""
    n_timed = groups.place_of(pairs, np.array(np.count_nonzero(seen.is_timed)))

    def row_at(places: NDArray) -> NDArray:
        return groups.rows[groups.starts[pairs] + np.minimum(places, n_timed - 1).clip(0)]

    start, end = groups.first[pairs].max(axis=1), row_at(n_timed).min(axis=1)
    places = groups.place_of(pairs, ((start + end) // 2)[:, None])
    around_s = np.stack([seen.time_s[row_at(places - back)] for back in (0, 1)])
    nearest_s = np.abs(around_s[:, None, :, 0] - around_s[None, :, :, 1]).min(axis=(0, 1))
    between_s = seen.time_s[start] - seen.time_s[end]
    within_s = np.where(nearest_s > _LONGEST_GUESS_S, nearest_s, 0)
    return np.where(np.isnan(between_s), UNTIMED_S, np.where(between_s > 0, between_s, within_s))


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
    break_s = unseen_s(seen, groups, pairs)
    turnover = break_s / (break_s + TURNOVER_S)
    log_strangers = np.log(DENSITY * (OVERLOOKED + turnover))

    # Each becomes the logarithm of one group's density, given the other, over a stranger's.
    still, moving = log_densities(seen, np.sort(np.hstack([one, other]), axis=1)) - log_strangers
    both_stand = both_move = np.full(len(pairs), 2.0)  # over the even odds that each starts from
    for rows in (one, other):
        own_still, own_moving = log_densities(seen, rows)
        still, moving = still - own_still, moving - own_moving
        both_stand = both_stand * (expit(own_still - own_moving) + _NEVER)
        both_move = both_move * (expit(own_moving - own_still) + _NEVER + SETS_OFF * (break_s > 0))

    noses = habits.mean_nose(seen, one), habits.mean_nose(seen, other)
    apart_s = np.abs(seen.time_s[one].mean(axis=1) - seen.time_s[other].mean(axis=1))
    still += np.log(both_stand) + habits.log_heading_ratio(*noses, 0)
    moving += np.log(both_move) + habits.log_heading_ratio(*noses, np.nan_to_num(apart_s))
    moving += habits.log_nose_first(seen, meeting)
    travelled = np.log(both_move) + journeys.log_density(seen, *meeting.T, *noses) - log_strangers
    is_followed = is_timed & (np.isinf(travelled) | (break_s < _LONGEST_GUESS_S))

    stays = habits.chance_of_staying(seen, groups, pairs, break_s)
    # Where it is not sure that both stand, they may be two that pass the same spot of a lane.
    makes_way = 1 - stays + (1 - both_stand / 2) * turnover**2
    missed = np.where(is_timed, habits.log_chance_of_missing(seen, groups, pairs), 0)
    most_alike = resemblance.MOST * np.exp(-break_s / LIKENESS_LASTS_S)
    return (
        still + np.log(stays) + missed,
        still + np.log(REFILLED * makes_way + _NEVER),
        np.where(is_followed, moving + missed, -np.inf),
        np.where(is_timed & (break_s > 0), travelled, -np.inf),
        np.minimum(resemblance.log_ratios(seen, one, other), most_alike),
    )
