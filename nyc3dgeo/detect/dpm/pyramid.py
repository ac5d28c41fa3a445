"""Which regions to score: every scale and row, or only those where a vehicle fits the ground."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.dpm.level import LEVELS_PER_OCTAVE, Region
from nyc3dgeo.detect.dpm.model import ROOT_ROWS
from nyc3dgeo.detect.windows import Outlook

SMALLEST_PX = 26.0  # the height of the first level's root

_MOST_CELLS = 25_000  # a larger level is scored in strips, which bounds the memory
_MARGIN_CELLS = 1
# From a low car to a bus: the height, and the extent along the line of sight.
_SIZES_M = np.array([(1.2, 1.5), (3.3, 8.0)])
_FARTHEST_M = 100.0
_GROUND_SLACK_M, _SLOPE_DEG = 0.3, 1.5
_N_ROWS, _N_COLUMNS = 256, 9


def regions(width_px: int, height_px: int, outlook: Outlook | None = None) -> Iterator[Region]:
    """Finest first. A root's foot must lie on a row where the outlook lets a vehicle stand."""
    n_levels = int(np.log2(height_px / SMALLEST_PX) * LEVELS_PER_OCTAVE) + 1
    talls_px = SMALLEST_PX * 2 ** (np.arange(n_levels) / LEVELS_PER_OCTAVE)
    rows_px = np.linspace(0, height_px, _N_ROWS)
    fits = _fits(outlook, rows_px, talls_px) if outlook else np.ones((len(talls_px), _N_ROWS), bool)
    for tall_px, feet_px in zip(talls_px, (rows_px[each] for each in fits), strict=True):
        if not len(feet_px):
            continue
        cell_px = tall_px / ROOT_ROWS
        margin_px = _MARGIN_CELLS * cell_px
        top_px, bottom_px = max(feet_px[0] - tall_px, 0), max(feet_px[-1], tall_px)
        # The same grid of cells as a search of every row, so the same scores.
        first, last = int(top_px // cell_px), int(np.ceil(bottom_px / cell_px))
        step = max(int(_MOST_CELLS * cell_px / width_px), 4 * ROOT_ROWS)
        for start in range(first, max(last - ROOT_ROWS, first + 1), step):
            rows = np.array([start, min(start + step + ROOT_ROWS, last)]) * cell_px
            box = (-margin_px, rows[0] - margin_px, width_px + margin_px, rows[1] + margin_px)
            yield Region.covering(np.array(box), cell_px)


def _fits(outlook: Outlook, rows_px: NDArray, talls_px: NDArray) -> NDArray:
    """(levels, rows): whether a vehicle that tall in the photo can have its foot on that row."""
    camera = outlook.camera
    columns_px = np.linspace(0, camera.lens.width_px, _N_COLUMNS)
    pixels = np.stack(np.meshgrid(columns_px, rows_px), axis=-1)
    rays, higher = camera.rays(pixels), camera.rays(pixels - (0, 1))
    angles = talls_px[:, None, None] * np.linalg.norm(rays - higher, axis=-1)
    dip = -np.arcsin(rays[..., 2])
    nearest_m, farthest_m = (
        (height_m * np.cos(dip) + depth_m * np.sin(dip).clip(0)) / angles
        for height_m, depth_m in _SIZES_M
    )
    is_near = ~(nearest_m > np.fmax(_FARTHEST_M, 2 * outlook.height_m))
    slack = np.radians(_SLOPE_DEG + 2 * outlook.tilt_accuracy_deg)
    lowest, highest = np.sin(dip + slack + np.radians(outlook.rise_deg)), np.sin(dip - slack)
    if np.isnan(outlook.height_m):
        return (is_near & (lowest > 0)).any(axis=2)
    is_grounded = (farthest_m * lowest >= outlook.height_m * 0.85 - _GROUND_SLACK_M) & (
        nearest_m * highest <= outlook.height_m * 1.15 + _GROUND_SLACK_M
    )
    return (is_near & is_grounded).any(axis=2)
