from itertools import product

import numpy as np
import pytest

from nyc3dgeo.match.propagation import best_labels

STEP = 2.0


def problem(height, width, n_labels, seed, smoothness):
    random = np.random.default_rng(seed)
    return (
        random.uniform(0, 30, (2, n_labels, height, width)),
        random.uniform(0, 6, (2, height, width)),
        random.uniform(0, smoothness, (height - 1, width)),
        random.uniform(0, smoothness, (height, width - 1)),
    )


def brute_force(costs, bases, down, across):
    n_labels, height, width = costs.shape
    labels = np.array(list(product(range(n_labels), repeat=height * width)))
    labels = labels.reshape(-1, height, width)
    values = bases + STEP * labels
    energy = costs[labels, *np.indices((height, width))].sum(axis=(1, 2))
    energy += (down * np.diff(values, axis=1) ** 2).sum(axis=(1, 2))
    energy += (across * np.diff(values, axis=2) ** 2).sum(axis=(1, 2))
    return labels[energy.argmin()].tolist()


def solutions(height, width, n_labels, seed, smoothness, n_rounds):
    costs, bases, down, across = problem(height, width, n_labels, seed, smoothness)
    found = best_labels(costs, bases, STEP, down, across, n_rounds).tolist()
    best = [brute_force(*own, down, across) for own in zip(costs, bases, strict=True)]
    return found, best, costs.argmin(axis=1).tolist()


@pytest.mark.parametrize(("height", "width", "n_labels"), [(1, 6, 5), (6, 1, 5), (1, 3, 16)])
def test_one_round_solves_a_chain_exactly(height, width, n_labels):
    for seed in range(10):
        found, best, _ = solutions(height, width, n_labels, seed, 2.0, 1)

        assert found == best


def test_a_grid_with_loops_nearly_always_reaches_the_least_energy():
    results = [solutions(3, 3, 3, seed, 0.6, 2) for seed in range(20)]

    assert sum(found == best for found, best, _ in results) >= 18
    assert sum(unsmoothed == best for _, best, unsmoothed in results) <= 2
