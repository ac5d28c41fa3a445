"""Filter responses and their distance transform, each for a whole bank of filters at once."""

import numba
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

# A part moves at most this many of its cells from its anchor, as in voc-release5.
REACH = 4
SHIFTS = np.arange(-REACH, REACH + 1)

_BLOCK_FLOATS = 1 << 17  # a block of windows stays in the cache while it is multiplied
_FAR_BELOW = np.float32(-1e30)


def responses(cells: NDArray, bank: NDArray) -> NDArray:
    """The dot product of (height, width, features, N) filters at each place where they fit."""
    height, width, n_features, n_filters = bank.shape
    n_rows, n_columns = cells.shape[0] - height + 1, cells.shape[1] - width + 1
    row, column, item = cells.strides
    shape = n_rows, n_columns, height, width * n_features
    windows, matrix = (
        as_strided(cells, shape, (row, column, row, item)),
        bank.reshape(-1, n_filters),
    )
    result = np.empty((n_rows, n_columns, n_filters), np.float32)
    step = max(_BLOCK_FLOATS // (n_columns * len(matrix)), 1)
    for start in range(0, n_rows, step):
        block = windows[start : start + step].reshape(-1, len(matrix))
        np.matmul(block, matrix, out=result[start : start + step].reshape(-1, n_filters))
    return result


@numba.njit(cache=True, nogil=True, fastmath=True)
def distance_transform(scores: NDArray, across: NDArray, down: NDArray) -> NDArray:
    """For each second row and column, the best of (rows, columns, N) scores less the move's cost.

    `across` and `down` are (shifts, N) costs. They add, so each axis takes a pass of its own, and
    the innermost loop runs over the filters, which the processor does eight at a time.
    """
    n_rows, n_columns, n_filters = scores.shape
    by_row = np.empty((n_rows, (n_columns + 1) // 2, n_filters), np.float32)
    for y in range(n_rows):
        _best_along(scores[y], across, by_row[y])
    best = np.full(((n_rows + 1) // 2, by_row.shape[1], n_filters), _FAR_BELOW)
    for y in range(len(best)):
        for source in range(max(2 * y - REACH, 0), min(2 * y + REACH + 1, n_rows)):
            cost, row, out = down[source - 2 * y + REACH], by_row[source], best[y]
            for x in range(len(out)):
                for index in range(n_filters):
                    out[x, index] = max(out[x, index], row[x, index] - cost[index])
    return best


@numba.njit(cache=True, nogil=True, fastmath=True)
def _best_along(row: NDArray, costs: NDArray, out: NDArray) -> None:
    for x in range(len(out)):
        out[x] = _FAR_BELOW
        for source in range(max(2 * x - REACH, 0), min(2 * x + REACH + 1, len(row))):
            shift = source - 2 * x + REACH
            for index in range(row.shape[1]):
                out[x, index] = max(out[x, index], row[source, index] - costs[shift, index])


@numba.njit(cache=True, nogil=True, fastmath=True)
def add_parts(totals: NDArray, best: NDArray, anchors: NDArray) -> None:
    """To each root's (rows, columns, components) score, that of each part at its (x, y) anchor."""
    n_components, n_parts = anchors.shape[:2]
    for y in range(len(totals)):
        for component in range(n_components):
            for part in range(n_parts):
                dx, dy = anchors[component, part]
                row, index = best[y + dy], component * n_parts + part
                for x in range(min(totals.shape[1], len(row) - dx)):
                    totals[y, x, component] += row[x + dx, index]


@numba.njit(cache=True, nogil=True)
def best_shifts(
    scores: NDArray, across: NDArray, down: NDArray, anchors: NDArray, places: NDArray
) -> NDArray:
    """The (x, y) moves that the distance transform chose, for roots at (y, x, component) places."""
    n_parts = anchors.shape[1]
    shifts = np.zeros((len(places), n_parts, 2), np.int64)
    for place, (row, column, component) in enumerate(places):
        for part in range(n_parts):
            index, best = component * n_parts + part, _FAR_BELOW
            x0, y0 = (
                2 * (column + anchors[component, part, 0]),
                2 * (row + anchors[component, part, 1]),
            )
            for y in range(max(y0 - REACH, 0), min(y0 + REACH + 1, scores.shape[0])):
                for x in range(max(x0 - REACH, 0), min(x0 + REACH + 1, scores.shape[1])):
                    cost = across[x - x0 + REACH, index] + down[y - y0 + REACH, index]
                    if scores[y, x, index] - cost > best:
                        best = scores[y, x, index] - cost
                        shifts[place, part, 0], shifts[place, part, 1] = x - x0, y - y0
    return shifts
