"""The views of crops that the heads learn from, each with the answers that its labels allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from nyc3dgeo.detect.augment import degrade
from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.pixels import cut
from nyc3dgeo.detect.renders import render_crop
from nyc3dgeo.detect.tasks import EDGES, REACHES
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.shapes.designs import DESIGNS

_HELD_OUT_SHARE = 0.15
_RENDERED_SHARE = 0.2
_AZIMUTH_ERROR_DEG = 4.0
# Data sets measure height more alike than length or width.
_SIZE_ERROR = np.array([0.07, 0.07, 0.035])
_OTHER_TYPE = 0.02
_CLEARLY_HIDDEN = 0.15


@dataclass(frozen=True, eq=False)
class Views:
    pixels: NDArray  # (N, CROP_PX, CROP_PX, 3)
    # By task, (N, bins) likelihoods of the label. A row of zeros has no label.
    targets: dict[str, NDArray]


def hold_out(crops: Sequence[Crop]) -> NDArray:
    """Marks whole groups, and the same ones each time."""
    _, group, sizes = np.unique([c.group for c in crops], return_inverse=True, return_counts=True)
    room = _HELD_OUT_SHARE * len(crops)
    chosen = np.zeros(len(sizes), dtype=bool)
    for index in np.random.default_rng(0).permutation(len(sizes)):
        if sizes[index] <= room:
            chosen[index] = True
            room -= sizes[index]
    return chosen[group]


class Sampler:
    """Street-like views of the crops and of our renders; more of small sets and of rare labels."""

    def __init__(self, sets: Sequence[Sequence[Crop]], n_renders: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        shares = np.array([_worth(crops) for crops in sets])
        shares *= (1 - _RENDERED_SHARE) / shares.sum()
        renders = [render_crop(self._random) for _ in range(n_renders)]
        self._crops = [crop for crops in (*sets, renders) for crop in crops]
        odds = [share * _rarity(crops) for share, crops in zip(shares, sets, strict=True)]
        odds.append(np.full(n_renders, _RENDERED_SHARE / max(n_renders, 1)))
        self._cumulative = np.cumsum(np.concatenate(odds))

    def draw(self, count: int) -> Views:
        lots = self._random.random(count) * self._cumulative[-1]
        crops = [self._crops[index] for index in np.searchsorted(self._cumulative, lots)]
        drawn = [degrade(crop, self._crops, self._random) for crop in crops]
        pixels, boxes = map(np.array, zip(*drawn, strict=True))
        is_mirrored = np.arange(count) % 2 == 1
        pixels[is_mirrored] = pixels[is_mirrored, :, ::-1]
        return Views(pixels, _targets(crops, boxes, is_mirrored))


def plain_views(crops: Sequence[Crop]) -> NDArray:
    return np.array([cut(crop.image, crop.box) for crop in crops])


def _worth(crops: Sequence[Crop]) -> float:
    has_azimuths = any(np.isfinite(crop.azimuth_deg) for crop in crops)
    return len(crops) ** 0.5 * (1 if has_azimuths else 0.4)


def _rarity(crops: Sequence[Crop]) -> NDArray:
    azimuths_deg = np.array([crop.azimuth_deg for crop in crops])
    sector = np.nan_to_num(angle_between_deg(azimuths_deg, 0) // 20, nan=10).astype(int)
    shape = _shape_likelihoods(crops).argmax(axis=1)
    odds = (np.bincount(sector)[sector] * np.bincount(shape)[shape]) ** -0.4
    return odds / odds.sum()


def _targets(crops: Sequence[Crop], boxes: NDArray, is_mirrored: NDArray) -> dict[str, NDArray]:
    azimuths_deg = np.array([crop.azimuth_deg for crop in crops]) * np.where(is_mirrored, -1, 1)
    errors = angle_between_deg(azimuths_deg[:, None], AZIMUTHS_DEG) / _AZIMUTH_ERROR_DEG

    outward = np.array([-1, -1, 1, 1]) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    reach = (np.array([crop.box for crop in crops]) - boxes) / outward
    reach[is_mirrored] = reach[is_mirrored][:, [2, 1, 0, 3]]
    place = np.interp(reach, REACHES, np.arange(len(REACHES)))
    nearness = np.maximum(1 - np.abs(place[..., None] - np.arange(len(REACHES))), 0)
    # Where the image itself is the box, its border would give away just where a near edge lies.
    is_bare = np.array([not crop.has_surroundings for crop in crops])[:, None]
    nearness[is_bare & (reach < _CLEARLY_HIDDEN)] = REACHES < _CLEARLY_HIDDEN

    targets = {"azimuth": softmax(-(errors**2) / 2, axis=1), "shape": _shape_likelihoods(crops)}
    targets |= dict(zip(EDGES, nearness.swapaxes(0, 1), strict=True))
    return {task: np.nan_to_num(rows).astype(np.float32) for task, rows in targets.items()}


def _shape_likelihoods(crops: Sequence[Crop]) -> NDArray:
    """By size and type, or with no size every shape of the types that a crop may be."""
    allowed = np.array([[design.type in crop.types for design in DESIGNS] for crop in crops])
    sizes_m = np.array([crop.size_m for crop in crops])[:, None]
    errors = np.log(sizes_m / [design.size_m for design in DESIGNS]) / _SIZE_ERROR
    log_odds = np.log(np.where(allowed, 1, _OTHER_TYPE)) - (errors**2).sum(axis=2) / 2
    return np.where(np.isnan(log_odds), allowed, softmax(log_odds, axis=1))
