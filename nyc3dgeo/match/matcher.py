"""Whether two sequences of views show one vehicle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import CPU
from nyc3dgeo.detect.encoder import load_encoder
from nyc3dgeo.detect.models import once
from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.match import odds
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.measures import likeness
from nyc3dgeo.match.palette import Palette
from nyc3dgeo.match.patches import Metric, Patches, cutout, own_tokens
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.match.rendering import Transfer
from nyc3dgeo.match.surface import Picture, Surface

SHORTLIST = 20

_FEWEST_PIXELS = 400  # of about 3,000 for a whole vehicle
_MOST_PAIRS = 3
_PALETTE = Palette(12, 48)
# Clear edges can overrule the shape head.
_SHAPE_FLOOR = 0.003


@dataclass(frozen=True, eq=False)
class Traits:
    """What the default matcher adds to the paper's."""

    colours: NDArray
    patches: Patches


@dataclass(frozen=True, eq=False)
class View:
    """All that is worked out once for a sighting."""

    pose: Pose  # in its glimpse
    size_px: float  # in the original picture
    picture: Picture
    surface: Surface
    traits: Traits | None = None

    @classmethod
    def of(cls, glimpse: Glimpse, pose: Pose) -> View:
        picture = Picture.of(glimpse.image, glimpse.may_be_own, pose)
        return cls(pose, glimpse.size_px, picture, Surface.of(picture))

    @property
    def is_usable(self) -> bool:
        return bool(self.picture.mask.sum() >= _FEWEST_PIXELS)


type Views = Sequence[View]


class Matcher:
    """`paper` is Guo et al.'s method, and `full` adds to it. Several threads may share one."""

    def __init__(self, name: str = "full", device: str = CPU) -> None:
        self.name = name
        self._network = once(partial(load_encoder, None, device))

    def look(self, glimpse: Glimpse) -> View:
        if self.name == "paper":
            return View.of(glimpse, Fitter(glimpse).fit())
        pose = Fitter(glimpse).fit(-np.log(glimpse.shape_probabilities + _SHAPE_FLOOR))
        view = View.of(glimpse, pose)
        bins = _PALETTE.bins(view.picture.image)[view.picture.mask]
        counts = np.bincount(bins, minlength=len(_PALETTE))
        patches = Patches.of(own_tokens(self._network(), cutout(glimpse, pose)), Metric.shipped())
        return replace(view, traits=Traits(_PALETTE.signature(counts), patches))

    def probability(self, a: Views, b: Views) -> float:
        """From appearance alone, at even prior odds."""
        return float(odds.probability(self.name, cues(a, b)))

    def scorer(self, gallery: Sequence[Views]) -> Callable[[Views], NDArray]:
        """Gives a query's scores against the gallery: the paper's measure, or the probability.

        The probability takes the costly steps only for the likeliest vehicles.
        """
        if self.name == "paper":
            return lambda query: np.array([cues(query, each)[0] for each in gallery])
        summaries = [np.array(column) for column in zip(*map(summary, gallery), strict=True)]

        def scores(query: Views) -> NDArray:
            row = odds.probability("quick", quick_cues(summary(query), summaries))
            for index in np.argsort(-row, kind="stable")[:SHORTLIST]:
                row[index] = self.probability(query, gallery[index])
            return row

        return scores


def nearest_pairs(a: Views, b: Views) -> list[tuple[View, View]]:
    """The few with the least turn between them, so that a longer sequence gets no better score."""

    def turn_deg(pair: tuple[View, ...]) -> float:
        return float(angle_between_deg(*(view.pose.angles_deg[0] for view in pair)))

    return sorted(product(a, b), key=turn_deg)[:_MOST_PAIRS]


def cues(targets: Views, references: Views) -> NDArray:
    """In the order of `odds.ODDS`."""
    rows = []
    for target, reference in nearest_pairs(targets, references):
        transfer = Transfer.of(reference.surface, target.picture)
        row = [likeness(transfer.fused(), target.picture.image, transfer.overlap)]
        if (a := target.traits) and (b := reference.traits):
            by_colour = float(odds.colour_cue(a.colours @ b.colours))
            row += [by_colour, odds.patch_cue(a.patches.agreement(b.patches), by_colour)]
        azimuths_deg = [view.pose.angles_deg[0] for view in (target, reference)]
        rows.append(row + odds.circumstances(azimuths_deg, [target.size_px, reference.size_px]))
    return np.mean(rows, axis=0)


def summary(views: Views) -> tuple[NDArray, NDArray]:
    traits = [view.traits for view in views if view.traits]
    colours = np.mean([each.colours for each in traits], axis=0)
    return colours, np.mean([each.patches.pooled for each in traits], axis=0)


def quick_cues(query: Sequence[NDArray], gallery: Sequence[NDArray]) -> NDArray:
    """For one summary against stacks of them."""
    return np.column_stack([odds.colour_cue(gallery[0] @ query[0]), gallery[1] @ query[1]])
