"""The viewpoint, shape, whole extent and likeness of detected vehicles."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.detect import CPU, cache
from nyc3dgeo.detect.encoder import ENCODER, Encoder
from nyc3dgeo.detect.likeness import EMBEDDING_SIZE, embeddings, paints
from nyc3dgeo.detect.perceptron import read_heads, softmax
from nyc3dgeo.detect.pixels import check_image, cut
from nyc3dgeo.detect.settings import CLASSES
from nyc3dgeo.detect.tasks import BIN_COUNTS, EDGES, REACHES
from nyc3dgeo.rows import Rows
from nyc3dgeo.shapes.designs import DESIGNS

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
    "bus": {"bus": 1, "van": 0.1},
}
_SHAPE_WEIGHTS = np.array([[_TYPES_OF_CLASS[c].get(d.type, 0) for d in DESIGNS] for c in CLASSES])
# Lets the detector name a type that the head has seen little of.
_SHAPE_FLOOR = 0.002
_ONE_SIGMA_QUANTILES = (0.16, 0.5, 0.84)
# The answers for a box that nobody looked at: even odds, and edges that are about right.
_UNSEEN = {task: np.full(count, 1 / count) for task, count in BIN_COUNTS.items()} | dict.fromkeys(
    EDGES, softmax(-np.abs(REACHES[None]) / 0.1)[0]
)
# With no heads: about the types' shares of a street's cars, and the part model's looser edges.
_SHARES = {"sedan": 0.25, "hatchback": 0.3, "suv": 0.25, "minivan": 0.07, "van": 0.07}
_TYPES = [design.type for design in DESIGNS]
_BLIND = {
    "azimuth": _UNSEEN["azimuth"],
    "shape": np.array([_SHARES.get(name, 0.02) / _TYPES.count(name) for name in _TYPES]),
} | dict.fromkeys(EDGES, softmax(-np.abs(REACHES[None]) / 0.15)[0])


@dataclass(frozen=True, eq=False)
class Appearance(Rows):
    azimuth_probabilities: NDArray  # (N, 72) over `AZIMUTHS_DEG`; each row sums to 1
    shape_probabilities: NDArray  # over `DESIGNS`; each row sums to 1
    # (N, 4) how far the vehicle reaches past each edge, hidden parts included, in box sizes
    reaches: NDArray
    reach_sigmas: NDArray
    embedding: NDArray  # (N, EMBEDDING_SIZE) int8; zeros for a box that nobody looked at
    paint: NDArray  # (N, 3) CIELAB; NaN for such a box


class Heads:
    """With no file they need no network, and tell only the paint."""

    def __init__(self, path: Path | None, device: str = CPU) -> None:
        self._heads = read_heads(path) if path else {}
        self._encoder = Encoder(path, device) if path else None

    def describe(
        self,
        image: NDArray,
        boxes: ArrayLike,
        class_probabilities: ArrayLike,
        is_wanted: NDArray | bool = True,
        others: ArrayLike = (),
    ) -> Appearance:
        """Describe (N, 4) boxes in a uint8 RGB image, given (N, 3) car, truck and bus.

        A box that is not wanted costs nothing, and may show any side of any shape in its class.
        `others` are the boxes of further vehicles, which may hide these.
        """
        check_image(image)
        boxes = np.asarray(boxes, dtype=float).reshape(-1, 4)
        if not np.isfinite(boxes).all():
            raise ValueError("A box is four finite numbers: x1, y1, x2, y2.")
        by_class = np.asarray(class_probabilities, dtype=float).reshape(len(boxes), len(CLASSES))
        wanted = np.flatnonzero(np.broadcast_to(is_wanted, len(boxes)))
        crops = np.array([cut(image, box) for box in boxes[wanted]])
        guesses = _UNSEEN if self._encoder else _BLIND
        answers = {task: np.tile(odds, (len(boxes), 1)) for task, odds in guesses.items()}
        embedding = np.zeros((len(boxes), EMBEDDING_SIZE), np.int8)
        if self._encoder:
            features = self._encoder.encode(crops)
            for task, head in self._heads.items():
                answers[task][wanted] = head.probabilities(features)
            embedding[wanted] = embeddings(self._heads["shape"].standardised(features))
        paint = np.full((len(boxes), 3), np.nan)
        paint[wanted] = paints(crops, np.concatenate([boxes[wanted], np.reshape(others, (-1, 4))]))
        return Appearance(
            answers["azimuth"],
            combine_shapes(answers["shape"], by_class),
            *median_and_sigma(np.stack([answers[edge] for edge in EDGES], axis=1)),
            embedding,
            paint,
        )


def combine_shapes(by_head: NDArray, by_class: NDArray) -> NDArray:
    """Share each class's probability among its shapes, in the proportions that the head sees."""
    within_class = (by_head + _SHAPE_FLOOR)[:, None] * _SHAPE_WEIGHTS
    within_class /= within_class.sum(axis=2, keepdims=True)
    return np.einsum("nc,ncs->ns", by_class, within_class)


def median_and_sigma(probabilities: NDArray) -> tuple[NDArray, NDArray]:
    """Of (..., bins) distributions over `REACHES`."""
    before = probabilities.cumsum(axis=-1) - probabilities
    quantiles = np.reshape(_ONE_SIGMA_QUANTILES, (3,) + (1,) * probabilities.ndim)
    bins = ((quantiles - before) / (probabilities + 1e-12)).clip(0, 1).sum(axis=-1) - 0.5
    low, median, high = np.interp(bins, np.arange(len(REACHES)), REACHES)
    return median, (high - low) / 2


def load_heads(path: Path | None = None, device: str = CPU) -> Heads:
    """The shipped heads, or those that `train_heads` wrote to `path`."""
    return Heads(path or SHIPPED_HEADS, device)


def heads_fingerprint(path: Path | None = None) -> str:
    """Equal for two files whose stored descriptions are interchangeable. Loads no network."""
    path = path or SHIPPED_HEADS
    encoder = cache.fingerprint(ENCODER, path)
    return hashlib.sha256(encoder.encode() + path.read_bytes()).hexdigest()[:16]
