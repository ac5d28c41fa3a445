"""The heads' small networks, and the file of plain arrays that holds them."""

import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.encoder import FEATURE_SIZE
from nyc3dgeo.errors import ModelError
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, TYPES

_OUTPUTS = {"azimuth": len(AZIMUTHS_DEG), "type": len(TYPES)}


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Standardised features, one layer of ReLUs, and a softmax."""

    mean: NDArray
    scale: NDArray
    hidden_weights: NDArray
    hidden_bias: NDArray
    output_weights: NDArray
    output_bias: NDArray

    def logits(self, features: NDArray) -> NDArray:
        hidden = (features - self.mean) / self.scale @ self.hidden_weights + self.hidden_bias
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias

    def probabilities(self, features: NDArray) -> NDArray:
        return softmax(self.logits(features))


def softmax(logits: NDArray) -> NDArray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=1, keepdims=True)


def write_heads(file: BinaryIO, heads: dict[str, Perceptron]) -> None:
    arrays = {
        f"{name}_{part}": array.astype(np.float16)
        for name, head in heads.items()
        for part, array in vars(head).items()
    }
    np.savez_compressed(file, allow_pickle=False, **arrays)


def read_heads(path: Path) -> dict[str, Perceptron]:
    """The heads named "azimuth" and "type"."""
    try:
        with path.open("rb") as file:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            return {name: _read_head(arrays, name) for name in _OUTPUTS}
    except OSError as error:
        raise unreadable(path, error) from error
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(
            f"{path} is damaged, or is not a file of heads for this version. "
            "Make one with `nyc3dgeo train heads`, or leave out --heads."
        ) from error


def unreadable(path: Path, error: OSError) -> ModelError:
    return ModelError(
        f"The heads in {path} cannot be read ({error.strerror}). "
        "Give a file written by `nyc3dgeo train heads`, or leave out --heads."
    )


def _read_head(arrays: np.lib.npyio.NpzFile, name: str) -> Perceptron:
    head = Perceptron(*(arrays[f"{name}_{f.name}"].astype(np.float32) for f in fields(Perceptron)))
    with np.errstate(all="ignore"):
        trial = head.logits(np.ones((1, FEATURE_SIZE), np.float32))
    if trial.shape != (1, _OUTPUTS[name]) or not np.isfinite(trial).all():
        raise ValueError(f"The {name} head gives no usable output.")
    return head
