"""Boxes around cars, trucks and buses, from any Hugging Face object detector."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import DEFAULT_DETECTOR, cache
from nyc3dgeo.detect.pixels import check_image, resize
from nyc3dgeo.detect.runtime import compile_network, fastest_precision
from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.errors import ModelError

# Low enough for the tail of a precision-recall curve.
MIN_SCORE = 0.05

# Each compiled input size holds its own copy of the weights.
_COMPILED_SIZES_KEPT = 3


@dataclass(frozen=True, eq=False)
class Detections:
    """Best first. Overlapping boxes are all kept."""

    boxes: NDArray  # (N, 4) x1, y1, x2, y2 in pixels, inside the image
    scores: NDArray  # (N,) the detector's probability of a car, truck or bus
    class_probabilities: NDArray  # (N, 3) car, truck, bus; each row sums to 1

    def __len__(self) -> int:
        return len(self.scores)


class Detector:
    """A converted detector. Use one per thread."""

    def __init__(self, folder: Path, precision: str | None = None) -> None:
        try:
            self._settings = DetectorSettings.read(folder / cache.SETTINGS_FILE)
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(
                f"The converted model in {folder} is damaged. Delete that folder to have it "
                "converted again."
            ) from error
        self._folder = folder
        self.precision = precision or (
            fastest_precision() if self._settings.allows_bfloat16 else "f32"
        )
        self._network_for = lru_cache(_COMPILED_SIZES_KEPT)(self._compile)

    def detect(self, image: NDArray) -> Detections:
        """The vehicles in a (height, width, 3) uint8 RGB image of any size."""
        check_image(image)
        height_px, width_px = image.shape[:2]
        pixels = resize(image, *self._settings.input_size_px(width_px, height_px))[None]
        output = self._network_for(pixels.shape)(pixels)
        return decode(output[0][0], output[1][0], self._settings, width_px, height_px)

    def _compile(self, shape: tuple[int, ...]) -> Any:
        # With a fixed shape the position encodings are worked out once, in float32. Left to
        # bfloat16, they double the error of the boxes' edges.
        return compile_network(self._folder / cache.NETWORK_FILE, self.precision, shape)


def decode(
    logits: NDArray, unit_boxes: NDArray, settings: DetectorSettings, width_px: int, height_px: int
) -> Detections:
    """Detections from a network's logits and its (centre, size) boxes on the unit square."""
    logits = logits.astype(float)
    if settings.softmax:
        by_label = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    else:
        by_label = np.exp(-np.logaddexp(0, -logits))
    by_class = np.stack([by_label[:, c].sum(axis=1) for c in settings.class_columns], axis=1)
    if settings.softmax:
        scores = np.minimum(by_class.sum(axis=1), 1.0)
    else:
        vehicle_columns = [column for columns in settings.class_columns for column in columns]
        scores = 1 - np.prod(1 - by_label[:, vehicle_columns], axis=1)

    centres, sizes = np.hsplit(unit_boxes.astype(float), 2)
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    boxes = corners.clip(0, 1) * (width_px, height_px, width_px, height_px)
    usable = (scores >= MIN_SCORE) & np.all(boxes[:, 2:] - boxes[:, :2] >= 1, axis=1)
    order = np.argsort(-scores, kind="stable")
    kept = order[usable[order]]
    by_class = by_class[kept]
    return Detections(boxes[kept], scores[kept], by_class / by_class.sum(axis=1, keepdims=True))


def load_detector(name_or_folder: str | Path = DEFAULT_DETECTOR) -> Detector:
    """Download and convert the model if this is its first use; otherwise stay offline."""
    return Detector(cache.converted(name_or_folder, "detector"))


def detector_fingerprint(name_or_folder: str | Path = DEFAULT_DETECTOR) -> str:
    """Equal for two detectors whose stored detections are interchangeable. Loads nothing."""
    return cache.fingerprint(name_or_folder, "detector")
