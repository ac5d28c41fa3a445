"""The state, speed and heading of vehicles whose tracks come ready made."""

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.match.joining.fusion import MOVING, STATIONARY, UNKNOWN, Fused, Poses
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.steadying import median, steadied

NO_HEADING = 2 * np.pi  # as an error: not even the axis is known

_HALF_WINDOW_S = 0.5  # a speed from two rows close in time would be mostly their noise
_STILL_M_PER_S = 0.5
_GIVEN_YAW_ERROR = np.radians(10)


def follow(
    groups: Groups,
    time_s: NDArray,
    xy: NDArray,
    error_m: NDArray,
    yaw: NDArray,
    yaw_error: NDArray,
    size_m: NDArray,
) -> Fused:
    """Rows are in the order of group and time. `yaw` and its error are NaN where not given."""
    own = groups.of_row
    duration_s = time_s[groups.last] - time_s[groups.first]
    xy = steadied(groups, time_s, xy, error_m)
    middle = np.column_stack([median(groups, each) for each in xy.T])
    state = _states(groups, xy, middle, error_m, duration_s)
    moves, stands = (state[own] == each for each in (MOVING, STATIONARY))

    before, after = _window(groups, time_s)
    way, span_s = xy[after] - xy[before], (time_s[after] - time_s[before]).clip(1e-3)
    speed = np.linalg.norm(way, axis=1) / span_s
    is_under_way = moves & (speed >= _STILL_M_PER_S)
    yaw_error = np.where(np.isnan(yaw_error), _GIVEN_YAW_ERROR, yaw_error)
    # The way that it goes may be tail first, and says little of how it stands once it has stopped.
    has_none = (groups.total(1 * ~np.isnan(yaw)) == 0)[own]
    yaw_error[has_none] = np.where(is_under_way, np.pi, NO_HEADING)[has_none]
    yaw = np.where(has_none & is_under_way, np.arctan2(way[:, 1], way[:, 0]), yaw)
    yaw = yaw[_nearest_known(groups, ~np.isnan(yaw))]
    at_rest = np.where(stands, 0, np.nan)
    poses = Poses(
        np.where(stands[:, None], middle[own], xy),
        error_m,
        np.nan_to_num(yaw),
        yaw_error,
        np.where(moves, speed, at_rest),
        np.where(moves, np.sqrt(2) * error_m / span_s, at_rest),
    )
    is_corner = is_under_way.copy()
    is_corner[groups.first] = is_corner[groups.last] = True
    lines = np.full(len(groups), None)
    if moves.any():
        shapely.linestrings(xy[is_corner & moves], indices=own[is_corner & moves], out=lines)
    lines = shapely.simplify(lines, error_m[groups.first], preserve_topology=False)
    mean_speed = np.where(state == MOVING, shapely.length(lines), at_rest[groups.first])
    mean_speed /= duration_s.clip(1e-3)
    return Fused(state, size_m[groups.first], lines, mean_speed, groups.best(-error_m), poses)


def _states(
    groups: Groups, xy: NDArray, middle: NDArray, error_m: NDArray, duration_s: NDArray
) -> NDArray:
    away = np.linalg.norm(xy - middle[groups.of_row], axis=1) / (1 + 1.5 * error_m)
    # A few strays among many rows are noise, unless they are far off.
    has_left = (groups.total(1 * (away > 1)) > groups.sizes // 50) | (away[groups.best(away)] > 5)
    net_m = np.linalg.norm(xy[groups.last] - xy[groups.first], axis=1)
    is_still = (duration_s >= 2 * _HALF_WINDOW_S) & (net_m < _STILL_M_PER_S * duration_s)
    return np.select([has_left & (duration_s > 0), is_still], [MOVING, STATIONARY], UNKNOWN)


def _window(groups: Groups, time_s: NDArray) -> tuple[NDArray, NDArray]:
    """The rows of the same vehicle that are half a window before and after, or its ends."""
    clock = np.cumsum(np.diff(time_s, prepend=time_s[0]).clip(0, 2 * _HALF_WINDOW_S).round(6))
    reach = _HALF_WINDOW_S - 1e-3
    before = np.searchsorted(clock, clock - reach, side="right") - 1
    after = np.searchsorted(clock, clock + reach)
    return before.clip(groups.first[groups.of_row]), after.clip(max=groups.last[groups.of_row])


def _nearest_known(groups: Groups, is_known: NDArray) -> NDArray:
    """The vehicle's last known row, or else its first known one, or else any of its rows."""
    last = np.maximum.accumulate(np.where(is_known, np.arange(len(is_known)), -1))
    is_own = last >= groups.first[groups.of_row]
    return np.where(is_own, last, groups.best(1.0 * is_known)[groups.of_row])
