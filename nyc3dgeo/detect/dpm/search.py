"""Slides the model over a photo's regions, and keeps the candidates."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.detect.dpm.level import Level, Region
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.geometry.boxes import MAX_OVERLAP, iou, suppress
from nyc3dgeo.rows import Rows

LEAST_SCORE = -1.0  # the margin to which training pushes the background

# A candidate goes only if it is nearly a better one of the same viewpoint: geography would give
# both the same verdict.
_SAME_PLACEMENT = 0.6
_MOST_PEAKS, _MOST_CANDIDATES = 1000, 200


@dataclass(frozen=True, eq=False)
class Candidates(Rows):
    boxes: NDArray
    scores: NDArray  # the model's own
    components: NDArray

    def probabilities(self, model: Model) -> NDArray:
        return expit(model.platt[0] * self.scores + model.platt[1])

    def suppressed(self) -> Candidates:
        return self.take(suppress(iou(self.boxes, self.boxes) > MAX_OVERLAP, self.scores))


def candidates(
    model: Model, image: NDArray, regions: Iterable[Region], least: float = LEAST_SCORE
) -> Candidates:
    """Best first, before non-maxima suppression. Hold BLAS to one thread around this."""
    none = Candidates(np.empty((0, 4)), np.empty(0), np.empty(0, int))
    found = Candidates.joined(
        [none, *in_parallel(partial(_found_in, model, image, least), regions)]
    )
    found = found.take(np.argsort(-found.scores, kind="stable")[:_MOST_PEAKS])
    is_same = iou(found.boxes, found.boxes) > _SAME_PLACEMENT
    is_same &= found.components[:, None] == found.components
    return found.take(suppress(is_same, found.scores)[:_MOST_CANDIDATES])


def box_inputs(shifts: NDArray) -> NDArray:
    return np.column_stack([shifts.reshape(len(shifts), 2 * shifts.shape[1]), np.ones(len(shifts))])


def in_parallel[A, B](work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """In order. The work must not call this in turn."""
    return _pool().map(work, items, buffersize=4 * cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cpu_count())


def _found_in(model: Model, image: NDArray, least: float, region: Region) -> Candidates:
    level = Level(model, image, region)
    places = level.peaks(least)
    places = places[np.argsort(-level.scores[*places.T], kind="stable")[:_MOST_PEAKS]]
    components = places[:, 2]
    moved = np.einsum("ni,nie->ne", box_inputs(level.shifts(places)), model.box_weights[components])
    boxes = level.boxes(places, moved).clip(0, np.tile(image.shape[1::-1], 2))
    return Candidates(boxes, level.scores[*places.T].astype(float), components)
