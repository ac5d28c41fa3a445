"""Frozen DINOv2 features of vehicle crops."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import cache
from nyc3dgeo.detect.pixels import CROP_PX, resize
from nyc3dgeo.detect.runtime import compile_network, fastest_precision

ENCODER = "facebook/dinov2-small"
TOKEN_SIZE = 384

_GRID = CROP_PX // 14
_BATCH = 32


def _means(*regions: tuple[slice, slice]) -> NDArray:
    """A row of weights over the patches for each region of the grid."""
    masks = np.zeros((len(regions), _GRID, _GRID), np.float32)
    for mask, region in zip(masks, regions, strict=True):
        mask[region] = 1 / mask[region].size
    return masks.reshape(len(regions), -1)


_CENTRE = np.s_[2:6, 2:6]
_QUARTERS = np.s_[:4, :4], np.s_[:4, 4:], np.s_[4:, :4], np.s_[4:, 4:]
# What follows the class token, by layer. Middle layers tell front from rear better than the last,
# and the centre shows the vehicle itself where the edges show its neighbours.
POOLING = {6: _means(_CENTRE), 8: _means(_CENTRE, *_QUARTERS), 10: _means(_CENTRE)}
FEATURE_SIZE = (1 + sum(map(len, POOLING.values()))) * TOKEN_SIZE


class Encoder:
    """Use one per thread."""

    def __init__(self) -> None:
        folder = cache.converted(ENCODER, "encoder")
        self._network = compile_network(folder / cache.NETWORK_FILE, fastest_precision())

    def encode(self, views: Iterable[NDArray]) -> NDArray:
        """(N, FEATURE_SIZE) features of RGB images of any size. The class token comes first."""
        squares = (resize(view, CROP_PX, CROP_PX) for view in views)
        features = [np.empty((0, FEATURE_SIZE), np.float32)]
        while batch := list(islice(squares, _BATCH)):
            features.append(self._network(np.stack(batch))[0])
        return np.concatenate(features)
