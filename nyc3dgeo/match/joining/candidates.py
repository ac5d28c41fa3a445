"""The pairs of groups worth weighing: a few for each, from trees over place and time."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.model import unit_vectors
from nyc3dgeo.match.joining.observed import Observed

_CELL_M = 8.0
# How many metres a second counts for, and how many neighbours to take: one tree for vehicles that
# move, one for those that wait, and one for those that are parked or have no time.
_SEARCHES = ((5.0, 12), (0.05, 8), (0.0, 8))
# Fast traffic is far from where it was, so each group is also sought ahead of its last sighting.
_SPEEDS_M_PER_S = np.array([10.0, 25.0])
_N_AHEAD = 3


def nearby(seen: Observed, groups: Groups) -> NDArray:
    """(P, 2) groups. As they grow they leave fewer points, so the search reaches farther."""
    rows = _landmarks(seen, groups)
    pairs = []
    for m_per_s, count in _SEARCHES:
        own = rows[seen.is_timed[rows]] if m_per_s else rows
        points = np.column_stack([seen.xy[own], np.nan_to_num(seen.time_s[own]) * m_per_s])
        pairs.append(_nearest(own, points, own, points, count))
    pairs.append(_ahead(seen, groups))
    return distinct(groups.of_row[np.concatenate(pairs)], len(groups))


def distinct(pairs: NDArray, n_groups: int) -> NDArray:
    """Each pair once, sorted, with the lower group first."""
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    keys = np.sort((low * n_groups + high)[low < high])  # several times faster than np.unique
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_groups))


def _landmarks(seen: Observed, groups: Groups) -> NDArray:
    """Each group's ends, and its surest sighting in each cell that it passes through."""
    cell = np.floor((seen.xy - seen.xy[groups.first[groups.of_row]]) / _CELL_M + 0.5)
    order = np.lexsort((seen.sigma_m, *cell.T, groups.of_row))
    is_new = np.diff(np.column_stack([groups.of_row, cell])[order], axis=0, prepend=-1).any(axis=1)
    return np.unique(np.concatenate([order[is_new], groups.first, groups.last]))


def _ahead(seen: Observed, groups: Groups) -> NDArray:
    """The groups that start where each would be in the next photo."""
    ends, starts = (rows[seen.is_timed[rows]] for rows in (groups.last, groups.first))
    # The camera's own next photo if it has one, or else anyone's.
    times_s = np.append(seen.time_s[seen.is_timed], np.nan)
    next_s = times_s[np.searchsorted(times_s, seen.time_s[ends], side="right")]
    by_camera = Groups(seen.camera)
    after = np.searchsorted(seen.time_s, seen.time_s[ends], side="right")
    camera = by_camera.of_row[ends]
    place = by_camera.place_of(camera, after)
    has_next = place < by_camera.sizes[camera]
    next_s[has_next] = seen.time_s[by_camera.rows[(by_camera.starts[camera] + place)[has_next]]]
    ends, next_s = ends[~np.isnan(next_s)], next_s[~np.isnan(next_s)]

    step = unit_vectors(seen.yaw[ends]) * (next_s - seen.time_s[ends])[:, None]
    xy = (seen.xy[ends] + _SPEEDS_M_PER_S[:, None, None] * step).reshape(-1, 2)
    m_per_s, n_speeds = _SPEEDS_M_PER_S.max(), len(_SPEEDS_M_PER_S)
    sought = np.column_stack([xy, np.tile(next_s, n_speeds) * m_per_s])
    points = np.column_stack([seen.xy[starts], seen.time_s[starts] * m_per_s])
    return _nearest(np.tile(ends, n_speeds), sought, starts, points, _N_AHEAD)


def _nearest(
    seekers: NDArray, sought: NDArray, rows: NDArray, points: NDArray, count: int
) -> NDArray:
    if not len(rows) or not len(seekers):
        return np.empty((0, 2), dtype=int)
    count = min(count, len(rows))
    found = KDTree(points).query(sought, count)[1]
    return np.column_stack([seekers.repeat(count), rows[found.ravel()]])
