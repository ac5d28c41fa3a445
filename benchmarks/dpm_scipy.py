"""The part model's sums, written directly with SciPy: one call for each filter."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from nyc3dgeo.detect.dpm.hog import hog
from nyc3dgeo.detect.dpm.level import Region
from nyc3dgeo.detect.dpm.model import BIAS_SCALE, Model
from nyc3dgeo.detect.dpm.pyramid import regions
from nyc3dgeo.detect.dpm.search import in_parallel


def scores(model: Model, image: NDArray) -> list[list[NDArray]]:
    """For each level and each component that fits it. It has our features, and our threads."""
    return list(in_parallel(partial(_level, model, image), regions(*image.shape[1::-1])))


def _level(model: Model, image: NDArray, region: Region) -> list[NDArray]:
    root_cells, part_cells = hog(region.pixels(image))
    across, down = (each.reshape(len(each), len(model), -1) for each in model.move_costs)
    found = []
    for own, width in enumerate(model.widths):
        total = _response(root_cells, model.roots[own, :, :width]) + model.biases[own] * BIAS_SCALE
        for part, (x, y) in enumerate(model.anchors[own]):
            best = _response(part_cells, model.parts[own, part])
            for costs in (across[None, ::-1, own, part], down[::-1, None, own, part]):
                best = ndimage.grey_dilation(best, structure=-costs, mode="constant", cval=-np.inf)
            total += best[2 * y :: 2, 2 * x :: 2][: total.shape[0], : total.shape[1]]
        found.append(total)
    return found


def _response(cells: NDArray, weights: NDArray) -> NDArray:
    # Faster than signal.correlate and ndimage.correlate, with any of their methods.
    return signal.fftconvolve(cells, weights[::-1, ::-1], "valid", axes=(0, 1)).sum(axis=2)
