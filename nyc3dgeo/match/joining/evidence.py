"""How much likelier two groups are as one vehicle than as two."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from nyc3dgeo.match.joining import journeys, resemblance
from nyc3dgeo.match.joining.groups import Groups, in_batches
from nyc3dgeo.match.joining.model import (
    Misfit,
    Motion,
    deviations,
    error_covariance,
    misfit,
    unit_vectors,
)
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.rows import Rows

# The density of vehicles that have not been seen before, in each square metre of street.
STRANGERS = 1 / 400
TAIL = 6.0  # degrees of freedom
# The chance that a vehicle starts or stops just where two groups meet.
STATE_DOUBT = 0.02
# A stop that has lasted t goes on for d more with the chance (1 + d / (t + USUAL_STOP_S))^-LEAVING.
USUAL_STOP_S, LEAVING = 60.0, 0.3
# The chance that another vehicle fills the very place that one has left.
REFILLED = 0.5
# The embedding sees the background too, so alone it says this much at most across a break.
MOST_ACROSS_A_BREAK = 2.0
HEADING_SIGMA, TURN_PER_S = np.radians(20.0), np.radians(12.0)
FLIPPED, ASKEW = 0.08, 0.1

_SPAN = 16
_SAMPLE_SIZES = (1, 2, 5)
_GATE_SIGMAS = 5.0
_BATCH = 2000


@dataclass(frozen=True, eq=False)
class Evidence(Rows):
    """A row for each pair. All but the first are logarithms of odds."""

    meeting: NDArray  # (P, 2) the sightings of each that are nearest in time
    stayed: NDArray  # one vehicle that stood, against a stranger anywhere
    replaced: NDArray  # another in its place, against a stranger anywhere
    drove: NDArray
    travelled: NDArray  # unseen, between cameras
    resemblance: NDArray

    def log_odds(self, verdict: NDArray) -> NDArray:
        """`verdict` is the matcher's log-ratio, or NaN where it was not asked."""
        is_judged = ~np.isnan(verdict)
        # The two look at the same pixels, so they are not independent.
        near = np.where(is_judged, verdict + self.resemblance / 2, self.resemblance)
        far = np.where(is_judged, verdict, np.minimum(self.resemblance, MOST_ACROSS_A_BREAK))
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
    ends_s, starts_s = seen.time_s[groups.last[pairs]], seen.time_s[groups.first[pairs]]
    gap_s = np.where(is_timed, seen.time_s[meeting[:, 1]] - seen.time_s[meeting[:, 0]], 0)

    still, moving = misfits(seen, np.sort(np.hstack([one, other]), axis=1))
    log_still = log_moving = np.full(len(pairs), np.log(2 / STRANGERS))
    for rows in (one, other):
        own_still, own_moving = misfits(seen, rows)
        still, moving = still - own_still, moving - own_moving
        stillness = expit(log_odds_of_stillness(own_still, own_moving, rows))
        log_still = log_still + np.log(STATE_DOUBT * is_timed + stillness + 1e-12)
        log_moving = log_moving + np.log(STATE_DOUBT + 1 - stillness)

    nose, other_nose = (_heading(seen, rows) for rows in (one, other))
    in_place = log_still + still.log_density(2, TAIL) + _log_heading_ratio(nose, other_nose, 0)
    stays = _chance_of_staying(seen, groups, pairs, is_timed, starts_s, ends_s)
    drove = log_moving + moving.log_density(3, TAIL) + _log_nose_first(seen, meeting)
    drove += _log_heading_ratio(nose, other_nose, gap_s + _spread_s(seen, one, other))
    travelled = log_moving + journeys.log_density(seen, *meeting.T)
    is_after = starts_s.max(axis=1) > ends_s.min(axis=1)
    return (
        in_place + np.log(stays),
        in_place + np.log(REFILLED * (1 - stays) + 1e-12),
        np.where(is_timed, drove, -np.inf),
        np.where(is_after, travelled, -np.inf),
        resemblance.log_ratios(seen, one, other),
    )


def misfits(seen: Observed, rows: NDArray) -> tuple[Misfit, Misfit]:
    """Of a vehicle that stands, and of one that moves."""
    if rows.shape[1] == 1:
        perfect = Misfit(np.zeros(len(rows)), np.zeros(len(rows)))
        return perfect, perfect
    errors, apart = error_covariance(seen, rows), deviations(seen, rows)
    return misfit(errors, apart), misfit(errors + Motion(seen, rows).positions(), apart)


def log_odds_of_stillness(still: Misfit, moving: Misfit, rows: NDArray) -> NDArray:
    n_free = 2 * np.count_nonzero(np.diff(rows), axis=1)
    return still.log_density(n_free, TAIL) - moving.log_density(n_free, TAIL)


def _chance_of_staying(
    seen: Observed,
    groups: Groups,
    pairs: NDArray,
    is_timed: NDArray,
    starts_s: NDArray,
    ends_s: NDArray,
) -> NDArray:
    gap_s = (starts_s.max(axis=1) - ends_s.min(axis=1)).clip(0)
    stops = np.where(is_timed, gap_s / ((ends_s - starts_s).max(axis=1) + USUAL_STOP_S), 1.0)
    # A fixed camera that has looked in between would have seen it there, unless it was hidden.
    left, came = groups.last[pairs].min(axis=1), groups.first[pairs].max(axis=1)
    is_watched = is_timed & (seen.camera[left] == seen.camera[came])
    n_looks = np.where(is_watched, seen.frame[came] - seen.frame[left], 1).clip(1)
    stays = (1 + stops) ** -LEAVING
    return stays / (stays + (1 - stays) * n_looks)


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
