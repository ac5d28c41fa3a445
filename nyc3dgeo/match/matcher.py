"""Whether two sequences of views show one vehicle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nyc3dgeo.detect import CPU
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.measures import measures
from nyc3dgeo.match.rendering import Transfer
from nyc3dgeo.match.surface import Picture, Surface

_FEWEST_PIXELS = 400
_SLOPE, _EVEN = 25.0, 0.48


@dataclass(frozen=True, eq=False)
class View:
    picture: Picture
    surface: Surface

    @property
    def is_usable(self) -> bool:
        return bool(self.picture.mask.sum() >= _FEWEST_PIXELS)


class Matcher:
    def __init__(self, name: str = "full", device: str = CPU) -> None:
        self.name, self._device = name, device

    def look(self, glimpse: Glimpse) -> View:
        picture = Picture.of(glimpse.image, glimpse.may_be_own, Fitter(glimpse).fit())
        return View(picture, Surface.of(picture))

    def probability(self, a: Sequence[View], b: Sequence[View]) -> float:
        return float(expit(_SLOPE * (np.mean([_measure(x, y) for x in a for y in b]) - _EVEN)))


def _measure(target: View, reference: View) -> float:
    transfer = Transfer.of(reference.surface, target.picture)
    mask = target.picture.mask & (transfer.parts >= 0)
    return measures(transfer.fused(), target.picture.image, mask).mean()
