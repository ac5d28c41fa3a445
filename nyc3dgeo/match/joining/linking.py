"""Joins sightings into vehicles, surest links first, so that each later one has more to go on."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining import candidates, journeys
from nyc3dgeo.match.joining.evidence import Evidence, unseen_s, weigh
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.links import Links
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.match.joining.reappearing import reappearances
from nyc3dgeo.match.joining.rivals import Conflicts, probabilities
from nyc3dgeo.match.joining.second_look import SecondLook, Verdicts
from nyc3dgeo.match.joining.strays import strays

# A link is made from this probability: over a half, since a wrong merge is worse than a split.
ACCEPTED = 0.7
_SURE = (0.99, 0.85)
# Short gaps first: a vehicle that is seen to drive on is not then taken for the next in its place.
_GAPS_S = (1.2, 2.5, 6.0, np.inf)
_HOPELESS_LOG_ODDS = -5.0
# A group this large is not changed by one more, so it may take in several at once.
_SETTLED_SIZE = 16


def _no_pairs() -> NDArray:
    return np.empty((0, 2), dtype=int)


@dataclass(frozen=True, eq=False)
class Told:
    """(N, 2) rows that a person has judged."""

    same: NDArray = field(default_factory=_no_pairs)
    different: NDArray = field(default_factory=_no_pairs)


def join(
    seen: Observed, second_look: SecondLook | None = None, told: Told | None = None
) -> tuple[Groups, Links]:
    """The vehicles, and the links that span each."""
    linker = _Linker(seen, told or Told())
    for longest_s in _GAPS_S:
        for least in _SURE:
            linker.link(least, longest_s)
    linker.release_strays()
    linker.add_journeys()
    linker.link(_SURE[-1])
    linker.link_reappearances()
    if second_look:
        groups, pairs, _, _, probability = linker.assess()
        linker.verdicts = second_look.judge(seen, groups, pairs, probability)
    for least in (_SURE[-1], ACCEPTED):
        linker.link(least)
    linker.link_reappearances()
    return Groups(linker.labels), Links.joined(linker.links)


class _Linker:
    def __init__(self, seen: Observed, told: Told) -> None:
        self.seen, self.told = seen, told
        self.labels = np.arange(len(seen))
        self.links = [Links.told(_no_pairs())]
        self.verdicts = Verdicts(_no_pairs(), np.empty(0))
        self._journeys = _no_pairs()
        # A group that changes gets a new label, so evidence that is kept by labels is never stale.
        self._next_label = len(seen)
        self._keys = np.empty(0, dtype=int)
        self._evidence = weigh(seen, Groups(self.labels), _no_pairs())
        self._obey(told.same)

    def release_strays(self) -> None:
        groups = Groups(self.labels)
        conflicts = Conflicts(groups, self.seen.photo, self.told.different)
        lost = strays(self.seen, groups, candidates.nearby(self.seen, groups), conflicts)
        lost = np.setdiff1d(lost, self.told.same)
        self.links = [Links.joined(self.links).without(lost)]
        self.labels[np.isin(self.labels, self.labels[lost])] += self._next_label
        self.labels[lost] = 2 * self._next_label + np.arange(len(lost))
        self._next_label = 2 * self._next_label + len(lost)

    def add_journeys(self) -> None:
        groups = Groups(self.labels)
        self._journeys = groups.first[journeys.candidates(self.seen, groups)]

    def link_reappearances(self) -> None:
        while True:
            groups = Groups(self.labels)
            conflicts = Conflicts(groups, self.seen.photo, self.told.different)
            rows, probability = reappearances(self.seen, groups)
            pairs = groups.of_row[rows]
            order = np.argsort(rows[:, 1] - rows[:, 0], kind="stable")
            order = order[((probability >= ACCEPTED) & ~conflicts.between(*pairs.T))[order]]
            if not len(order):
                return
            made = order[self._merge(groups, pairs[order], conflicts)]
            self.links.append(Links(rows[made], probability[made], np.full(len(made), "place")))

    def link(self, least: float, longest_s: float = np.inf) -> None:
        while True:
            groups, pairs, evidence, conflicts, probability = self.assess(longest_s)
            verdict = self.verdicts.on(groups, pairs)
            order = np.argsort(-evidence.log_odds(verdict), kind="stable")
            order = order[probability[order] >= least]
            if not len(order):
                return
            made = order[self._merge(groups, pairs[order], conflicts)]
            self.links.append(Links.found(evidence, verdict, probability).take(made))

    def assess(
        self, longest_s: float = np.inf
    ) -> tuple[Groups, NDArray, Evidence, Conflicts, NDArray]:
        """The groups, and the pairs of them that have a chance."""
        groups = Groups(self.labels)
        conflicts = Conflicts(groups, self.seen.photo, self.told.different)
        kept = groups.of_row[np.concatenate([self._journeys, self.verdicts.rows])]
        pairs = candidates.distinct(
            np.concatenate([candidates.nearby(self.seen, groups), kept]), len(groups)
        )
        pairs = pairs[~(unseen_s(self.seen, groups, pairs) > longest_s)]
        pairs = pairs[~conflicts.between(*pairs.T)]
        evidence = self._weighed(groups, pairs)
        log_odds = evidence.log_odds(self.verdicts.on(groups, pairs))
        is_open = log_odds > _HOPELESS_LOG_ODDS
        journey = evidence.is_journey * np.sign(groups.first[pairs] @ (-1, 1))
        probability = probabilities(pairs[is_open], log_odds[is_open], conflicts, journey[is_open])
        return groups, pairs[is_open], evidence.take(is_open), conflicts, probability

    def _weighed(self, groups: Groups, pairs: NDArray) -> Evidence:
        keys = groups.labels[pairs] @ (1 << 32, 1)
        known_at = np.searchsorted(self._keys, keys)
        is_new = np.append(self._keys, -1)[known_at] != keys
        known_at[is_new] = len(self._keys) + np.arange(np.count_nonzero(is_new))
        fresh = weigh(self.seen, groups, pairs[is_new])
        self._keys, self._evidence = keys, Evidence.joined([self._evidence, fresh]).take(known_at)
        return self._evidence

    def _merge(self, groups: Groups, pairs: NDArray, conflicts: Conflicts) -> NDArray:
        """Merges, in order, the pairs that do not depend on each other. Gives their indices."""
        sizes, labels = groups.sizes.tolist(), groups.labels.copy()
        made: list[int] = []
        guests: set[int] = set()
        guests_occasions: dict[int, set[int]] = defaultdict(set)
        label_of_host: dict[int, int] = {}
        for index, (one, other) in enumerate(pairs.tolist()):
            host, guest = (one, other) if sizes[one] >= sizes[other] else (other, one)
            if host in guests or guest in guests or guest in label_of_host:
                continue
            if host in label_of_host and sizes[host] < _SETTLED_SIZE * sizes[guest]:
                continue
            occasions = conflicts.occasions(guest)
            if not guests_occasions[host].isdisjoint(occasions):
                continue
            guests_occasions[host].update(occasions)
            guests.add(guest)
            labels[[host, guest]] = label_of_host.setdefault(host, self._next_label + len(made))
            made.append(index)
        self.labels, self._next_label = labels[groups.of_row], self._next_label + len(made)
        return np.array(made, dtype=int)

    def _obey(self, same: NDArray) -> None:
        while len(same):
            groups = Groups(self.labels)
            conflicts = Conflicts(groups, self.seen.photo, self.told.different)
            # A group conflicts with itself, so this also drops what is done.
            same = same[~conflicts.between(*groups.of_row[same].T)]
            made = same[self._merge(groups, groups.of_row[same], conflicts)]
            self.links.append(Links.told(made))
