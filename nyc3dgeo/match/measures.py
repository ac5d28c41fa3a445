"""How alike a rendering and a picture are, within a mask (Guo et al., section 3.5)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.edges import ImageEdges

_FEWEST_PIXELS = 40
_DISTANCES_PX = (1, 3, 5, 7)
_CHAMFER_REACH_PX = 4.0
# The correlogram's bins in 8-bit CIELAB: finer near grey, where most paints are.
_HUE_BINS = np.digitize(np.arange(256) - 128, [-36, -16, -5, 6, 17, 37])
_BIN_OF_LEVEL = np.dstack([np.arange(256) // 43 * 49, _HUE_BINS * 7, _HUE_BINS]).astype(np.uint8)
_N_BINS = 6 * 49


def measures(a: NDArray, b: NDArray, mask: NDArray) -> NDArray:
    """Colour correlogram, chamfer distance and normalised correlation, each with 1 for equal."""
    if np.count_nonzero(mask) < _FEWEST_PIXELS:
        return np.zeros(3)
    a, b = a * mask[..., None], b * mask[..., None]
    by_colour = np.minimum(*(correlograms := [_correlogram(each, mask) for each in (a, b)])).sum()
    by_colour /= max(np.maximum(*correlograms).sum(), 1)
    return np.array([by_colour, 1 - _chamfer(a, b, mask), (1 + _correlation(a[mask], b[mask])) / 2])


def _correlogram(image: NDArray, mask: NDArray) -> NDArray:
    """How often each colour meets itself at each distance."""
    bins = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2Lab), _BIN_OF_LEVEL).sum(axis=2, dtype=int)
    bins[~mask] = _N_BINS
    counts = [
        sum(
            np.bincount(grid[d:][grid[d:] == grid[:-d]], minlength=_N_BINS + 1)
            for grid in (bins, bins.T)
        )
        for d in _DISTANCES_PX
    ]
    return np.array(counts)[:, :_N_BINS]


def _chamfer(a: NDArray, b: NDArray, mask: NDArray) -> float:
    """From 0 to 1, both ways."""
    edges = [ImageEdges.of(each, mask).is_edge for each in (a, b)]
    distances_px = np.concatenate(
        [
            cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, 3)[own]
            for own, other in (edges, edges[::-1])
        ]
    )
    return float(np.minimum(distances_px / _CHAMFER_REACH_PX, 1).mean()) if len(distances_px) else 1


def _correlation(a: NDArray, b: NDArray) -> float:
    a, b = ((each - each.mean()).ravel() for each in (a, b))
    return float(a @ b / max(np.sqrt((a @ a) * (b @ b)), 1e-9))
