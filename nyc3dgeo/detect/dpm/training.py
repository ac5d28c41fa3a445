"""The rounds of training: a linear SVM for each component, then their mixture, then the parts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.dpm import finishing, starting
from nyc3dgeo.detect.dpm.examples import Backdrop, Examples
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
    # Each round's stage, and the shares of the photos that it searches, with a fit after each.
    rounds: tuple[tuple[str, tuple[float, ...]], ...] = (
        (SVMS, (0.03, 0.05, 0.1, 0.2, 0.4)),
        (MIXTURE, (0.2, 0.3)),
        (PARTS, (0.04, 0.06, 0.1, 0.15)),
        (PARTS, (0.15, 0.2, 0.3)),
        (PARTS, (0.3, 0.4)),
        (PARTS, (0.5, 0.5)),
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


def rounds(
    examples: Examples, recipe: Recipe, resumed: Progress | None = None
) -> Iterator[Progress]:
    """The state after each round that is left. The same inputs give the same numbers."""
    blank, warped = starting.start(examples.crops, unsupervised=recipe.unsupervised)
    clear = stored(blank, warped)
    progress = resumed or Progress(_with_noise(blank, recipe.seed), stored(blank, []))
    count, photos = len(examples.backdrops), cycle(enumerate(examples.backdrops))
    for index, (stage, shares) in enumerate(recipe.rounds):
        batches = [dict(islice(photos, math.ceil(share * count))) for share in shares]
        if index >= len(progress.rounds):
            with threadpool_limits(1, "blas"):
                progress = _round(progress, stage, batches, examples.crops, clear, recipe)
            yield progress


def _round(
    progress: Progress,
    stage: str,
    batches: list[dict[int, Backdrop]],
    crops: list[Crop],
    clear: Stored,
    recipe: Recipe,
) -> Progress:
    model, background, vehicles = progress.model, progress.background, clear
    if stage == PARTS and not model.n_parts:
        model = starting.with_parts(model)
        background = stored(model, [])
    if stage != SVMS:
        n_rivals = 0 if recipe.unsupervised else _N_RIVALS[recipe.loss]
        entries = (each for found in beliefs(model, crops, n_rivals) for each in found.entries)
        vehicles = stored(model, entries)
    at_start = model
    for batch in batches:
        background = still_hard(model, background, stored(model, hard_negatives(model, batch)))
        objective = Objective(model, vehicles, background, recipe.cost, together=stage != SVMS)
        model = objective.minimised()
    n_vehicles = sum(int(each.is_belief.sum()) for each in vehicles.values())
    n_windows = sum(map(len, background.values()))
    done = Round(stage, n_vehicles, n_windows, objective.at(at_start), objective.at(model))
    return Progress(model, background, [*progress.rounds, done])


def finished(model: Model, examples: Examples, held_out: Examples) -> Model:
    with threadpool_limits(1, "blas"):
        model = finishing.with_box_weights(model, beliefs(model, examples.crops))
        return finishing.calibrated(model, held_out)


def _with_noise(model: Model, seed: int) -> Model:
    """Its hardest windows are then as good as random ones, which the first round wants."""
    noise = np.random.default_rng(seed).normal(0, 1e-3, model.roots.shape).astype(np.float32)
    noisy = replace(model, roots=noise)
    return model.with_vectors({own: noisy.vector(own) for own in model.originals})
