"""How well sightings are joined into vehicles, where labels follow vehicles between photos."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from nyc3dgeo.evaluate.metrics import Figures
from nyc3dgeo.evaluate.protocol import Predictions, Truth, claims
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.rows import Rows

# A track whose labels stay this near their middle stood still. Labels drift with the camera's pose.
STILL_M = 1.5


@dataclass(frozen=True, eq=False)
class Identities(Rows):
    """A row for each sighting that claims a scored label."""

    vehicle: NDArray
    fused_xy: NDArray  # of the vehicle at that time
    error_m: NDArray
    track: NDArray
    true_xy: NDArray
    stands_still: NDArray


def identities(found: Predictions, vehicle: NDArray, truth: Truth) -> Identities:
    """`found` has the fused places, and `vehicle` is 0 for one that has none.

    Labels that follow no vehicle from photo to photo give no rows.
    """
    is_tracked = truth.track.astype(bool) & ~truth.is_ignore
    track = np.where(is_tracked, truth.track, "").astype(str)
    is_tracked &= np.any(is_tracked & (Groups(track).places > 0))
    label = claims(found, truth)
    rows = np.flatnonzero((label >= 0) & (vehicle > 0))
    rows = rows[is_tracked[label[rows]]]
    true = (column[label[rows]] for column in (track, truth.xy, _stands_still(track, truth.xy)))
    return Identities(vehicle[rows], found.xy[rows], found.error_m[rows], *true)


def identity_figures(found: Identities) -> Figures:
    """IDF1 is the share of sightings that the best pairing of vehicles and tracks gets right."""
    vehicles, tracks = Groups(found.vehicle), Groups(found.track)
    errors_m = fused_errors_m(found)
    return {
        "idf1": _most_in_common(vehicles, tracks) / len(found),
        "vehicles": len(vehicles),
        "tracks": len(tracks),
        "fused_median_m": float(np.median(errors_m)) if len(errors_m) else None,
    }


def fused_errors_m(found: Identities) -> NDArray:
    """For each vehicle that stood still, whatever it was called: the median over its sightings."""
    still = found.take(found.stands_still)
    miss_m, tracks = np.linalg.norm(still.fused_xy - still.true_xy, axis=1), Groups(still.track)
    return np.array([np.median(each) for each in np.split(miss_m[tracks.rows], tracks.starts)[1:]])


def _stands_still(track: NDArray, xy: NDArray) -> NDArray:
    """For each label, whether its track was seen more than once and always in one place."""
    tracks = Groups(track)
    from_middle_m = np.linalg.norm(xy - tracks.mean(xy, np.ones(len(xy)))[tracks.of_row], axis=1)
    return ((tracks.total(1 - (from_middle_m < STILL_M)) == 0) & (tracks.sizes > 1))[tracks.of_row]


def _most_in_common(vehicles: Groups, tracks: Groups) -> float:
    counts = sparse.csr_array((np.ones(len(tracks.rows)), (tracks.of_row, vehicles.of_row)))
    # A spare vehicle for each track, worth nothing, makes a full matching possible.
    spared = sparse.hstack([counts, sparse.eye_array(len(tracks)) * 1e-9], format="csr")
    pairing = min_weight_full_bipartite_matching(spared, maximize=True)
    return float(round(spared[pairing].sum()))
