"""Vehicles that leave one camera's view and enter another's, by way of streets that nobody saw."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from nyc3dgeo.match.joining import resemblance
from nyc3dgeo.match.joining.groups import Groups, in_batches
from nyc3dgeo.match.joining.observed import Observed

# The speed over the straight line, lights and corners included, is log-normal.
USUAL_M_PER_S, SPEED_SPREAD = 7.0, 0.6
FASTEST_M_PER_S = 45.0
SHORTEST_M, LONGEST_M = 50.0, 3000.0
# This share of vehicles takes the street in question, and is then somewhere across its width.
_TAKES_THE_STREET, _STREET_WIDTH_M = 0.4, 8.0

_N_PLACES, _N_ARRIVALS, _N_KEPT = 8, 16, 3
_HOPELESS = -16.0
_BATCH = 20_000


def log_density(seen: Observed, leaving: NDArray, arriving: NDArray, *noses: NDArray) -> NDArray:
    """For each square metre, of being found at one sighting after the other.

    `noses` are the headings at the two ends, as complex numbers.
    """
    way = seen.xy[arriving] - seen.xy[leaving]
    distance_m = np.linalg.norm(way, axis=1).clip(1e-6)
    m_per_s = distance_m / (seen.time_s[arriving] - seen.time_s[leaving]).clip(1e-6)
    camera_apart_m = np.linalg.norm(seen.eye[arriving] - seen.eye[leaving], axis=1)
    is_possible = (m_per_s < FASTEST_M_PER_S) & (
        np.minimum(distance_m, camera_apart_m) > SHORTEST_M
    )
    log_density = -((np.log(m_per_s / USUAL_M_PER_S) / SPEED_SPREAD) ** 2) / 2 + np.log(
        _TAKES_THE_STREET / (np.sqrt(2 * np.pi) * SPEED_SPREAD * distance_m * _STREET_WIDTH_M)
    )
    for nose in noses:
        onward = np.cos(np.angle(way @ (1, 1j) * nose.conj()))
        log_density += np.log(np.interp(onward, (-1, 0, 0.7), (0.02, 0.3, 1)))
    return np.where(is_possible, log_density, -np.inf)


def candidates(seen: Observed, groups: Groups) -> NDArray:
    """(P, 2) groups: for each, the few that best resemble it among those that arrive in time."""
    timed = np.flatnonzero(seen.is_timed[groups.last])
    leaving, arriving = groups.last[timed], np.sort(groups.first[timed])
    if not len(timed):
        return np.empty((0, 2), dtype=int)
    cells = np.floor(seen.xy[arriving] / (2 * SHORTEST_M))
    places = Groups(np.unique(cells, axis=0, return_inverse=True)[1])
    centres = places.mean(seen.xy[arriving], np.ones(len(arriving)))
    distance_m, place = KDTree(centres).query(
        seen.xy[leaving], range(1, _N_PLACES + 1), distance_upper_bound=LONGEST_M
    )
    traveller, rank = np.nonzero(np.isfinite(distance_m))
    leaving, place = leaving[traveller], place[traveller, rank]
    due_s = seen.time_s[leaving] + distance_m[traveller, rank] / USUAL_M_PER_S
    due = places.place_of(place, np.searchsorted(seen.time_s[arriving], due_s))
    arriving = arriving[places.sample(place, due, _N_ARRIVALS, _N_ARRIVALS)].ravel()
    leaving = leaving.repeat(_N_ARRIVALS)

    nose = groups.mean(np.exp(1j * seen.yaw), seen.clarity)[groups.of_row]
    merit = log_density(seen, leaving, arriving, nose[leaving], nose[arriving])
    is_open = (merit > _HOPELESS) & (np.diff(arriving, prepend=-1) != 0)
    pairs, merit = groups.of_row[np.column_stack([leaving, arriving])[is_open]], merit[is_open]
    clearest = groups.best(seen.clarity)[:, None]
    for batch in in_batches(np.arange(len(pairs)), _BATCH):
        merit[batch] += resemblance.log_ratios(seen, *clearest[pairs[batch].T])
    order = np.argsort(-merit, kind="stable")
    return pairs[order][Groups(pairs[order, 0]).places < _N_KEPT]
