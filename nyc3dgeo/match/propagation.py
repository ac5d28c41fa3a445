"""Min-sum belief propagation on a grid whose sites each have evenly spaced labels of their own."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


def best_labels(
    costs: NDArray, bases: NDArray, step: float, down: NDArray, across: NDArray, n_rounds: int
) -> NDArray:
    """Labels for C independent grids. Label k at a site stands for its base plus k steps.

    `costs` is (C, K, H, W) and `bases` (C, H, W). Neighbours pay their squared difference times a
    weight: (H - 1, W) `down` and (H, W - 1) `across`. A round sweeps every column both ways, then
    every row, so one round solves a single column or row exactly.
    """
    # The sites of a sweep's front lie last, so that they are worked on side by side.
    by_row, by_column = (2, 1, 0, 3), (3, 1, 0, 2)
    own_by_row, own_by_column = (_packed(costs, order) for order in (by_row, by_column))
    columns = (_packed(bases, (1, 0, 2)), step, np.tile(down.astype(np.float32), len(bases)))
    rows = (_packed(bases, (2, 0, 1)), step, np.tile(across.T.astype(np.float32), len(bases)))
    from_sides = np.zeros_like(own_by_column)
    for _ in range(n_rounds):
        evidence = own_by_row + from_sides.swapaxes(0, 3)
        vertical = _messages(np.ascontiguousarray(evidence), *columns)
        evidence = own_by_column + vertical.swapaxes(0, 3)
        from_sides = _messages(np.ascontiguousarray(evidence), *rows)
    return (evidence + from_sides).argmin(axis=1).transpose(1, 2, 0)


def _packed(array: NDArray, order: tuple[int, ...]) -> NDArray:
    return np.ascontiguousarray(array.transpose(order), dtype=np.float32)


def _messages(evidence: NDArray, bases: NDArray, step: float, weights: NDArray) -> NDArray:
    """What each site hears from its two neighbours along the first axis."""
    heard = np.zeros_like(evidence)
    flat = (*evidence.shape[:2], -1)
    arrays = (evidence.reshape(flat), bases.reshape(len(bases), -1), np.ascontiguousarray(weights))
    _sweep(*arrays, np.float32(step), heard.reshape(flat))
    return heard


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    evidence: NDArray, bases: NDArray, weights: NDArray, step: float, heard: NDArray
) -> None:
    length, n_labels, n_chains = evidence.shape
    message = np.empty((n_labels, n_chains), np.float32)
    belief, penalty = np.empty_like(message), np.empty((2 * n_labels - 1, n_chains), np.float32)
    for way in (1, -1):
        message.fill(0.0)
        for index in range(length - 1):
            sender = index if way > 0 else length - 1 - index
            receiver = sender + way
            link = min(sender, receiver)
            for k in range(n_labels):
                for c in range(n_chains):
                    # Only differences between labels matter, and small sums keep their precision.
                    belief[k, c] = evidence[sender, k, c] + message[k, c] - message[0, c]
            for shift in range(2 * n_labels - 1):
                offset = step * np.float32(shift - n_labels + 1)
                for c in range(n_chains):
                    difference = bases[sender, c] - bases[receiver, c] + offset
                    penalty[shift, c] = weights[link, c] * difference * difference
            for k in range(n_labels):
                out = message[k]
                out.fill(3e38)
                for j in range(n_labels):
                    own, paid = belief[j], penalty[j - k + n_labels - 1]
                    for c in range(n_chains):
                        out[c] = min(out[c], own[c] + paid[c])
                for c in range(n_chains):
                    heard[receiver, k, c] += out[c]
