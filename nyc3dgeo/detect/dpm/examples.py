"""What training learns from: crops of vehicles, and photos to take background from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.dpm.model import N_BINS, NO_VIEWPOINT, viewpoint_bins
from nyc3dgeo.geometry.boxes import area, intersection, iou

_HELD_OUT = 0.12
_MOST_OF_A_GROUP = 25  # in a bin: a followed van is one vehicle, however many frames show it
_MOST_OCCLUSION, _LEAST_PX = 1, 20
_BACKGROUND_OVERLAP = 0.3


@dataclass(frozen=True, eq=False)
class Backdrop:
    image: NDArray
    vehicles: NDArray  # (N, 4) boxes
    ignored: NDArray  # (M, 4) regions that may hold any number

    def is_background(self, boxes: NDArray) -> NDArray:
        is_vehicle = iou(boxes, self.vehicles).max(axis=1, initial=0) > _BACKGROUND_OVERLAP
        inside = intersection(boxes, self.ignored).max(axis=1, initial=0)
        return ~is_vehicle & (inside < _BACKGROUND_OVERLAP * area(boxes))


@dataclass(frozen=True, eq=False)
class Examples:
    crops: list[Crop]
    backdrops: list[Backdrop]


def split(
    crop_sets: Sequence[Sequence[Crop]],
    backdrop_sets: Sequence[Sequence[Backdrop]],
    most_per_bin: int,
    random: np.random.Generator,
) -> tuple[Examples, Examples]:
    """Those to learn from, and those held out to calibrate on, which share no group with them."""
    learned: list[list[Crop]] = []
    held: list[list[Crop]] = []
    for crops in crop_sets:
        usable = [
            crops[index] for index in random.permutation(len(crops)) if _is_usable(crops[index])
        ]
        groups = list(dict.fromkeys(crop.group for crop in usable))
        held_groups = set(groups[len(groups) - round(_HELD_OUT * len(groups)) :])
        learned.append([crop for crop in usable if crop.group not in held_groups])
        held.append([crop for crop in usable if crop.group in held_groups])
    # Photos that follow one another are alike, so a set is cut in two and not dealt out.
    cuts = [len(each) - round(_HELD_OUT * len(each)) for each in backdrop_sets]
    parts = [(each[:cut], each[cut:]) for each, cut in zip(backdrop_sets, cuts, strict=True)]
    return (
        Examples(_balanced(learned, most_per_bin), _in_turn([first for first, _ in parts])),
        Examples(
            _balanced(held, round(_HELD_OUT * most_per_bin) + 1),
            _in_turn([last for _, last in parts]),
        ),
    )


def folded_bin(crop: Crop) -> int:
    """A crop teaches its bin and that bin's mirror image. This is the lower of the two."""
    (own,) = viewpoint_bins(np.array([crop.azimuth_deg])).tolist()
    return own if own == NO_VIEWPOINT else min(own, N_BINS - own)


def _is_usable(crop: Crop) -> bool:
    is_large = crop.box[3] - crop.box[1] >= _LEAST_PX
    return bool(is_large and crop.occlusion <= _MOST_OCCLUSION and not crop.is_truncated)


def _balanced(crop_sets: list[list[Crop]], most_per_bin: int) -> list[Crop]:
    """Each set gives a bin as many as the others, until it runs out."""
    by_bin: dict[int, list[list[Crop]]] = defaultdict(lambda: [[] for _ in crop_sets])
    taken: Counter[tuple[int, int, str]] = Counter()
    for index, crops in enumerate(crop_sets):
        for crop in crops:
            taken[key := (index, folded_bin(crop), crop.group)] += 1
            if taken[key] <= _MOST_OF_A_GROUP:
                by_bin[key[1]][index].append(crop)
    # Those with no viewpoint spread over all the bins.
    most = defaultdict(lambda: most_per_bin, {NO_VIEWPOINT: most_per_bin * N_BINS // 2})
    return [crop for own, sets in sorted(by_bin.items()) for crop in _in_turn(sets)[: most[own]]]


def _in_turn[T](sets: Sequence[Sequence[T]]) -> list[T]:
    return [each for each in chain.from_iterable(zip_longest(*sets)) if each is not None]
