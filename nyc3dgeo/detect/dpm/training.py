"""The rounds of training: a linear SVM for each component, then their mixture, then the parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nyc3dgeo.detect.dpm import finishing, starting
from nyc3dgeo.detect.dpm.examples import Examples
from nyc3dgeo.detect.dpm.mining import beliefs, hard_negatives, still_hard
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.objective import Objective, Stored, stored

LSVM, WL_SSVM = "lsvm", "wl-ssvm"
SVMS, MIXTURE, PARTS = "linear SVMs", "mixture of roots", "parts"

_N_RIVALS = {LSVM: 0, WL_SSVM: 3}


@dataclass(frozen=True)
class Recipe:
    loss: str = WL_SSVM
    unsupervised: bool = False
    seed: int = 0
    most_per_bin: int = 500
    cost: float = 0.002
    # Each round's stage, and the share of the photos that it searches for background.
    rounds: tuple[tuple[str, float], ...] = (
        *((SVMS, share) for share in (0.05, 0.15, 0.5)),
        (MIXTURE, 0.5),
        *((PARTS, share) for share in (0.15, 0.35, 0.5, 0.5, 0.5)),
    )


class Round(NamedTuple):
    stage: str
    vehicles: int
    background: int
    objective_before: float
    objective_after: float


@dataclass(frozen=True, eq=False)
class Progress:
    """All that the next round needs."""

    model: Model
    background: Stored
    rounds: list[Round] = field(default_factory=list)


def rounds(examples: Examples, recipe: Recipe, resumed: Progress | None = None) -> Iterator[Progress]:
    """The state after each round that is left. The same inputs give the same numbers."""
    blank, warped = starting.start(examples.crops, unsupervised=recipe.unsupervised)
    clear = stored(blank, warped)
    progress = resumed or Progress(_with_noise(blank, recipe.seed), stored(blank, []))
    count = len(examples.backdrops)
    ends = np.cumsum([0, *(np.ceil(share * count) for _, share in recipe.rounds)]).astype(int)
    for index in range(len(progress.rounds), len(recipe.rounds)):
        stage, model, background = recipe.rounds[index][0], progress.model, progress.background
        with threadpool_limits(1, "blas"):
            if stage == PARTS and not model.n_parts:
                model = starting.with_parts(model)
                background = stored(model, [])
            vehicles = clear
            if stage != SVMS:
                n_rivals = 0 if recipe.unsupervised else _N_RIVALS[recipe.loss]
                found = beliefs(model, examples.crops, n_rivals)
                vehicles = stored(model, chain.from_iterable(each.entries for each in found))
                del found
            searched = {n % count: examples.backdrops[n % count] for n in range(*ends[index:][:2])}
            background = still_hard(model, background, stored(model, hard_negatives(model, searched)))
            objective = Objective(model, vehicles, background, recipe.cost, together=stage != SVMS)
            model, before, after = objective.minimised()
        n_vehicles = sum(int(each.is_belief.sum()) for each in vehicles.values())
        done = Round(stage, n_vehicles, sum(map(len, background.values())), before, after)
        yield (progress := Progress(model, background, [*progress.rounds, done]))


def finished(model: Model, examples: Examples, held_out: Examples) -> Model:
    with threadpool_limits(1, "blas"):
        model = finishing.with_box_weights(model, beliefs(model, examples.crops))
        return finishing.calibrated(model, held_out)


def _with_noise(model: Model, seed: int) -> Model:
    """Its hardest windows are then as good as random ones, which the first round wants."""
    noise = np.random.default_rng(seed).normal(0, 1e-3, model.roots.shape).astype(np.float32)
    noisy = replace(model, roots=noise)
    return model.with_vectors({own: noisy.vector(own) for own in model.originals})
