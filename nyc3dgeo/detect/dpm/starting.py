"""Where training starts: the components and their first examples, and later their parts."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import TruncatedSVD

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.dpm.examples import folded_bin
from nyc3dgeo.detect.dpm.hog import hog, mirrored
from nyc3dgeo.detect.dpm.level import Region
from nyc3dgeo.detect.dpm.model import (
    BIAS_SCALE,
    N_BINS,
    NO_VIEWPOINT,
    PART_CELLS,
    ROOT_ROWS,
    Model,
    viewpoint_bins,
)
from nyc3dgeo.detect.dpm.objective import Entry
from nyc3dgeo.errors import InputError

FEWEST_EXAMPLES = 10
N_PARTS = 8

_N_SHAPES = 3  # of the baseline, each with its mirror image
_NARROWEST, _WIDEST = 4, 16
_FIRST_MOVES = (0.2, 0, 0.2, 0)
_FIRST_PART_SHARE = 0.25
_COVERED = 0.1  # of a cell's energy is left once a part lies on it


def start(crops: Sequence[Crop], *, unsupervised: bool) -> tuple[Model, list[Entry]]:
    """Roots with no weights, and the features of their first crops, stretched to fit them."""
    return _by_shape(crops) if unsupervised else _by_viewpoint(crops)


def _by_viewpoint(crops: Sequence[Crop]) -> tuple[Model, list[Entry]]:
    """A component for each bin, as wide as its crops usually are."""
    clear = [crop for crop in crops if np.isfinite(crop.azimuth_deg) and not crop.occlusion]
    if not clear:
        raise InputError(
            "No unoccluded vehicle has a viewpoint. Give the crops an azimuth_deg or the labels a "
            "heading_deg, or use --unsupervised, which needs no viewpoints."
        )
    folded, bins = np.array(list(map(folded_bin, clear)), int), np.arange(N_BINS)
    counts = np.bincount(folded, minlength=N_BINS // 2 + 1).tolist()
    if short := [
        _described(own, count) for own, count in enumerate(counts) if count < FEWEST_EXAMPLES
    ]:
        raise InputError(
            f"Each viewpoint needs {FEWEST_EXAMPLES} unoccluded vehicles to learn from, but there "
            f"are only {'; '.join(short)}. Add crops or labels from those sides, or use "
            "--unsupervised, which needs no viewpoints."
        )
    twins, aspects = -bins % N_BINS, _aspects(clear)
    widths = np.array([_width(aspects[folded == own]) for own in np.minimum(bins, twins)])
    components = viewpoint_bins(np.array([crop.azimuth_deg for crop in clear]))
    cells = [_warped(crop, widths[own]) for crop, own in zip(clear, components, strict=True)]
    return Model.of_roots(bins, twins, widths), _entries(components, cells)


def _by_shape(crops: Sequence[Crop]) -> tuple[Model, list[Entry]]:
    """The baseline: three groups by the box's shape, each split into left and right by looks."""
    if len(crops) < _N_SHAPES * FEWEST_EXAMPLES:
        raise InputError(
            f"There are only {len(crops)} vehicles to learn from. Add crops or labels, "
            f"to have at least {_N_SHAPES * FEWEST_EXAMPLES}."
        )
    aspects, widths, components, cells = _aspects(crops), [], [], []
    for shape, group in enumerate(np.array_split(np.argsort(aspects, kind="stable"), _N_SHAPES)):
        widths += 2 * [_width(aspects[group])]
        own = np.array([_warped(crops[index], widths[-1]) for index in group])
        lopsided = (own - mirrored(own)).reshape(len(own), -1)
        side = TruncatedSVD(1, random_state=0).fit_transform(lopsided)[:, 0]
        components += list(2 * shape + (side < 0))
        cells += list(own)
    count = 2 * _N_SHAPES
    model = Model.of_roots(np.full(count, NO_VIEWPOINT), np.arange(count) ^ 1, np.array(widths))
    return model, _entries(np.array(components), cells)


def with_parts(model: Model) -> Model:
    """Each part starts as a piece of its root, enlarged, where that has the most weight left."""
    anchors = np.zeros((len(model), N_PARTS, 2), int)
    parts = np.zeros((len(model), N_PARTS, *model.parts.shape[2:]), np.float32)
    for own in model.originals:
        root, twin = model.roots[own, :, : model.widths[own]], model.twins[own]
        last_x = model.widths[own] - PART_CELLS // 2
        anchors[own] = _anchors(root, is_symmetric=twin == own)
        anchors[twin] = (last_x, 0) + anchors[own, ::-1] * (-1, 1)
        fine = cv2.resize(root, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        parts[own] = [fine[y : y + PART_CELLS, x : x + PART_CELLS] for x, y in 2 * anchors[own]]
    moves = np.full((len(model), N_PARTS, 4), _FIRST_MOVES, np.float32)
    model = replace(
        model,
        parts=parts * np.float32(_FIRST_PART_SHARE / 4),
        anchors=anchors,
        moves=moves,
        box_weights=np.zeros((len(model), 2 * N_PARTS + 1, 4)),
    )
    return model.with_vectors({own: model.vector(own) for own in model.originals})


def _anchors(root: NDArray, *, is_symmetric: bool) -> NDArray:
    energy, side = (root.clip(0) ** 2).sum(axis=2), PART_CELLS // 2
    anchors = np.zeros((N_PARTS, 2), int)
    for part in range(N_PARTS // 2 if is_symmetric else N_PARTS):
        sums = np.lib.stride_tricks.sliding_window_view(energy, (side, side)).sum(axis=(2, 3))
        y, x = np.unravel_index(sums.argmax(), sums.shape)
        for index, left in ((part, x), (-1 - part, sums.shape[1] - 1 - x))[: 1 + is_symmetric]:
            anchors[index] = left, y
            energy[y : y + side, left : left + side] *= _COVERED
    return anchors


def _aspects(crops: Sequence[Crop]) -> NDArray:
    return np.array([(crop.box[2] - crop.box[0]) / (crop.box[3] - crop.box[1]) for crop in crops])


def _width(aspects: NDArray) -> int:
    return int(np.clip(np.rint(ROOT_ROWS * np.median(aspects)), _NARROWEST, _WIDEST))


def _warped(crop: Crop, width: int) -> NDArray:
    """The box stretched to the root's shape. A ring of cells around it gives its blocks."""
    cell_px = np.tile((crop.box[2:] - crop.box[:2]) / (width, ROOT_ROWS), 2)
    x1, y1, x2, y2 = np.rint(crop.box + cell_px * (-1, -1, 1, 1)).astype(int).tolist()
    region = Region((x1, y1, x2, y2), width + 2, ROOT_ROWS + 2)
    return hog(region.pixels(crop.image), with_parts=False)[0][1:-1, 1:-1]


def _entries(components: NDArray, cells: list[NDArray]) -> list[Entry]:
    return [
        Entry(number, component, np.append(own, np.float32(BIAS_SCALE)), 0, True)
        for number, (component, own) in enumerate(zip(components.tolist(), cells, strict=True))
    ]


def _described(own: int, count: int) -> str:
    azimuths = dict.fromkeys(f"{each % N_BINS * 360 / N_BINS:g}°" for each in (own, -own))
    return f"{count} at azimuth {' or '.join(azimuths)}"
