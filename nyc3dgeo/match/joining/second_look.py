"""Spends the costly comparison where it can change the most."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from nyc3dgeo.match.joining.evidence import unseen_s
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.observed import Observed

# Given pairs of sets of rows: for each, the probability at even odds that both show one vehicle,
# or NaN if too little shows.
Compare = Callable[[Sequence[tuple[list[int], list[int]]]], NDArray]

N_VIEWS = 2
_LEAST_CLARITY = 0.25
_LEAST_PROBABILITY = 0.02
_SUREST = 0.998
_CELL = np.array([1000.0, 1000.0, 60.0])  # metres and seconds
_LONG_BREAK_S = 60.0


@dataclass(frozen=True, eq=False)
class Verdicts:
    """They are kept by sightings, and so pass to the groups that those sightings join."""

    rows: NDArray  # (N, 2)
    log_ratio: NDArray

    def on(self, groups: Groups, pairs: NDArray) -> NDArray:
        """The mean for each of these sorted pairs; NaN for those with none."""
        keys = pairs @ (len(groups), 1)
        own = np.sort(groups.of_row[self.rows], axis=1) @ (len(groups), 1)
        at = np.searchsorted(keys, own)
        is_there = np.append(keys, -1)[at] == own
        counts = np.bincount(at[is_there], minlength=len(pairs))
        totals = np.bincount(at[is_there], self.log_ratio[is_there], len(pairs))
        return totals / np.where(counts, counts, np.nan)


@dataclass(frozen=True)
class SecondLook:
    compare: Compare
    # For each minute in each square kilometre, so that photos elsewhere change nothing: how many
    # sightings it may look at, and pairs it may compare, where motion has a say too.
    n_looks: int = 16

    def judge(self, seen: Observed, groups: Groups, pairs: NDArray, chance: NDArray) -> Verdicts:
        ranked = groups.ranked(seen.clarity)
        clarity = seen.clarity[ranked[groups.starts]][pairs].min(axis=1)
        worth = np.sqrt(chance * (1 - chance)) * clarity * np.sqrt(groups.sizes[pairs].min(axis=1))
        doubtful = np.flatnonzero((chance > _LEAST_PROBABILITY) & (clarity > _LEAST_CLARITY))
        pairs = pairs[doubtful[np.argsort(-worth[doubtful], kind="stable")]]
        later = groups.first[pairs].max(axis=1)
        cells = np.column_stack([seen.xy[later], seen.time_s[later]]) // _CELL
        # Across a long break, or with no times, little but appearance can tell.
        is_needed = (unseen_s(seen, groups, pairs) >= _LONG_BREAK_S) | ~seen.is_timed[later]

        @cache
        def views(group: int) -> list[int]:
            """The clearest, and from there on down through the clearer half."""
            own = ranked[groups.starts[group] :][: groups.sizes[group]]
            own = own[seen.clarity[own] >= max(_LEAST_CLARITY, seen.clarity[own[0]] / 2)]
            return own[:: -(-len(own) // N_VIEWS)].tolist()

        questions = [(views(one), views(other)) for one, other in pairs.tolist()]
        asked = list(compress(questions, is_needed))
        looked_at: dict[bytes, set[int]] = defaultdict(set)
        n_asked: Counter[bytes] = Counter()
        for index in np.flatnonzero(~is_needed):
            cell, question = cells[index].tobytes(), questions[index]
            looks = looked_at[cell].union(*question)
            if len(looks) <= self.n_looks and n_asked[cell] < self.n_looks:
                asked.append(question)
                looked_at[cell], n_asked[cell] = looks, n_asked[cell] + 1
        asked.sort(key=lambda question: min(question)[0])  # so that few views are needed at once
        answers = self.compare(asked) if asked else np.empty(0)
        rows = np.array([(one[0], other[0]) for one, other in asked], dtype=int).reshape(-1, 2)
        log_ratio = logit(answers.clip(1 - _SUREST, _SUREST))
        # Small vehicles of one colour all look alike, so a yes counts only as far as they show.
        log_ratio = np.minimum(log_ratio, log_ratio * seen.clarity[rows].min(axis=1))
        return Verdicts(rows[~np.isnan(answers)], log_ratio[~np.isnan(answers)])
