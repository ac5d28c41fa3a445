"""How alike a rendering and a picture are, within a mask (Guo et al., section 3.5)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.edges import ImageEdges
from nyc3dgeo.match.palette import Palette

_FEWEST_PIXELS = 40
_DISTANCES_PX = (1, 3, 5, 7)
_CHAMFER_REACH_PX = 4.0
_PALETTE = Palette(4, 15)
# Edges are the least sure of the three on a rough shape.
_WEIGHTS = (0.4, 0.2, 0.4)


def likeness(a: NDArray, b: NDArray, mask: NDArray) -> float:
    """Colour correlogram, chamfer distance and normalised correlation together, from 0 to 1."""
    if np.count_nonzero(mask) < _FEWEST_PIXELS:
        return 0.0
    a, b = a * mask[..., None], b * mask[..., None]
    by_colour = _correlogram(a, mask) @ _correlogram(b, mask)
    by_pixel = (1 + _correlation(a[mask], b[mask])) / 2
    return float(np.dot(_WEIGHTS, (by_colour, 1 - _chamfer(a, b, mask), by_pixel)))


def _correlogram(image: NDArray, mask: NDArray) -> NDArray:
    """How often each colour meets itself at each distance."""
    n_bins = len(_PALETTE)
    bins = np.where(mask, _PALETTE.bins(image), n_bins)
    counts = np.zeros((len(_DISTANCES_PX), n_bins + 1))
    for row, apart in zip(counts, _DISTANCES_PX, strict=True):
        for grid in (bins, bins.T):
            row += np.bincount(grid[apart:][grid[apart:] == grid[:-apart]], minlength=n_bins + 1)
    return _PALETTE.signature(counts[:, :n_bins])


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
