"""The 31 features of Felzenszwalb et al. for each cell: 18 directions, 9 axes and 4 energies."""

from functools import cache

import numba
import numpy as np
from numpy.typing import NDArray

N_FEATURES = 31
PART_CELL_PX, ROOT_CELL_PX = 4, 8
# Where each feature goes when the picture is mirrored left to right.
MIRRORED = np.r_[(9 - np.arange(18)) % 18, 18 + (9 - np.arange(9)) % 9, 28, 27, 30, 29]

_N_DIRECTIONS = 18
_CEILING = 0.2
# A block whose gradients are under about one grey level shows noise, which is not amplified.
_QUIET = 4.0 * PART_CELL_PX**4


def hog(image: NDArray, *, with_parts: bool = True) -> tuple[NDArray, NDArray]:
    """The (rows, columns, 31) root cells of a uint8 RGB image, and its part cells of half the size.

    The image's sides are multiples of ROOT_CELL_PX.
    """
    fine = _histograms(np.ascontiguousarray(image), _directions())
    parts = _normalised(fine) if with_parts else np.empty((0, 0, N_FEATURES), np.float32)
    return _normalised(_pooled(fine)), parts


def mirrored(cells: NDArray) -> NDArray:
    """The features, or a filter, for the mirror image. The last axes are columns and features."""
    return cells[..., ::-1, :][..., MIRRORED]


@cache
def _directions() -> NDArray:
    """From 0 to 18, for each pair of differences down and across."""
    down, across = np.mgrid[-255:256, -255:256]
    return (np.arctan2(down, across) / (2 * np.pi) % 1 * _N_DIRECTIONS).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _histograms(image: NDArray, directions: NDArray) -> NDArray:
    """Each pixel's strongest channel votes for two directions in each of four cells."""
    height, width = image.shape[:2]
    n_rows, n_columns = height // PART_CELL_PX, width // PART_CELL_PX
    # A border of cells, and a 19th direction that wraps round, spare the loop any test.
    votes = np.zeros((n_rows + 2, (n_columns + 2) * 20), np.float32)
    line = np.empty((n_columns + 2) * 20, np.float32)
    for y in range(height):
        above, here, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        line[:] = 0
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            across = down = strongest = np.int32(0)
            for channel in range(3):
                dx = np.int32(here[right, channel]) - np.int32(here[left, channel])
                dy = np.int32(below[x, channel]) - np.int32(above[x, channel])
                is_stronger = dx * dx + dy * dy > strongest
                across, down = (dx if is_stronger else across), (dy if is_stronger else down)
                strongest = dx * dx + dy * dy if is_stronger else strongest
            direction = directions[np.uint32(down + 255), np.uint32(across + 255)]
            strength, first = np.sqrt(np.float32(strongest)), np.uint32(direction)
            upper = strength * (direction - np.float32(first))
            lower = strength - upper
            share = (np.float32((x + 2) & 3) + np.float32(0.5)) / np.float32(PART_CELL_PX)
            at = np.uint32(((x + 2) >> 2) * 20) + first
            line[at] += lower - lower * share
            line[at + np.uint32(1)] += upper - upper * share
            line[at + np.uint32(20)] += lower * share
            line[at + np.uint32(21)] += upper * share
        share = (np.float32((y + 2) & 3) + np.float32(0.5)) / np.float32(PART_CELL_PX)
        upper_row, lower_row = votes[(y + 2) >> 2], votes[((y + 2) >> 2) + 1]
        for index in range(len(line)):
            upper_row[index] += line[index] - line[index] * share
            lower_row[index] += line[index] * share
    cells = votes.reshape(n_rows + 2, n_columns + 2, 20)[1:-1, 1:-1]
    histograms = np.empty((n_rows, n_columns, _N_DIRECTIONS), np.float32)
    for row in range(n_rows):
        for column in range(n_columns):
            for index in range(_N_DIRECTIONS):
                histograms[row, column, index] = cells[row, column, index]
            histograms[row, column, 0] += cells[row, column, _N_DIRECTIONS]
    return histograms


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pooled(fine: NDArray) -> NDArray:
    """Cells of twice the size, with the same tent of weights, so the pixels are read only once."""
    n_rows, n_columns = fine.shape[0] // 2, fine.shape[1] // 2
    coarse = np.zeros((n_rows, n_columns, _N_DIRECTIONS), np.float32)
    tent = np.array([1, 3, 3, 1], np.float32) / np.float32(8)
    for row in range(n_rows):
        for i in range(4):
            source = fine[min(max(2 * row + i - 1, 0), 2 * n_rows - 1)]
            for column in range(n_columns):
                for j in range(4):
                    x, weight = (
                        min(max(2 * column + j - 1, 0), 2 * n_columns - 1),
                        tent[i] * tent[j],
                    )
                    for index in range(_N_DIRECTIONS):
                        coarse[row, column, index] += weight * source[x, index]
    return coarse


@numba.njit(cache=True, nogil=True, fastmath=True)
def _normalised(histograms: NDArray) -> NDArray:
    n_rows, n_columns = histograms.shape[:2]
    energy = np.zeros((n_rows, n_columns), np.float32)
    for row in range(n_rows):
        for column in range(n_columns):
            for axis in range(9):
                both = histograms[row, column, axis] + histograms[row, column, axis + 9]
                energy[row, column] += both * both
    scales = np.empty((n_rows + 1, n_columns + 1), np.float32)  # of the block around each corner
    for row in range(n_rows + 1):
        up, down = energy[max(row - 1, 0)], energy[min(row, n_rows - 1)]
        for column in range(n_columns + 1):
            left, right = max(column - 1, 0), min(column, n_columns - 1)
            block = up[left] + up[right] + down[left] + down[right]
            scales[row, column] = 1 / np.sqrt(block + np.float32(_QUIET))

    features = np.empty((n_rows, n_columns, N_FEATURES), np.float32)
    top, half, unit = np.float32(_CEILING), np.float32(0.5), np.float32(_N_DIRECTIONS**-0.5)
    for row in range(n_rows):
        for column in range(n_columns):
            a, b = scales[row, column], scales[row, column + 1]
            c, d = scales[row + 1, column], scales[row + 1, column + 1]
            sum_a = sum_b = sum_c = sum_d = np.float32(0)
            for index in range(_N_DIRECTIONS):
                v = histograms[row, column, index]
                va, vb, vc, vd = min(v * a, top), min(v * b, top), min(v * c, top), min(v * d, top)
                features[row, column, index] = half * (va + vb + vc + vd)
                sum_a, sum_b, sum_c, sum_d = sum_a + va, sum_b + vb, sum_c + vc, sum_d + vd
            for axis in range(9):
                v = histograms[row, column, axis] + histograms[row, column, axis + 9]
                total = min(v * a, top) + min(v * b, top) + min(v * c, top) + min(v * d, top)
                features[row, column, 18 + axis] = half * total
            features[row, column, 27], features[row, column, 28] = unit * sum_a, unit * sum_b
            features[row, column, 29], features[row, column, 30] = unit * sum_c, unit * sum_d
    return features
