"""The placements that a round learns from: on each vehicle, and the hardest of the background."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.dpm.examples import Backdrop
from nyc3dgeo.detect.dpm.level import LEVELS_PER_OCTAVE, Level, Region
from nyc3dgeo.detect.dpm.losses import margin_loss, output_loss
from nyc3dgeo.detect.dpm.model import NO_VIEWPOINT, ROOT_ROWS, Model, viewpoint_bins
from nyc3dgeo.detect.dpm.objective import SOFTNESS, Entries, Entry, Stored
from nyc3dgeo.detect.dpm.pyramid import regions
from nyc3dgeo.detect.dpm.search import in_parallel
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.match.joining.groups import Groups

# Background below this score does not pull on the weights.
_HARD = -1 - 2 * SOFTNESS
_WINDOWS_FOR_ONE, _MOST_NEW = 2500, 1500
_STEPS, _MARGIN_CELLS = np.array([-1, 0, 1]), 1.5


class Belief(NamedTuple):
    """The best placement that agrees with a label."""

    entries: list[Entry]  # its own first, then any rivals
    score: float
    shifts: NDArray
    to_label: NDArray  # from each edge of its root, in cells


def beliefs(model: Model, crops: Sequence[Crop], n_rivals: int = 0) -> list[Belief]:
    """A crop whose box no component of its viewpoint can match has none."""
    found = in_parallel(partial(_belief, model, n_rivals), enumerate(crops))
    return [each for each in found if each]


def _belief(model: Model, n_rivals: int, numbered: tuple[int, Crop]) -> Belief | None:
    number, crop = numbered
    (true_bin,) = viewpoint_bins(np.array([crop.azimuth_deg]))
    true_bin = true_bin if true_bin in model.bins else NO_VIEWPOINT
    levels = [Level(model, crop.image, each) for each in _around(model, number, crop, true_bin)]
    by_level = [np.argwhere(np.isfinite(level.scores)) for level in levels]
    pairs = list(zip(levels, by_level, strict=True))
    scores = np.concatenate([level.scores[*own.T] for level, own in pairs])
    boxes = np.concatenate([level.boxes(own) for level, own in pairs])
    places, owners = np.concatenate(by_level), [level for level, own in pairs for _ in own]
    truth = True, true_bin, True, model.bins[places[:, 2]], iou(boxes, crop.box[None])[:, 0]
    agreeing, losses = scores - output_loss(*truth), margin_loss(*truth)
    if not np.isfinite(agreeing).any():
        return None
    best = int(agreeing.argmax())
    # For each component, the wrong placement that most outbids the belief; then the worst of those.
    order = np.flatnonzero((losses > 0) & (scores + losses > scores[best] - 1))
    order = order[np.argsort(-(scores + losses)[order], kind="stable")]
    rivals = order[np.sort(np.unique(places[order, 2], return_index=True)[1])][:n_rivals]
    entries = [
        Entry(number, places[i, 2], next(owners[i].features(places[[i]])), losses[i], i == best)
        for i in (best, *rivals)
    ]
    to_label = (crop.box - boxes[best]) / owners[best].cell_px
    return Belief(entries, scores[best], owners[best].shifts(places[[best]])[0], to_label)


def _around(model: Model, number: int, crop: Crop, true_bin: int) -> Iterator[Region]:
    """Three scales, each off by a fixed part of a step and of a cell, as a photo's levels are."""
    random, size_px = np.random.default_rng(number), crop.box[2:] - crop.box[:2]
    widths = model.widths[(model.bins == true_bin) | (true_bin == NO_VIEWPOINT)]
    width = widths[np.abs(np.log(widths / ROOT_ROWS * size_px[1] / size_px[0])).argmin()]
    fitting_px = np.sqrt(size_px.prod() / (width * ROOT_ROWS))
    for step in _STEPS + random.uniform(-0.5, 0.5):
        cell_px = fitting_px * 2 ** (step / LEVELS_PER_OCTAVE)
        half_px = np.maximum(size_px, np.array([width, ROOT_ROWS]) * cell_px) / 2
        centre = (crop.box[:2] + crop.box[2:]) / 2 + random.uniform(-0.5, 0.5, 2) * cell_px
        reach_px = half_px + (_MARGIN_CELLS - 0.5) * cell_px
        yield Region.covering(np.r_[centre - reach_px, centre + reach_px], cell_px)


def hard_negatives(model: Model, backdrops: dict[int, Backdrop]) -> Iterator[Entry]:
    """A window keeps its number from round to round, so one found again is the same example."""
    levels = (
        (number, each, index, region)
        for number, each in backdrops.items()
        for index, region in enumerate(regions(*each.image.shape[1::-1]))
    )
    return chain.from_iterable(in_parallel(lambda each: _hardest(model, *each), levels))


def _hardest(
    model: Model, number: int, backdrop: Backdrop, index: int, region: Region
) -> list[Entry]:
    level = Level(model, backdrop.image, region)
    places = level.peaks(_HARD)
    places = places[backdrop.is_background(level.boxes(places))]
    places = places[np.argsort(-level.scores[*places.T], kind="stable")]
    # Each component gets its own, or the worst would take all. Large levels hold most windows.
    places = places[Groups(places[:, 2]).places <= level.scores[..., 0].size // _WINDOWS_FOR_ONE]
    windows = (number << 40) + (index << 30) + np.ravel_multi_index(places.T, level.scores.shape)
    loss = float(margin_loss(False, NO_VIEWPOINT, True, NO_VIEWPOINT, 0))
    found = zip(windows.tolist(), places[:, 2].tolist(), level.features(places), strict=True)
    return [Entry(*each, loss, False) for each in found]


def still_hard(model: Model, old: Stored, new: Stored) -> Stored:
    """The old background that holds the weights where they are, and the worst of the new.

    To drop any that does would let the weights swing back to what it cured.
    """
    kept = {}
    for own in model.originals:
        old_scores, new_scores = (each[own].features @ model.vector(own) for each in (old, new))
        worst = np.argsort(-new_scores, kind="stable")[:_MOST_NEW]
        kept[own] = Entries.joined(
            [old[own].take(old_scores >= _HARD - 0.15), new[own].take(worst)]
        )
    return kept
