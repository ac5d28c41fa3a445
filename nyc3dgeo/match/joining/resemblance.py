"""What the stored embedding and paint say of two sightings, allowing for the change of view."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.observed import Observed

# Logistic regression on `features`, at even odds. `benchmarks/identity_constants.py` fits it.
WEIGHTS = np.array([6.2, -6.44, -0.58, -0.64, 2.21, 0.74, 0.36, 0.83])
PAINT_WEIGHTS = np.array([2.11, 0, -0.85, -1.97, -1.64, 0, 0.66, 2.15])  # with no embedding
# Some vehicles are twins, and some photos mislead.
LEAST, MOST = -5.0, 4.0

_VIEW_PREFERENCE = 6.0


def log_ratios(seen: Observed, rows: NDArray, other_rows: NDArray) -> NDArray:
    """That (P, K) and (P, L) rows show one vehicle rather than two. Like views count most."""
    change = view_change(seen, rows, other_rows)
    gaps = features(seen, rows, other_rows, change)
    ratios = gaps @ WEIGHTS
    is_by_paint = np.isnan(ratios) & ~np.isnan(gaps[..., 2])
    ratios[is_by_paint] = np.nan_to_num(gaps[is_by_paint]) @ PAINT_WEIGHTS
    ratios = np.nan_to_num(ratios).clip(LEAST, MOST)
    weight = np.exp(-_VIEW_PREFERENCE * change)
    weight *= np.sqrt(np.minimum(seen.clarity[rows][:, :, None], seen.clarity[other_rows][:, None]))
    return np.average(ratios, axis=(1, 2), weights=weight)


def view_change(seen: Observed, rows: NDArray, other_rows: NDArray) -> NDArray:
    """(P, K, L) from 0 for the same side at the same size, to 1 for nothing in common."""

    def view(own: NDArray) -> NDArray:
        line = seen.sight_line[own]
        side = (line[..., 0] + 1j * line[..., 1]) * np.exp(-1j * seen.yaw[own])
        size = np.log(seen.height_px[own].clip(1))
        return np.stack([side.real, side.imag, line[..., 2], size, seen.visible_fraction[own]], -1)

    return -np.expm1(-np.linalg.norm(view(rows)[:, :, None] - view(other_rows)[:, None], axis=-1))


def features(seen: Observed, rows: NDArray, other_rows: NDArray, change: NDArray) -> NDArray:
    """(P, K, L, 8); NaN where a sighting was not described."""

    def directions(own: NDArray) -> NDArray:
        vectors = seen.embedding[own].astype(np.float32)
        lengths = np.sqrt(np.einsum("pke,pke->pk", vectors, vectors))
        return vectors / np.where(lengths > 0, lengths, np.nan)[..., None]

    cosines = directions(rows) @ directions(other_rows).swapaxes(1, 2)
    paint = seen.paint[rows][:, :, None] - seen.paint[other_rows][:, None]
    gaps = [
        np.ones_like(change),
        np.sqrt((2 - 2 * cosines).clip(0)),
        np.log1p(np.abs(paint[..., 0]) / 4),
        np.log1p(np.hypot(paint[..., 1], paint[..., 2]) / 4),
    ]
    return np.stack([*gaps, *(gap * change for gap in gaps)], axis=-1)
