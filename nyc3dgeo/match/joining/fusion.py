"""What a vehicle's sightings say together: its state, place, heading, speed and size."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.match.joining import headings
from nyc3dgeo.match.joining.estimation import Paths, Places, smooth, triangulate
from nyc3dgeo.match.joining.groups import Groups, in_batches
from nyc3dgeo.match.joining.model import log_densities
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.place.uncertainty import NINE_IN_TEN, radius_m
from nyc3dgeo.rows import Rows

STATIONARY, MOVING, UNKNOWN = "stationary", "moving", "unknown"

_DECISIVE_LOG_ODDS = 2.0
# A vehicle has moved if it went this far, which a box that wavers does not make it seem to.
_LEAST_MOVE_M, _MOVE_SIGMAS = 2.0, 2.5
_LEAST_AWAY, _WELL_AWAY_M = 3, 15.0
# However many views agree, the middle of a real vehicle is not quite that of its shape.
_SHAPE_SIGMA_M = 0.2
_HEAVY_TAIL = 1.25  # about what Student's t adds to nine in ten
_SAMPLE, _BATCH = 8, 2000


@dataclass(frozen=True, eq=False)
class Poses(Rows):
    """Errors hold nine times in ten."""

    xy: NDArray
    error_m: NDArray
    yaw: NDArray
    yaw_error: NDArray
    speed_m_per_s: NDArray  # NaN where the state is unknown
    speed_error_m_per_s: NDArray


@dataclass(frozen=True, eq=False)
class Fused:
    state: NDArray
    size_m: NDArray
    path: NDArray  # a line, or None if it is not known to have moved
    speed_m_per_s: NDArray  # the mean over the time that it was seen
    surest: NDArray  # the row that stands for each vehicle
    poses: Poses  # a row for each sighting


def fuse(seen: Observed, groups: Groups) -> Fused:
    places = triangulate(seen, groups).take(groups.of_row)
    places = triangulate(seen.about(places.xy), groups).take(groups.of_row)
    paths = smooth(seen.about(smooth(seen, groups).xy), groups)
    stillness = _log_odds_of_stillness(seen, groups)
    state = _states(seen, groups, places, paths, stillness)
    moves, stands = (state[groups.of_row] == each for each in (MOVING, STATIONARY))
    in_place = stands | (~moves & (stillness[groups.of_row] > 0))
    xy = np.where(in_place[:, None], places.xy, paths.xy)
    covariance = np.where(stands[:, None, None], places.covariance, paths.covariance)
    error_m = _HEAVY_TAIL * radius_m(covariance + _SHAPE_SIGMA_M**2 * np.eye(2))
    speed, speed_sigma = _speeds(paths)
    is_under_way = moves & (speed > np.maximum(headings.LEAST_M_PER_S, 3 * speed_sigma))
    at_rest = np.where(stands, 0, np.nan)
    poses = Poses(
        xy,
        error_m,
        *headings.headings(seen, groups, paths, moves, is_under_way),
        np.where(moves, speed, at_rest),
        np.where(moves, NINE_IN_TEN * speed_sigma, at_rest),
    )
    # A vehicle that is farther off than it seemed is larger than it seemed.
    scale = 1 + np.sum((xy - seen.xy) * seen.offset[:, :2], axis=1) / np.sum(seen.offset**2, axis=1)
    size_m = groups.mean(seen.size_m * scale.clip(0.75, 1.33)[:, None], seen.clarity)
    surest = groups.best(-np.where(stands, seen.sigma_m, error_m))
    lines = _lines(groups, xy, moves, is_under_way)
    duration_s = seen.time_s[groups.last] - seen.time_s[groups.first]
    speed = poses.speed_m_per_s[groups.first]
    np.divide(shapely.length(lines), duration_s, out=speed, where=(duration_s > 0) & (speed > 0))
    return Fused(state, size_m, lines, speed, surest, poses)


def _lines(groups: Groups, xy: NDArray, moves: NDArray, is_under_way: NDArray) -> NDArray:
    """Stops are left out, where a box that wavers would add distance."""
    is_corner = is_under_way.copy()
    is_corner[groups.first] = is_corner[groups.last] = True
    rows, lines = groups.rows[(is_corner & moves)[groups.rows]], np.full(len(groups), None)
    if len(rows):
        shapely.linestrings(xy[rows], indices=groups.of_row[rows], out=lines)
    return lines


def _log_odds_of_stillness(seen: Observed, groups: Groups) -> NDArray:
    stillness = np.zeros(len(groups))
    for batch in in_batches(np.flatnonzero(groups.sizes > 1), _BATCH):
        rows = groups.sample(batch, np.zeros(1, dtype=int), len(seen), _SAMPLE)
        stillness[batch] = np.subtract(*log_densities(seen, rows))
    return stillness


def _states(
    seen: Observed, groups: Groups, places: Places, paths: Paths, stillness: NDArray
) -> NDArray:
    away_m = np.linalg.norm(paths.xy - places.xy, axis=1)
    went_far = groups.total(1 * (away_m > (_LEAST_MOVE_M + seen.sigma_m) / 2)) > 0
    # One that waits long and then drives off is still for most of any sample.
    is_away = away_m > _LEAST_MOVE_M + _MOVE_SIGMAS * seen.sigma_m
    n_away = groups.total(1 * is_away)
    has_left = (n_away >= _LEAST_AWAY) & (is_away[groups.first] | is_away[groups.last])
    has_left |= (
        groups.total(1 * (away_m > _WELL_AWAY_M + _MOVE_SIGMAS * seen.sigma_m)) > _LEAST_AWAY
    )
    return np.select(
        [
            groups.sizes == 1,
            ~seen.is_timed[groups.last],
            has_left | (went_far & (stillness < -_DECISIVE_LOG_ODDS)),
            stillness > _DECISIVE_LOG_ODDS,
        ],
        [UNKNOWN, STATIONARY, MOVING, STATIONARY],
        UNKNOWN,
    )


def _speeds(paths: Paths) -> tuple[NDArray, NDArray]:
    speed = np.linalg.norm(paths.velocity, axis=1)
    return speed, np.sqrt(np.einsum("nii->n", paths.velocity_covariance).clip(0))
