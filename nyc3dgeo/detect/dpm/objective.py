"""The convex problem of one round: the weights, given each example's stored placements.

An example costs the best of its placements' scores plus their losses, less the score of its belief.
"No vehicle" is a placement of every example, and scores 0. With only the belief besides, that is
the latent SVM's hinge. With rival placements and equation 2's losses, it is the WL-SSVM.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import logsumexp, softmax

from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.search import in_parallel
from nyc3dgeo.rows import Rows

# Each maximum is rounded off over this much score, which L-BFGS needs to converge.
SOFTNESS = 0.05
_NORM_SOFTNESS = 0.02
_LEAST_MOVE_WEIGHT = 0.03  # or a part would gain by leaving its anchor
_ITERATIONS = 80


class Entry(NamedTuple):
    example: int
    component: int
    features: NDArray
    loss: float
    is_belief: bool


@dataclass(frozen=True, eq=False)
class Entries(Rows):
    """Those of one component and its twin, all turned the original's way."""

    example: NDArray
    features: NDArray
    loss: NDArray
    is_belief: NDArray


type Stored = Mapping[int, Entries]  # by original component


def stored(model: Model, entries: Iterable[Entry]) -> Stored:
    by_component: dict[int, list[Entry]] = {own: [] for own in range(len(model))}
    for entry in entries:
        by_component[entry.component].append(entry)

    def block(component: int) -> Entries:
        own = by_component.pop(component)
        features = np.array([each.features for each in own], np.float32)
        return Entries(
            np.array([each.example for each in own], int),
            features.reshape(len(own), len(model.vector(component))),
            np.array([each.loss for each in own], float),
            np.array([each.is_belief for each in own], bool),
        )

    blocks = {}
    for original in model.originals:
        own, twin = block(original), model.twins[original]
        other = own if twin == original else block(twin)
        turned = model.mirrored(original, other.features)
        if twin == original:  # its weights are symmetric, so it sees only this part of a vector
            blocks[original] = replace(own, features=(own.features + turned) / 2)
        else:
            blocks[original] = Entries.joined([own, replace(other, features=turned)])
    return blocks


def flattened(model: Model) -> NDArray:
    return np.concatenate([model.vector(own) for own in model.originals]).astype(float)


class Objective:
    """`together` bounds the largest component's norm, which keeps their scores comparable.

    Otherwise it bounds each one's, and the components are separate linear SVMs.
    """

    def __init__(
        self, model: Model, vehicles: Stored, background: Stored, cost: float, *, together: bool
    ) -> None:
        self._model, self._cost, self._together = model, cost, together
        self._blocks = [
            (index, each[own])
            for each in (vehicles, background)
            for index, own in enumerate(model.originals)
        ]
        self._ends = np.cumsum([len(model.vector(own)) for own in model.originals])
        self._rows = np.cumsum([len(block) for _, block in self._blocks])[:-1]
        # A window of background is told from a vehicle with the same number.
        n_vehicle_rows = sum(map(len, vehicles.values()))
        numbers = np.concatenate([block.example for _, block in self._blocks])
        keys = 2 * numbers + (np.arange(len(numbers)) < n_vehicle_rows)
        examples, self._example = np.unique(keys, return_inverse=True)
        self._loss_of_none = (examples % 2).astype(float)
        self._loss = np.concatenate([block.loss for _, block in self._blocks])
        self._is_belief = np.concatenate([block.is_belief for _, block in self._blocks])

    def at(self, model: Model) -> float:
        return float(self(flattened(model))[0])

    def __call__(self, weights: NDArray) -> tuple[float, NDArray]:
        """Its value and gradient."""
        vectors = np.split(weights.astype(np.float32), self._ends[:-1])
        products = in_parallel(lambda each: each[1].features @ vectors[each[0]], self._blocks)
        scores = np.concatenate(list(products)).astype(float)
        augmented, top = scores + self._loss, self._loss_of_none.copy()
        np.maximum.at(top, self._example, augmented)
        odds = np.exp((augmented - top[self._example]) / SOFTNESS)
        total = np.bincount(self._example, odds) + np.exp((self._loss_of_none - top) / SOFTNESS)
        risk = np.sum(top + SOFTNESS * np.log(total)) - scores[self._is_belief].sum()
        pull = odds / total[self._example] - self._is_belief
        pull[np.abs(pull) < 1e-7] = 0  # denormal numbers are slow
        pulls = zip(np.split(pull.astype(np.float32), self._rows), self._blocks, strict=True)
        slopes = np.concatenate(
            list(in_parallel(lambda each: each[0] @ each[1][1].features, pulls))
        )

        norms = np.add.reduceat(weights**2, np.r_[0, self._ends[:-1]]) / 2
        penalty, shares = norms.sum(), np.ones(len(norms))
        if self._together:
            penalty = _NORM_SOFTNESS * logsumexp(norms / _NORM_SOFTNESS)
            shares = softmax(norms / _NORM_SOFTNESS)
        gradient = weights * np.repeat(shares, np.diff(self._ends, prepend=0))
        return penalty + self._cost * risk, gradient + self._cost * slopes.reshape(2, -1).sum(
            axis=0
        )

    def minimised(self) -> Model:
        model, lowest = self._model, np.full(self._ends[-1], -np.inf)
        for own, vector in zip(model.originals, np.split(lowest, self._ends[:-1]), strict=True):
            model.pieces(own, vector)[2][:, ::2] = _LEAST_MOVE_WEIGHT
        found = minimize(
            self,
            flattened(model),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lowest),
            options={"maxiter": _ITERATIONS, "ftol": 1e-6},
        )
        vectors = np.split(found.x.astype(np.float32), self._ends[:-1])
        return model.with_vectors(dict(zip(model.originals, vectors, strict=True)))
