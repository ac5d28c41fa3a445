"""Boxes around cars, trucks and buses, from any Hugging Face object detector."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR, cache
from nyc3dgeo.detect.heads import Appearance
from nyc3dgeo.detect.pixels import check_image, resize
from nyc3dgeo.detect.runtime import Network, compile_network, fastest_precision
from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.detect.windows import (
    SURE_PX,
    Outlook,
    Search,
    Window,
    plan_brisk_search,
    plan_search,
    whole_photo,
)
from nyc3dgeo.geometry.boxes import area, intersection, iou, suppress
from nyc3dgeo.progress import say
from nyc3dgeo.rows import Rows
lazy from nyc3dgeo.detect import checkpoint, modules

# Low enough for the tail of a precision-recall curve. Under a softmax, a quarter is as doubtful.
MIN_SCORE, MIN_SOFTMAX_SCORE = 0.05, 0.25

# To blur a lamp post costs less than to show a face.
_MIN_PERSON_SCORE = 0.15

_SAME_BOX_IOU = 0.7
_WORTH_A_SECOND_LOOK = 0.5
# A detector stops short of its input's edge by up to this share of the box.
_EDGE_SLACK = 0.04
# Each compiled input size holds its own copy of the weights.
_COMPILED_SIZES_KEPT = 3


@dataclass(frozen=True, eq=False)
class Detections(Rows):
    boxes: NDArray  # (N, 4) x1, y1, x2, y2 in pixels, inside the photo
    scores: NDArray  # (N,) the detector's probability of a car, truck or bus
    class_probabilities: NDArray  # (N, 3) car, truck, bus; each row sums to 1

    def overrule(self, seen: Appearance) -> Appearance:
        """What the heads saw, with anything that the boxes' source knows better."""
        return seen


class Survey(NamedTuple):
    vehicles: Detections
    people: NDArray | None  # (N, 4) boxes; None if the detector has no class for them


class Detector:
    def __init__(
        self, settings: DetectorSettings, network_for: Callable[[tuple[int, ...]], Network]
    ) -> None:
        self.settings = settings
        self._network_for, self._compiling = lru_cache(_COMPILED_SIZES_KEPT)(network_for), Lock()

    def plan(self, outlook: Outlook, *, briskly: bool = False) -> Search:
        return (plan_brisk_search if briskly else plan_search)(self.settings, outlook)

    def detect(self, image: NDArray, search: Search | None = None) -> Detections:
        """The vehicles in a (height, width, 3) uint8 RGB image, best first.

        The image may be a smaller copy of the photo that `search` is for. Boxes are in the photo's
        pixels.
        """
        return self.survey(image, search).vehicles

    def survey(self, image: NDArray, search: Search | None = None) -> Survey:
        """What `detect` gives, and the people that the same looks show."""
        check_image(image)
        search = search or whole_photo(self.settings, image.shape[1], image.shape[0])
        people: list[NDArray] = []
        look = partial(self._look, image, search, people)
        found, is_cut = look(search.street)
        if (found.scores[is_cut] >= _WORTH_A_SECOND_LOOK).any():
            found = _completed(found, is_cut, look(search.overview)[0], search.street)
        if search.tiles:
            tiled = [each.take(~is_cut) for each, is_cut in map(look, search.tiles)]
            regions = np.array([tile.box for tile in search.tiles])
            is_tiled = intersection(found.boxes, regions).max(axis=1) >= 0.99 * area(found.boxes)
            is_small = area(found.boxes) < (SURE_PX / search.street.scale) ** 2
            found = Detections.joined([found.take(~(is_tiled & is_small)), *tiled])
        return Survey(
            _merged(found), np.concatenate(people) if self.settings.person_columns else None
        )

    def network(self, window: Window) -> Network:
        with self._compiling:
            return self._network_for((1, *window.input_px[::-1], 3))

    def _look(
        self, image: NDArray, search: Search, people: list[NDArray], window: Window
    ) -> tuple[Detections, NDArray]:
        """The vehicles in a window, and which of them its edge cuts. Adds to `people`."""
        photo_px = np.tile(search.photo_px, 2)
        reduction = photo_px / np.tile(image.shape[1::-1], 2)
        x1, y1, x2, y2 = corners = np.round(window.box / reduction).astype(int)
        logits, unit_boxes = self.network(window)(
            resize(image[y1:y2, x1:x2], *window.input_px)[None]
        )
        edges = corners * reduction
        width_px, height_px = edges[2:] - edges[:2]
        output = logits[0], unit_boxes[0], self.settings, width_px, height_px
        is_inner = window.box != photo_px * (0, 0, 1, 1)

        def cut_edges(boxes: NDArray) -> NDArray:
            slack_px = 2 / window.scale + _EDGE_SLACK * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
            return (np.abs(boxes - edges) < slack_px) & is_inner

        # A person whom the window cuts goes on beyond it, perhaps with their head.
        bodies = decode_people(*output) + np.tile(edges[:2], 2)
        beyond_px = (bodies[:, 2:] - bodies[:, :2]).max(axis=1, keepdims=True) * (-1, -1, 1, 1)
        people.append((bodies + cut_edges(bodies) * beyond_px).clip(0, photo_px))
        found = decode(*output)
        boxes = found.boxes + np.tile(edges[:2], 2)
        return replace(found, boxes=boxes), cut_edges(boxes).any(axis=1)


