"""The colour of each part (Guo et al., section 3.3.2)."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.shapes.parts import MIRROR_TWIN, PARTS
from nyc3dgeo.shapes.raster import PART_COLOURS

_N_SEGMENTS = 16
# Segments this near belong to one mode, in the square roots of their levels. Light spreads a bright
# paint over many more levels than a shadow, and the shadow would otherwise be the densest.
_BANDWIDTH = 2.0
_FEWEST_PIXELS = 6
# Parts are alike if they are of one kind, except that the lamps at the two ends differ.
_LIKENESS = np.array([part.kind + str("tail" in part.name) for part in PARTS])
_OWN = np.eye(len(PARTS))
# Where a part takes its colour from, in order of preference: itself, its twin, its like.
_SOURCES = (_OWN, _OWN + _OWN[MIRROR_TWIN], _LIKENESS[:, None] == _LIKENESS)


def part_colours(pixels: NDArray, parts: NDArray) -> NDArray:
    """The major mode among the colour segments in each part, of (N, 3) pixels with parts."""
    colours = PART_COLOURS.astype(np.float32)
    if not len(pixels):
        return colours
    segmented = Image.fromarray(pixels[None]).quantize(_N_SEGMENTS, kmeans=2)
    palette = np.reshape(segmented.getpalette() or (), (-1, 3))
    counts = np.zeros((len(PARTS), len(palette)))
    np.add.at(counts, (parts, np.asarray(segmented)[0]), 1)
    scaled = np.sqrt(palette) / _BANDWIDTH
    nearness = np.exp(-((scaled[:, None] - scaled) ** 2).sum(axis=2) / 2)
    for sources in _SOURCES[::-1]:
        pooled = sources @ counts
        is_seen = pooled.sum(axis=1) >= _FEWEST_PIXELS
        mode = (pooled * nearness[(pooled @ nearness).argmax(axis=1)])[is_seen]
        colours[is_seen] = mode @ palette / mode.sum(axis=1, keepdims=True)
    return colours
