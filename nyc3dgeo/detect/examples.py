"""Choose the views of a crop set that the heads learn from, and those that test them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.augment import degrade
from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.encoder import Encoder
from nyc3dgeo.detect.pixels import cut
from nyc3dgeo.geometry.vehicle import TYPES, angle_between_deg
from nyc3dgeo.progress import track

_HELD_OUT_SHARE = 0.2
_VIEWS_PER_ROOT_CROP = 160
_MOST_VIEWS_PER_CROP = 4


@dataclass(frozen=True, eq=False)
class Examples:
    """One row for each view of a crop."""

    features: NDArray
    azimuths_deg: NDArray  # NaN if unknown
    types: NDArray  # (N, 8) those that it may be; none if unknown
    held_out: NDArray


def hold_out(crops: Sequence[Crop], random: np.random.Generator) -> NDArray:
    """Marks whole groups, up to a fifth of the crops."""
    _, group, sizes = np.unique([c.group for c in crops], return_inverse=True, return_counts=True)
    room = _HELD_OUT_SHARE * len(crops)
    chosen = np.zeros(len(sizes), dtype=bool)
    for index in random.permutation(len(sizes)):
        if sizes[index] <= room:
            chosen[index] = True
            room -= sizes[index]
    return chosen[group]


def view_count(crops: Sequence[Crop]) -> int:
    """Grows slowly with a set's size, so that a large set does not drown a small one."""
    if all(np.isnan(crop.azimuth_deg) for crop in crops):
        return len(crops)
    return round(min(_VIEWS_PER_ROOT_CROP * len(crops) ** 0.5, _MOST_VIEWS_PER_CROP * len(crops)))


def degraded_examples(
    name: str,
    crops: Sequence[Crop],
    held_out: NDArray,
    count: int,
    encoder: Encoder,
    random: np.random.Generator,
) -> Examples:
    """`count` street-like views, every second one mirrored, and more of the rarer viewpoints."""
    azimuths_deg = np.array([crop.azimuth_deg for crop in crops])
    sector = np.nan_to_num(angle_between_deg(azimuths_deg, 0) // 20, nan=10).astype(int)
    shares = np.cumsum(np.bincount(sector)[sector] ** -0.5)
    chosen = np.searchsorted(shares, (np.arange(count) + 0.5) / count * shares[-1])
    sides = np.resize([1, -1], count)

    def views() -> Iterator[NDArray]:
        for index, side in track(zip(chosen, sides, strict=True), f"Encoding {name}", count):
            yield degrade(crops[index], crops, random)[:, ::side]

    return Examples(
        encoder.encode(views()),
        sides * azimuths_deg[chosen] % 360,
        _possible_types(crops)[chosen],
        held_out[chosen],
    )


def plain_examples(crops: Sequence[Crop], encoder: Encoder) -> Examples:
    """Held-out crops as they are."""
    return Examples(
        encoder.encode(cut(crop.image, crop.box) for crop in crops),
        np.array([crop.azimuth_deg for crop in crops]),
        _possible_types(crops),
        np.ones(len(crops), dtype=bool),
    )


def _possible_types(crops: Sequence[Crop]) -> NDArray:
    marks = [[name in crop.types for name in TYPES] for crop in crops]
    return np.array(marks, dtype=bool).reshape(-1, len(TYPES))
