"""Sightings in groups, each believed to be one vehicle or a part of one."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray


class Groups:
    """Numbered from 0 in the order of their labels. A group's rows are in the order of time."""

    def __init__(self, labels: NDArray) -> None:
        self.labels, self.of_row, self.sizes = np.unique(
            labels, return_inverse=True, return_counts=True
        )
        self.rows = np.argsort(self.of_row, kind="stable")  # group by group
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.first, self.last = self.rows[self.starts], self.rows[self.starts + self.sizes - 1]

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def places(self) -> NDArray:
        """For each row, how many of its group come before it."""
        return self.place_of(self.of_row, np.arange(len(self.rows)))

    def members(self, group: int) -> NDArray:
        return self.rows[self.starts[group] :][: self.sizes[group]]

    def place_of(self, group: NDArray, row: NDArray) -> NDArray:
        """How many of a group come before any row."""
        return np.searchsorted(self._keys, group * len(self.rows) + row) - self.starts[group]

    def sample(self, group: NDArray, middle: NDArray, span: NDArray | int, count: int) -> NDArray:
        """(G, count) rows, evenly spread over the `span` nearest a place. A small group repeats."""
        width = np.minimum(self.sizes[group], span)
        low = self.starts[group] + np.clip(middle - width // 2, 0, self.sizes[group] - width)
        steps = np.rint(np.outer(width - 1, np.linspace(0, 1, count))).astype(int)
        return self.rows[low[:, None] + steps]

    def ranked(self, merit: NDArray) -> NDArray:
        """Like `rows`, with each group's best first."""
        return np.lexsort((-merit, self.of_row))

    def best(self, merit: NDArray) -> NDArray:
        return self.ranked(merit)[self.starts]

    def total(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values[self.rows], self.starts)

    def mean(self, values: NDArray, weight: NDArray) -> NDArray:
        return (self.total((values.T * weight).T).T / self.total(weight)).T

    @cached_property
    def _keys(self) -> NDArray:
        return self.of_row[self.rows] * len(self.rows) + self.rows


def runs(counts: NDArray) -> tuple[NDArray, NDArray]:
    """For runs of these lengths laid end to end, each item's run and its place in it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def in_batches(indices: NDArray, size: int) -> list[NDArray]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]
