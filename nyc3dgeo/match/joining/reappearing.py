"""In a fixed camera's video a vehicle that stands does not vanish, and none comes from nowhere.

So a track that ends at rest was hidden, and goes on in the next one that begins in its place.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.match.joining import resemblance
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.model import unit_vectors
from nyc3dgeo.match.joining.observed import Observed

# With longer steps between frames, one vehicle can make way for another unseen.
_LONGEST_STEP_S, _LONGEST_HIDDEN_S = 1.1, 300.0
_N_AT_AN_END, _N_TO_COMPARE = 6, 16
# One of the two ends must be at rest. The other may be braking, or pulling away.
_AT_REST_M_PER_S, _SLOW_M_PER_S = 1.0, 4.5
# Besides the sightings' own errors: a partly hidden vehicle slips, mostly along its axis.
_SLIP_M, _SLIP_ALONG_M, _MOST_SIGMAS = 0.4, 1.2, 2.0
_NEXT_SPACE_M = 3.5
# A vehicle that drives this near shows that the place was empty.
_THROUGH_M, _DRIVES_M = 1.0, 10.0
_LOG_ODDS = 3.5  # unless the two look different


class _Ends(NamedTuple):
    xy: NDArray
    is_at_rest: NDArray
    is_slow: NDArray
    looks: NDArray  # (G, K) rows


def reappearances(seen: Observed, groups: Groups) -> tuple[NDArray, NDArray]:
    """(P, 2) rows, the last of one group and the first of another; and each link's probability."""
    starts, ends = _ends(seen, groups, groups.first), _ends(seen, groups, groups.last)
    drives = np.linalg.norm(ends.xy - starts.xy, axis=1)[groups.of_row] > _DRIVES_M
    by_start = np.argsort(groups.first)
    start_s = seen.time_s[groups.first[by_start]]
    pairs = []
    for group in np.flatnonzero(ends.is_slow & seen.is_timed[groups.last]):
        last, place = groups.last[group], ends.xy[group]
        window_s = seen.time_s[last] + np.array([0, _LONGEST_HIDDEN_S])
        later = by_start[slice(*np.searchsorted(start_s, window_s, "right"))]
        later = later[np.linalg.norm(starts.xy[later] - place, axis=1) < _NEXT_SPACE_M]
        for other in later[
            (starts.is_slow if ends.is_at_rest[group] else starts.is_at_rest)[later]
        ]:
            first = groups.first[other]
            if _is_watched(seen, last, first) and _is_near(seen, last, starts.xy[other] - place):
                between = slice(last + 1, first)
                is_there = np.linalg.norm(seen.xy[between] - place, axis=1) < _THROUGH_M
                if np.count_nonzero(is_there & drives[between]) < 2:
                    pairs.append((group, other))
                break
    if not pairs:
        return np.empty((0, 2), int), np.empty(0)
    one, other = np.transpose(pairs)
    unlikeness = resemblance.log_ratios(seen, ends.looks[one], starts.looks[other]).clip(max=0)
    return np.column_stack([groups.last[one], groups.first[other]]), expit(_LOG_ODDS + unlikeness)


def _ends(seen: Observed, groups: Groups, outermost: NDArray) -> _Ends:
    everyone, places = np.arange(len(groups)), groups.places[outermost]
    rows = groups.sample(everyone, places, _N_AT_AN_END, _N_AT_AN_END)
    earlier, later = np.hsplit(rows, 2)
    moved_m = np.linalg.norm(np.median(seen.xy[later] - seen.xy[earlier], axis=1), axis=1)
    elapsed_s = np.median(seen.time_s[later] - seen.time_s[earlier], axis=1)
    is_at_rest = (moved_m < _AT_REST_M_PER_S * elapsed_s) & (groups.sizes >= _N_AT_AN_END - 2)
    return _Ends(
        np.where(is_at_rest[:, None], np.median(seen.xy[rows], axis=1), seen.xy[outermost]),
        is_at_rest,
        moved_m <= _SLOW_M_PER_S * elapsed_s,
        groups.sample(everyone, places, _N_TO_COMPARE, 4),
    )


def _is_watched(seen: Observed, last: int, first: int) -> bool:
    longest_s = _LONGEST_STEP_S * (seen.frame[first] - seen.frame[last])
    is_one_camera = seen.camera[first] == seen.camera[last]
    return is_one_camera and seen.time_s[first] - seen.time_s[last] <= longest_s


def _is_near(seen: Observed, row: int, apart: NDArray) -> bool:
    root, along = seen.error_root[row], _SLIP_ALONG_M * unit_vectors(seen.yaw[row])
    covariance = root @ root + np.outer(along, along) + _SLIP_M**2 * np.eye(2)
    return bool(apart @ np.linalg.solve(covariance, apart) < _MOST_SIGMAS**2)
