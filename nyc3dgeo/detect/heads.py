"""The viewpoint, body type and appearance of detected vehicles."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.detect import cache
from nyc3dgeo.detect.encoder import ENCODER, TOKEN_SIZE, Encoder
from nyc3dgeo.detect.perceptron import read_heads, unreadable
from nyc3dgeo.detect.pixels import check_image, cut
from nyc3dgeo.detect.settings import CLASSES
from nyc3dgeo.geometry.vehicle import TYPES

SHIPPED_HEADS = Path(__file__).parent / "weights" / "heads.npz"

# The types that each of the detector's classes leaves open, and how readily. COCO's "truck" takes
# in pickups and vans, and now and then a tall car.
_TYPES_OF_CLASS: dict[str, dict[str, float]] = {
    "car": {"sedan": 1, "hatchback": 1, "suv": 1, "minivan": 1, "pickup": 1, "van": 1},
    "truck": {
        "sedan": 0.05,
        "hatchback": 0.05,
        "suv": 0.25,
        "minivan": 0.25,
        "pickup": 1,
        "van": 1,
        "truck": 1,
    },
    "bus": {"bus": 1},
}
_TYPE_WEIGHTS = np.array([[_TYPES_OF_CLASS[c].get(name, 0) for name in TYPES] for c in CLASSES])
# Lets the detector name a type that the head has seen little of.
_TYPE_FLOOR = 0.005


@dataclass(frozen=True, eq=False)
class Appearance:
    azimuth_probabilities: NDArray  # (N, 72) over `AZIMUTHS_DEG`; each row sums to 1
    type_probabilities: NDArray  # (N, 8) over `TYPES`; each row sums to 1
    embeddings: NDArray  # (N, 384) float32, of unit length


class Heads:
    """Use one per thread."""

    def __init__(self, path: Path) -> None:
        self._heads = read_heads(path)
        self._encoder = Encoder()

    def describe(
        self, image: NDArray, boxes: ArrayLike, class_probabilities: ArrayLike
    ) -> Appearance:
        """Describe (N, 4) boxes in a uint8 RGB image, given (N, 3) car, truck and bus."""
        check_image(image)
        boxes = np.asarray(boxes, dtype=float).reshape(-1, 4)
        if not np.isfinite(boxes).all():
            raise ValueError("A box is four finite numbers: x1, y1, x2, y2.")
        by_class = np.asarray(class_probabilities, dtype=float).reshape(len(boxes), len(CLASSES))
        features = self._encoder.encode(cut(image, box) for box in boxes)
        class_tokens = features[:, :TOKEN_SIZE]
        return Appearance(
            self._heads["azimuth"].probabilities(features),
            combine_types(self._heads["type"].probabilities(features), by_class),
            class_tokens / np.linalg.norm(class_tokens, axis=1, keepdims=True),
        )


def combine_types(by_head: NDArray, by_class: NDArray) -> NDArray:
    """Share each class's probability among its types, in the proportions that the head sees."""
    within_class = (by_head + _TYPE_FLOOR)[:, None] * _TYPE_WEIGHTS
    within_class /= within_class.sum(axis=2, keepdims=True)
    return np.einsum("nc,nct->nt", by_class, within_class)


def load_heads(path: Path | None = None) -> Heads:
    """The shipped heads, or those that `train_heads` wrote to `path`."""
    return Heads(path or SHIPPED_HEADS)


def heads_fingerprint(path: Path | None = None) -> str:
    """Equal for two files whose stored descriptions are interchangeable. Loads no network."""
    path = path or SHIPPED_HEADS
    try:
        content = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    return hashlib.sha256(cache.fingerprint(ENCODER, "encoder").encode() + content).hexdigest()[:16]
