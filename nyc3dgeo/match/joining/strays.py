"""A second box on a vehicle, or a box on its neighbour, can keep two halves of it apart."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.evidence import weigh
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.match.joining.rivals import Conflicts

# Real neighbours are seen together in more than this share of the photos of either.
_MOST_SHARED = 0.2
_LEAST_LOG_ODDS = 3.0


def strays(seen: Observed, groups: Groups, pairs: NDArray, conflicts: Conflicts) -> NDArray:
    """The rows that alone stand in the way of a sure link between one of these pairs."""
    n_shared = conflicts.count(*pairs.T)
    pairs = pairs[(n_shared > 0) & (n_shared <= _MOST_SHARED * groups.sizes[pairs].min(axis=1))]
    is_sure = weigh(seen, groups, pairs).log_odds(np.full(len(pairs), np.nan)) > _LEAST_LOG_ODDS
    found = [np.empty(0, dtype=int)]
    for pair in pairs[is_sure]:
        one, other = (groups.members(group) for group in pair)
        _, *places = np.intersect1d(seen.photo[one], seen.photo[other], return_indices=True)
        own, others = one[places[0]], other[places[1]]
        # Of two in a photo, the stray is the one farther in time from the rest of its group.
        is_own = np.abs(own - np.median(one)) > np.abs(others - np.median(other))
        found.append(np.where(is_own, own, others))
    return np.unique(np.concatenate(found))
