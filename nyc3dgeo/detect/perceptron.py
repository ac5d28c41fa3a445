"""The heads' small networks, and the file of plain arrays that holds them."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.tasks import BIN_COUNTS, FEATURE_SIZE
from nyc3dgeo.errors import ModelError

_ADAPTER = "adapter/"


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Standardised features, one layer of ReLUs, and a softmax."""

    mean: NDArray
    scale: NDArray
    hidden_weights: NDArray
    hidden_bias: NDArray
    output_weights: NDArray
    output_bias: NDArray

    def standardised(self, features: NDArray) -> NDArray:
        return (features - self.mean) / self.scale

    def logits(self, features: NDArray) -> NDArray:
        hidden = self.standardised(features) @ self.hidden_weights + self.hidden_bias
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias

    def probabilities(self, features: NDArray) -> NDArray:
        return softmax(self.logits(features))


def softmax(logits: NDArray) -> NDArray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=1, keepdims=True)


def write_heads(path: Path, adapter: dict[str, NDArray], heads: dict[str, Perceptron]) -> None:
    arrays = {_ADAPTER + name: array for name, array in adapter.items()} | {
        f"{task}_{part}": array
        for task, head in heads.items()
        for part, array in vars(head).items()
    }
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **halved)


def read_heads(path: Path) -> dict[str, Perceptron]:
    """A head for each task."""
    with _opened(path) as arrays:
        return {task: _read_head(arrays, task) for task in BIN_COUNTS}


def read_adapter(path: Path) -> dict[str, NDArray]:
    """The changes to the encoder whose features the heads take."""
    with _opened(path) as arrays:
        names = [name for name in arrays.files if name.startswith(_ADAPTER)]
        if not names:
            raise KeyError(_ADAPTER)
        return {name.removeprefix(_ADAPTER): arrays[name] for name in names}


@contextmanager
def _opened(path: Path) -> Iterator[np.lib.npyio.NpzFile]:
    try:
        with path.open("rb") as file:
            yield np.lib.npyio.NpzFile(file, allow_pickle=False)
    except OSError as error:
        raise ModelError(
            f"The heads in {path} cannot be read ({error.strerror}). "
            "Give a file written by `nyc3dgeo train heads`, or leave out --heads."
        ) from error
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(
            f"{path} is damaged, or is not a file of heads for this version. "
            "Make one with `nyc3dgeo train heads`, or leave out --heads."
        ) from error


def _read_head(arrays: np.lib.npyio.NpzFile, name: str) -> Perceptron:
    head = Perceptron(*(arrays[f"{name}_{f.name}"].astype(np.float32) for f in fields(Perceptron)))
    with np.errstate(all="ignore"):
        trial = head.logits(np.ones((1, FEATURE_SIZE), np.float32))
    if trial.shape != (1, BIN_COUNTS[name]) or not np.isfinite(trial).all():
        raise ValueError(f"The {name} head gives no usable output.")
    return head
