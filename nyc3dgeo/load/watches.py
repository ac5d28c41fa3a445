"""When a source of tracks was watching. It has no rows for the looks that found nothing."""

import numpy as np
from numpy.typing import NDArray

_SURELY_WATCHED_S, _SURELY_NOT_S = 900.0, 6 * 3600.0
# Among vehicles that come at random, a gap of this many medians is about one in a thousand.
_UNLIKELY_MEDIANS = 10
_NEIGHBOURS = 4


def watched_spans(times_s: NDArray, arrivals_s: NDArray, max_gap_s: float | None) -> NDArray:
    """(N, 2) first and last times, from those of all rows and of each vehicle's first.

    With no `max_gap_s`, a silence was unwatched if the traffic around it makes it unlikely.

    >>> every_20_min = np.arange(5) * 1200.0
    >>> watched_spans(every_20_min, every_20_min, None).tolist()
    [[0.0, 4800.0]]
    >>> two_bursts = np.array([0.0, 10, 20, 1200, 1210])
    >>> watched_spans(two_bursts, two_bursts, None).tolist()
    [[0.0, 20.0], [1200.0, 1210.0]]
    """
    times_s, arrivals_s = np.unique(times_s), np.unique(arrivals_s)
    gaps_s, headways_s = np.diff(times_s), np.diff(arrivals_s)
    is_break = gaps_s > (max_gap_s or _SURELY_WATCHED_S)
    for gap in np.flatnonzero(is_break & (gaps_s <= _SURELY_NOT_S) & (max_gap_s is None)):
        own = np.searchsorted(arrivals_s, times_s[gap], side="right") - 1
        around_s = np.r_[headways_s[:own][-_NEIGHBOURS:], headways_s[own + 1 :][:_NEIGHBOURS]]
        is_break[gap] = not len(around_s) or gaps_s[gap] > _UNLIKELY_MEDIANS * np.median(around_s)
    return np.column_stack([times_s[np.r_[True, is_break]], times_s[np.r_[is_break, True]]])
