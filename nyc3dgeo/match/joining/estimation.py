"""Where a vehicle stands, or how it moves, by generalised least squares under `model`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.groups import Groups, in_batches, runs
from nyc3dgeo.match.joining.model import Motion, deviations, error_covariance
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.rows import Rows

_SAMPLE_SIZES = (1, 4, 12, 32)
# A long track is smoothed in windows. Each answers for a few sightings, and takes as many again
# from farther along, because a second or so of video says little about a speed.
_ANSWERED, _CONTEXT = 12, 56
_REWEIGHTINGS = 2
_USUAL_SQUARES = 6.0
_BATCH = 256


@dataclass(frozen=True, eq=False)
class Places(Rows):
    xy: NDArray
    covariance: NDArray


@dataclass(frozen=True, eq=False)
class Paths(Places):
    velocity: NDArray
    velocity_covariance: NDArray


def triangulate(seen: Observed, groups: Groups) -> Places:
    """Each group's place, if it stands. Bearings are sure and ranges are not, so views cross."""
    places = Places(np.empty((len(groups), 2)), np.empty((len(groups), 2, 2)))
    by_view, progress = _by_view(seen, groups)
    first, last = progress[groups.starts], progress[groups.starts + groups.sizes - 1]
    for count, batch in _by_size(groups.sizes, _SAMPLE_SIZES):
        spread = np.linspace(first[batch], last[batch], count, axis=1)
        rows = by_view[np.searchsorted(progress, spread - 1e-6)]
        is_few = groups.sizes[batch] <= count
        rows[is_few] = groups.sample(batch[is_few], np.zeros(1, dtype=int), count, count)
        place, covariance, _, _ = _solve(seen, rows, error_covariance(seen, rows))
        places.xy[batch], places.covariance[batch] = seen.xy[rows[:, 0]] + place, covariance
    return places


def smooth(seen: Observed, groups: Groups) -> Paths:
    """For each row: the vehicle's place and velocity then, if it is free to move."""
    n_rows = len(seen)
    paths = Paths(*(np.empty((n_rows, *shape)) for shape in ((2,), (2, 2), (2,), (2, 2))))
    is_long = groups.sizes > 2 * _ANSWERED
    window_of_row = np.where(is_long[groups.of_row], groups.places // _ANSWERED, 0)
    group, window = runs(window_of_row[groups.last] + 1)
    middle, spans = window * _ANSWERED + _ANSWERED // 2, (_ANSWERED, _CONTEXT)
    for count, batch in _by_size(groups.sizes[group], (*_SAMPLE_SIZES[:-1], 2 * _ANSWERED)):
        rows = groups.sample(group[batch], middle[batch], count, count)
        long = batch[is_long[group[batch]]]
        parts = [groups.sample(group[long], middle[long], span, _ANSWERED) for span in spans]
        if len(long):
            rows[is_long[group[batch]]] = np.sort(np.hstack(parts), axis=1)
        is_answered = window_of_row[rows] == window[batch, None]
        for field, values in zip(vars(paths).values(), _follow(seen, rows), strict=True):
            field[rows[is_answered]] = values[is_answered]
    return paths


def _follow(seen: Observed, rows: NDArray) -> tuple[NDArray, ...]:
    motion, count = Motion(seen, rows), rows.shape[1]
    positions, (with_velocities, velocities) = motion.positions(), motion.velocities()
    start, start_covariance, precision, pull = _solve(
        seen, rows, error_covariance(seen, rows) + positions
    )

    def posterior(cross: NDArray, prior: NDArray, on_start: NDArray) -> tuple[NDArray, NDArray]:
        gain = (cross @ precision).reshape(len(rows), count, 2, -1)
        unexplained = on_start - gain @ _shift(count)
        covariance = prior - gain @ cross.reshape(gain.shape).swapaxes(2, 3)
        covariance += unexplained @ start_covariance[:, None] @ unexplained.swapaxes(2, 3)
        return (cross @ pull).reshape(-1, count, 2) + (start @ on_start)[:, None], covariance

    xy, covariance = posterior(positions, _blocks(positions), np.eye(2))
    moving = posterior(with_velocities, velocities, np.zeros((2, 2)))
    return xy + seen.xy[rows[:, :1]], covariance, *moving


def _solve(seen: Observed, rows: NDArray, covariance: NDArray) -> tuple[NDArray, ...]:
    """The shift that the rows share and its covariance; their precision, and weighted residuals.

    A sighting that the others do not bear out is trusted less, and the rest solved again.
    """
    apart, shift = deviations(seen, rows)[..., None], _shift(rows.shape[1])
    root = seen.error_root[rows]
    repeats = rows[:, :, None] == rows[:, None]
    doubted = np.einsum("pkl,pkij->pkilj", repeats, root @ root).reshape(covariance.shape)
    distrust = np.zeros(rows.shape)
    for _ in range(1 + _REWEIGHTINGS):
        precision = np.linalg.inv(covariance + doubted * distrust.repeat(2, axis=1)[..., None])
        place_covariance = np.linalg.inv(shift.T @ precision @ shift)
        place = place_covariance @ shift.T @ precision @ apart
        pull = precision @ (apart - shift @ place)
        pulls = pull.reshape(*rows.shape, 2, 1)
        squares = (pulls * np.linalg.solve(_blocks(precision), pulls)).sum(axis=(2, 3))
        distrust += (1 + distrust) * (squares / _USUAL_SQUARES - 1).clip(0)
    return place[..., 0], place_covariance, precision, pull


def _by_view(seen: Observed, groups: Groups) -> tuple[NDArray, NDArray]:
    """Each group's rows by bearing, and a measure along them that favours views that differ."""
    line = seen.sight_line
    rows = np.lexsort((np.arctan2(line[:, 1], line[:, 0]), groups.of_row))
    steps = np.linalg.norm(np.diff(line[rows, :3], axis=0, prepend=0), axis=1).clip(max=0.1)
    return rows, np.cumsum(steps + 0.3 / groups.sizes[groups.of_row[rows]])


def _by_size(sizes: NDArray, counts: tuple[int, ...]) -> list[tuple[int, NDArray]]:
    """Batches of indices, each with the least count that holds its sizes, or else the greatest."""
    kind = np.searchsorted(counts[:-1], sizes)
    return [
        (count, batch)
        for index, count in enumerate(counts)
        for batch in in_batches(np.flatnonzero(kind == index), _BATCH)
    ]


def _shift(count: int) -> NDArray:
    return np.tile(np.eye(2), (count, 1))


def _blocks(covariance: NDArray) -> NDArray:
    """The (P, K, 2, 2) of each row with itself."""
    count = covariance.shape[1] // 2
    return np.einsum("pkikj->pkij", covariance.reshape(-1, count, 2, count, 2))