def decode(
    logits: NDArray, unit_boxes: NDArray, settings: DetectorSettings, width_px: int, height_px: int
) -> Detections:
    """Detections from a network's logits and its (centre, size) boxes on the unit square."""
    by_label = _probabilities(logits, settings)
    by_class = np.stack([by_label[:, c].sum(axis=1) for c in settings.class_columns], axis=1)
    if settings.softmax:
        scores = np.minimum(by_class.sum(axis=1), 1.0)
    else:
        vehicle_columns = [column for columns in settings.class_columns for column in columns]
        scores = 1 - np.prod(1 - by_label[:, vehicle_columns], axis=1)

    boxes = _corners(unit_boxes, width_px, height_px)
    kept = scores >= (MIN_SOFTMAX_SCORE if settings.softmax else MIN_SCORE)
    kept &= np.all(boxes[:, 2:] - boxes[:, :2] >= 1, axis=1)
    by_class = by_class[kept]
    return Detections(boxes[kept], scores[kept], by_class / by_class.sum(axis=1, keepdims=True))


def decode_people(
    logits: NDArray, unit_boxes: NDArray, settings: DetectorSettings, width_px: int, height_px: int
) -> NDArray:
    scores = _probabilities(logits, settings)[:, settings.person_columns].sum(axis=1)
    return _corners(unit_boxes[scores >= _MIN_PERSON_SCORE], width_px, height_px)


def _probabilities(logits: NDArray, settings: DetectorSettings) -> NDArray:
    logits = logits.astype(float)
    if settings.softmax:
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    return np.exp(-np.logaddexp(0, -logits))


def _corners(unit_boxes: NDArray, width_px: int, height_px: int) -> NDArray:
    centres, sizes = np.hsplit(unit_boxes.astype(float), 2)
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return corners.clip(0, 1) * (width_px, height_px, width_px, height_px)


def _completed(
    found: Detections, is_cut: NDArray, overview: Detections, street: Window
) -> Detections:
    """Whole boxes from the overview take the place of those that the street's window cut."""
    inside = intersection(overview.boxes, np.array([street.box]))[:, 0]
    whole = overview.take(inside < area(overview.boxes) - 1e-6)
    clipped = whole.boxes.clip(np.tile(street.box[:2], 2), np.tile(street.box[2:], 2))
    stand_ins = (iou(found.boxes, clipped) > 0.5) & (whole.scores >= _WORTH_A_SECOND_LOOK)
    return Detections.joined([found.take(~(is_cut & stand_ins.any(axis=1))), whole])


def _merged(found: Detections) -> Detections:
    """Boxes that nearly coincide become their mean, weighted by their odds."""
    is_same = iou(found.boxes, found.boxes) > _SAME_BOX_IOU
    kept = suppress(is_same, found.scores)
    votes = is_same[kept] * found.scores / (1.001 - found.scores)
    return replace(found.take(kept), boxes=votes @ found.boxes / votes.sum(axis=1, keepdims=True))


def load_detector(name_or_folder: str | Path = DEFAULT_DETECTOR, device: str = CPU) -> Detector:
    """Download and convert the model if this is its first use; otherwise stay offline."""
    if device != CPU:
        modules.require_device(device)
        source = str(cache.resolve(name_or_folder))
        module, settings = modules.load_detector_module(source, checkpoint.fetch(source, say))
        network = modules.on_device(module, device)
        return Detector(settings, lambda _: network)
    folder = cache.converted(name_or_folder)
    settings = DetectorSettings.read(folder / cache.SETTINGS_FILE)
    precision = fastest_precision() if settings.allows_rounding else "f32"
    # With a fixed shape the position encodings are worked out once, in float32. Left to
    # bfloat16, they double the error of the boxes' edges.
    return Detector(settings, partial(compile_network, folder / cache.NETWORK_FILE, precision))


def detector_fingerprint(name_or_folder: str | Path = DEFAULT_DETECTOR) -> str:
    """Equal for two detectors whose stored detections are interchangeable. Loads nothing."""
    return cache.fingerprint(name_or_folder)
