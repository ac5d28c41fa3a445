"""A mixture of star models. Each has a root, parts at twice its resolution, and a twin."""

import zipfile
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.dpm.filters import SHIFTS
from nyc3dgeo.detect.dpm.hog import N_FEATURES, mirrored
from nyc3dgeo.errors import ModelError

N_BINS = 16
NO_VIEWPOINT = -1
ROOT_ROWS, PART_CELLS = 5, 4
# These scale two kinds of feature, so that one penalty suits all the weights.
MOVE_SCALE, BIAS_SCALE = 0.3, 10.0

_FORMAT = 1


def viewpoint_bins(azimuths_deg: NDArray) -> NDArray:
    """
    >>> viewpoint_bins(np.array([11, 12, 350, np.nan]))
    array([ 0,  1,  0, -1])
    """
    bins = np.rint(np.nan_to_num(azimuths_deg) * N_BINS / 360).astype(int) % N_BINS
    return np.where(np.isnan(azimuths_deg), NO_VIEWPOINT, bins)


def move_features(shifts: NDArray) -> NDArray:
    """From (..., 2) moves across and down, the (..., 4) terms x², x, y², y, which lower a score."""
    terms = np.stack([shifts**2, shifts], axis=-1).reshape(*shifts.shape[:-1], 4)
    return (-MOVE_SCALE * terms).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Model:
    """Each array has a row for each component. A twin's parts come in the reverse order."""

    bins: NDArray  # of the viewpoint
    twins: NDArray  # the component that is its mirror image, which may be itself
    widths: NDArray  # of the root, in cells
    roots: NDArray  # (C, ROOT_ROWS, widest, 31), zero beyond each width
    parts: NDArray  # (C, P, PART_CELLS, PART_CELLS, 31)
    anchors: NDArray  # (C, P, 2) x and y within the root, in its cells
    moves: NDArray  # (C, P, 4) the weights of `move_features`
    biases: NDArray
    box_weights: NDArray  # (C, 2P + 1, 4) from the parts' moves to the box's edges, in cells
    platt: NDArray  # the slope and offset from a score to the log odds of a vehicle

    @classmethod
    def of_roots(cls, bins: NDArray, twins: NDArray, widths: NDArray) -> Model:
        """With no parts, and every weight zero."""
        count = len(bins)
        return cls(
            *(bins, twins, widths),
            np.zeros((count, ROOT_ROWS, widths.max(), N_FEATURES), np.float32),
            np.zeros((count, 0, PART_CELLS, PART_CELLS, N_FEATURES), np.float32),
            np.zeros((count, 0, 2), int),
            np.zeros((count, 0, 4), np.float32),
            np.zeros(count, np.float32),
            np.zeros((count, 1, 4)),
            np.array([1.0, 0.0]),
        )

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def n_parts(self) -> int:
        return self.parts.shape[1]

    @property
    def originals(self) -> list[int]:
        """The components that are learned. The others mirror them."""
        return [own for own, twin in enumerate(self.twins.tolist()) if own <= twin]

    @cached_property
    def root_bank(self) -> NDArray:
        return np.ascontiguousarray(np.moveaxis(self.roots, 0, -1))

    @cached_property
    def part_bank(self) -> NDArray:
        return np.ascontiguousarray(np.moveaxis(np.concatenate(self.parts), 0, -1))

    @cached_property
    def move_costs(self) -> tuple[NDArray, NDArray]:
        """Across and down: (shifts, parts of all components)."""
        terms, moves = -move_features(np.column_stack([SHIFTS, SHIFTS])), self.moves.reshape(-1, 4)
        return terms[:, :2] @ moves[:, :2].T, terms[:, 2:] @ moves[:, 2:].T

    def vector(self, component: int) -> NDArray:
        """Its weights, in the order of a placement's features."""
        root = self.roots[component, :, : self.widths[component]]
        pieces = root, self.parts[component], self.moves[component], self.biases[component, None]
        return np.concatenate([each.ravel() for each in pieces])

    def pieces(self, component: int, vectors: NDArray) -> tuple[NDArray, ...]:
        """The root, parts, moves and bias in (..., D) weights or features."""
        root = ROOT_ROWS, self.widths[component], N_FEATURES
        shapes = root, self.parts.shape[1:], self.moves.shape[1:], ()
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
        return tuple(
            piece.reshape((*vectors.shape[:-1], *shape))
            for piece, shape in zip(np.split(vectors, ends[:-1], axis=-1), shapes, strict=True)
        )

    def mirrored(self, component: int, vectors: NDArray) -> NDArray:
        """(N, D) weights or features, as the component's twin has them."""
        root, parts, moves, bias = self.pieces(component, vectors)
        turned = moves[:, ::-1] * np.array([1, -1, 1, 1], np.float32)
        pieces = mirrored(root), mirrored(parts[:, ::-1]), turned, bias
        return np.hstack(
            [each.reshape(len(vectors), np.prod(each.shape[1:], dtype=int)) for each in pieces]
        )

    def with_vectors(self, vectors: dict[int, NDArray]) -> Model:
        """New weights for the originals, which their twins follow."""
        model = replace(self, **{n: getattr(self, n).copy() for n in _LEARNED})
        for original, vector in vectors.items():
            twin, image = self.twins[original], self.mirrored(original, vector[None])[0]
            both = {original: vector, twin: image if twin != original else (vector + image) / 2}
            for own, weights in both.items():
                root, model.parts[own], model.moves[own], model.biases[own] = self.pieces(
                    own, weights
                )
                model.roots[own, :, : self.widths[own]] = root
        return model

    def arrays(self) -> dict[str, NDArray]:
        return {"format": np.array(_FORMAT)} | {f.name: getattr(self, f.name) for f in fields(self)}

    @classmethod
    def read(cls, path: Path) -> Model:
        try:
            with np.load(path) as stored:
                if stored["format"] != _FORMAT:
                    raise ValueError("a newer nyc3dgeo wrote it")
                return cls(*(stored[field.name] for field in fields(cls)))
        except (OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(
                f"{path} cannot be read as a part model ({error}). Give a file that "
                "`nyc3dgeo train dpm` wrote, or dpm for the one that is shipped."
            ) from error


_LEARNED = ("roots", "parts", "moves", "biases")
