"""Which regions to score: every scale and row, or only those where a vehicle fits the ground."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.dpm.level import LEVELS_PER_OCTAVE, Region
from nyc3dgeo.detect.dpm.model import ROOT_ROWS
from nyc3dgeo.detect.windows import RANGES_M, Outlook

SMALLEST_PX = 26.0  # the height of the first level's root

_MOST_CELLS = 25_000  # a larger level is scored in strips, which bounds the memory
_MARGIN_CELLS = 1
# From a low car to a bus: the height, and the extent along the line of sight.
_SIZES_M = np.array([(1.2, 1.5), (3.3, 8.0)])
_FARTHEST_M = 100.0
_GROUND_SLACK_M, _SLOPE = 0.1, np.radians(3.0)
_N_ROWS, _N_COLUMNS = 256, 5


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
        # A root may stand in the margin, so these round inward.
        first = max(int(np.ceil((feet_px[0] - rows_px[1]) / cell_px)) - ROOT_ROWS, 0)
        last, end = (
            max(int((px + rows_px[1]) / cell_px), first + ROOT_ROWS)
            for px in (feet_px[-1], height_px)
        )
        step = max(int(_MOST_CELLS * cell_px / width_px), 4 * ROOT_ROWS)
        for start in range(0, max(end - ROOT_ROWS, 1), step):
            stop = min(start + step + ROOT_ROWS, end)
            top, bottom = max(first, start), min(last, stop)
            if bottom - top >= ROOT_ROWS:
                box = np.array([0, start * cell_px, width_px, stop * cell_px])
                strip = Region.covering(box + margin_px * np.array([-1, -1, 1, 1]), cell_px)
                yield replace(strip, kept=(top - start, bottom - start + 2 * _MARGIN_CELLS))


def _fits(outlook: Outlook, rows_px: NDArray, talls_px: NDArray) -> NDArray:
    """(levels, rows): whether a vehicle that tall in the photo can have its foot on that row."""
    camera = outlook.camera
    columns_px = np.linspace(0, camera.lens.width_px, _N_COLUMNS)
    pixels = np.stack(np.meshgrid(columns_px, rows_px), axis=-1)
    rays, higher = camera.rays(pixels), camera.rays(pixels - (0, 1))
    angles = talls_px[:, None, None] * np.linalg.norm(rays - higher, axis=-1)
    dip = -np.arcsin(rays[..., 2])
    heights_m, depths_m = _SIZES_M.T[..., None, None, None]
    away_m = (heights_m * np.cos(dip) + depths_m * np.sin(dip).clip(0)) / angles  # for each size
    is_near = ~(away_m[0] > np.fmax(_FARTHEST_M, 2 * outlook.height_m))
    tilt = np.radians(2 * outlook.tilt_accuracy_deg)
    if np.isnan(outlook.height_m):
        is_below = dip + tilt + np.radians(outlook.rise_deg) + _SLOPE > 0
        return (is_near & is_below).any(axis=2)
    foot_m, range_m = outlook.height_m - away_m * np.sin(dip), away_m * np.cos(dip)
    slack_m = np.hypot(
        _GROUND_SLACK_M + 2 * np.nan_to_num(outlook.height_accuracy_m), range_m * tilt
    )
    lowest_m, highest_m = _ground_bounds_m(outlook, range_m)
    # Some size between the two stands on the ground, unless both float or both sink.
    floats, sinks = foot_m > highest_m + slack_m, foot_m < lowest_m - slack_m
    return (is_near & ~floats.all(axis=0) & ~sinks.all(axis=0)).any(axis=2)


def _ground_bounds_m(outlook: Outlook, range_m: NDArray) -> tuple[NDArray, NDArray]:
    """Relative to the ground under the camera. Where no raster tells, it may slope either way."""
    knots_m = np.r_[0, RANGES_M, 1e4]
    relief_m = np.pad(outlook.relief_m, ((0, 0), (1, 1)), constant_values=((0, 0), (0, np.nan)))
    last = np.maximum.accumulate(np.isfinite(relief_m) * np.arange(len(knots_m)), axis=1)
    known_m, unknown_m = np.take_along_axis(relief_m, last, axis=1), knots_m - knots_m[last]
    falling, rising = np.tan(np.radians([0, outlook.rise_deg * (not last.any())]) + _SLOPE)
    return (
        np.interp(range_m, knots_m, (known_m - unknown_m * falling).min(axis=0)),
        np.interp(range_m, knots_m, (known_m + unknown_m * rising).max(axis=0)),
    )
