"""DINOv2's tokens for the patches of a vehicle, and how well two vehicles' patches agree.

From another side the same wheel, lamp or trim shows somewhere else, so each patch is compared with
its best match. One token for the whole crop mostly tells which side it is.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.detect.pixels import CUTOUT_PX, PATCH_PX
from nyc3dgeo.detect.runtime import Network
from nyc3dgeo.match.glimpse import GREY, Glimpse
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.mesh import unit

SHIPPED_METRIC = Path(__file__).parent / "weights" / "patches.npz"

_GRID = CUTOUT_PX // PATCH_PX
_MOSTLY = 128  # of 255


@dataclass(frozen=True, eq=False)
class Metric:
    """Plain arrays, which `benchmarks/patch_metric.py` learns."""

    mean: NDArray
    whitening: NDArray  # evens out the tokens' directions, so that fine detail counts
    projection: NDArray  # of whitened tokens: keeps what tells one model of car from another
    salience: NDArray  # of whitened tokens: how much a patch tells

    @classmethod
    @cache
    def shipped(cls) -> Metric:
        with np.load(SHIPPED_METRIC) as arrays:
            return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})


@dataclass(frozen=True, eq=False)
class Patches:
    """A row for each patch on the vehicle."""

    codes: tuple[NDArray, NDArray]  # unit vectors, whitened and projected
    weights: NDArray  # sums to 1

    @classmethod
    def of(cls, tokens: NDArray, metric: Metric) -> Patches:
        whitened = (tokens - metric.mean) @ metric.whitening
        weights = expit(whitened @ metric.salience)
        return cls((unit(whitened), unit(whitened @ metric.projection)), weights / weights.sum())

    @property
    def pooled(self) -> NDArray:
        """One unit vector for the whole vehicle."""
        return unit(np.concatenate([unit(self.weights @ code) for code in self.codes]))

    def agreement(self, other: Patches) -> float:
        cosines = [own @ others.T for own, others in zip(self.codes, other.codes, strict=True)]
        best = [
            each.max(axis=1, initial=0) @ self.weights + each.max(axis=0, initial=0) @ other.weights
            for each in cosines
        ]
        return float(np.mean(best) / 2)


def cutout(glimpse: Glimpse, pose: Pose) -> NDArray:
    """RGBA: the vehicle alone, stretched over a square, and mirrored to show its left side."""
    is_own = pose.drawn(glimpse.is_clear.shape).drawn & glimpse.may_be_own
    layers = np.dstack([glimpse.image, np.full(is_own.shape, 255, np.uint8)])
    layers[~is_own] = blank = (GREY, GREY, GREY, 0)
    step = (pose.box[2:] - pose.box[:2]) / CUTOUT_PX
    source = np.column_stack([np.diag(step), pose.box[:2] + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(layers, source, (CUTOUT_PX,) * 2, flags=flags, borderValue=blank)
    return cv2.flip(square, 1) if pose.angles_deg[0] % 360 > 180 else square


def own_tokens(network: Network, cutout: NDArray) -> NDArray:
    """Of the patches that lie mostly on the vehicle."""
    (tokens,) = network(np.ascontiguousarray(cutout[None, ..., :3]))[0]
    cover = cv2.resize(cutout[..., 3], (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    return tokens[1:][cover.ravel() >= _MOSTLY]
