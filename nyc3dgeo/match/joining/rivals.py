"""Groups that cannot be one vehicle, and what that does to the chances of the other links."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nyc3dgeo.match.joining.groups import Groups, runs

_ROUNDS = 6
_MOST_RIVALS = 24


class Conflicts:
    """Two groups conflict if both have a sighting in one photo, or someone has told them apart."""

    def __init__(self, groups: Groups, photo: NDArray, different: NDArray) -> None:
        # Each pair that was told apart is as good as a photo of the two.
        told = photo.max(initial=0) + 1 + np.arange(len(different)).repeat(2)
        group = np.concatenate([groups.of_row, groups.of_row[different].ravel()])
        occasion = np.unique(np.concatenate([photo, told]), return_inverse=True)[1]
        weight = np.where(np.arange(len(group)) < len(photo), 1, np.inf)
        self._present = sparse.csr_array((weight, (group, occasion)))
        self._shared = self._present @ self._present.T
        self._shared.sum_duplicates()  # which lets a look-up bisect

    def between(self, one: NDArray, other: NDArray) -> NDArray:
        return self.count(one, other) > 0

    def count(self, one: NDArray, other: NDArray) -> NDArray:
        """Of the photos that show both; infinite if they were told apart."""
        return self._shared[one, other] if len(one) else np.zeros(0)

    def occasions(self, group: int) -> list[int]:
        bounds = self._present.indptr
        return self._present.indices[bounds[group] : bounds[group + 1]].tolist()


def probabilities(
    pairs: NDArray, log_odds: NDArray, conflicts: Conflicts, journey: NDArray
) -> NDArray:
    """Belief propagation shares out the odds among links that exclude each other.

    A group can join only one of two that conflict, and makes one journey from each of its ends.
    `journey` is 1 for a journey from the first of a pair, -1 for one to it, and 0 for other links.
    """
    order = np.argsort(-log_odds, kind="stable")
    # Each link has two ends. End e is at the group `at[e]`, and its twin is e ^ 1.
    at, to = pairs[order].ravel(), pairs[order, ::-1].ravel()
    meeting = Groups(at)
    end, rank = runs(np.minimum(meeting.sizes, _MOST_RIVALS)[meeting.of_row])
    rival = meeting.rows[meeting.starts[meeting.of_row[end]] + rank]
    way = np.outer(journey[order], (1, -1)).ravel()
    is_rival = (end != rival) & (
        conflicts.between(to[end], to[rival]) | (way[end] * way[rival] > 0)
    )
    end, rival = end[is_rival], rival[is_rival]

    odds, twin = np.exp(log_odds[order]).repeat(2), np.arange(len(at)) ^ 1
    contest = np.ones(len(at))
    for _ in range(_ROUNDS):
        contest = 1 + np.bincount(end, (odds / contest[twin])[rival], len(at))
    found = np.empty(len(pairs))
    found[order] = (odds / (odds + contest * contest[twin]))[::2]
    return found
