"""A camera from a few clicked points: which lens they can tell, and which of them are wrong."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.register.resection import (
    CENTRE_X,
    CENTRE_Y,
    K1,
    K2,
    LOG_ASPECT,
    LOG_FOCAL,
    POSITION,
    TURN,
    Pairs,
    Resection,
    first_guesses,
    resect,
)

FEWEST_POINTS = 4

# Richer lenses, and the points that each needs. Video is often stretched, and photos cropped.
_LENSES = {(K1,): 6, (LOG_ASPECT,): 7, (K1, LOG_ASPECT): 8, (CENTRE_X, CENTRE_Y): 8, (K1, K2): 9}
_LOG_ODDS_OF_A_TERM = -2.5
_ODDS_OF_A_MISCLICK = 0.1
_MISCLICK_PX = (10, 1000)  # evenly likely on a log scale
_SUSPECTS = 8
_RIVAL_LOG_ODDS = 2.0
_WORST_MISFIT = 4.0
_THINNEST = 0.02


@dataclass(frozen=True, eq=False)
class Calibration:
    camera: Camera
    covariance: NDArray
    used: NDArray  # False for a likely misclick
    also_suspect: list[int]  # points whose fault would explain the rest nearly as well
    residual_px: NDArray  # NaN for a place behind the camera
    residual_m: NDArray

    @property
    def accuracies(self) -> dict[str, float]:
        """One sigma, along the worst axis, under the names of a cameras CSV."""
        position, turn = self.covariance[POSITION, POSITION], self.covariance[TURN, TURN]
        return {
            "position_accuracy_m": np.sqrt(np.linalg.eigvalsh(position[:2, :2])[-1]),
            "angle_accuracy_deg": np.degrees(np.sqrt(turn[2, 2])),
            "height_accuracy_m": np.sqrt(position[2, 2]),
            "tilt_accuracy_deg": np.degrees(np.sqrt(np.linalg.eigvalsh(turn[:2, :2])[-1])),
        }

    @property
    def focal_accuracy(self) -> float:
        """One sigma, as a share of the focal length."""
        return float(np.sqrt(self.covariance[LOG_FOCAL, LOG_FOCAL]))


@dataclass(frozen=True, eq=False)
class _Reading:
    used: NDArray
    terms: tuple[int, ...]
    fit: Resection
    log_odds: float


def calibrate(
    pixels: NDArray, places: NDArray, size_px: tuple[int, int], focal_px: float | None = None
) -> Calibration:
    """From (N, 2) pixels and their (N, 3) places in metres. `focal_px` is held, if it is known."""
    origin = places.mean(axis=0)
    pairs = Pairs(pixels.astype(float), places - origin)
    if fault := _layout_fault(pairs):
        raise InputError(fault)
    readings = _readings(pairs, size_px, focal_px)
    best = max(readings, key=lambda each: each.log_odds, default=None)
    if best is None or best.fit.misfit > _WORST_MISFIT:
        raise InputError(
            "no camera sees these places at these pixels. Check that each row pairs a pixel with "
            "its own place, that y_px counts down from the top, and that the map's two "
            "coordinates are not swapped. With six or more points a wrong one can be singled out."
        )
    fit = resect(pairs.take(best.used), best.fit.camera, best.terms, best.fit.whitening)
    rivals = [each for each in readings if each.log_odds > best.log_odds - _RIVAL_LOG_ODDS]
    doubted = best.used & ~np.all([each.used for each in rivals], axis=0)
    return Calibration(
        replace(fit.camera, position=fit.camera.position + origin),
        fit.covariance,
        best.used,
        np.flatnonzero(doubted).tolist() if not best.used.all() else [],
        _residuals_px(fit.camera, pairs),
        _residuals_m(fit.camera, pairs),
    )


def _readings(pairs: Pairs, size_px: tuple[int, int], focal_px: float | None) -> list[_Reading]:
    """All the points, then with the likeliest misclicks left out one after another."""
    everything = np.ones(len(pairs), dtype=bool)
    readings = _with_each_lens(pairs, everything, size_px, focal_px)
    latest, used = readings, everything
    for depth in range(min(len(pairs) - FEWEST_POINTS, max((len(pairs) - 1) // 3, 1))):
        suspects = np.flatnonzero(used)
        if latest:
            leader = max(latest, key=lambda each: each.log_odds)
            # Two swapped rows show only when both are out, so one step may gain nothing.
            if depth > 1 and leader.log_odds < max(each.log_odds for each in readings):
                break
            used, off_px = leader.used, _residuals_px(leader.fit.camera, pairs)
            worst_first = np.argsort(-np.nan_to_num(off_px, nan=np.inf))
            suspects = worst_first[used[worst_first]][:_SUSPECTS]
        subsets = [used & (np.arange(len(pairs)) != suspect) for suspect in suspects]
        latest = [r for each in subsets for r in _with_each_lens(pairs, each, size_px, focal_px)]
        readings = readings + latest
    return readings


def _with_each_lens(
    pairs: Pairs, used: NDArray, size_px: tuple[int, int], focal_px: float | None
) -> list[_Reading]:
    own, plain = pairs.take(used), () if focal_px else (LOG_FOCAL,)
    starts = [] if _layout_fault(own) else first_guesses(own, size_px, focal_px)
    if not starts:
        return []
    first = max((resect(own, start, plain) for start in starts), key=lambda f: f.log_evidence)
    fits = {(): first} | {
        extra: resect(own, first.camera, (*plain, *extra))
        for extra, needed in _LENSES.items()
        if len(own) >= needed
    }
    readings = []
    for extra, fit in fits.items():
        off_px = _residuals_px(fit.camera, pairs)
        if np.isfinite(off_px[used]).all():
            missed_px = np.nan_to_num(off_px[~used], nan=np.inf).clip(*_MISCLICK_PX)
            density = 1 / (2 * np.pi * missed_px**2 * np.ptp(np.log(_MISCLICK_PX)))
            log_prior = np.log(_ODDS_OF_A_MISCLICK * density).sum()
            log_odds = fit.log_evidence + log_prior + _LOG_ODDS_OF_A_TERM * len(extra)
            readings.append(_Reading(used, (*plain, *extra), fit, log_odds))
    return readings


def _layout_fault(pairs: Pairs) -> str | None:
    places = np.unique(pairs.places.round(2), axis=0)
    if len(places) < FEWEST_POINTS:
        return (
            f"a camera needs {FEWEST_POINTS} different points or more, and there are "
            f"{len(places)}. Add some: six or more, spread over the photo, are best."
        )
    remedy = "which leaves the camera free to swing around it. Add points to both sides of it."
    if _is_thin(places) or _is_thin(pairs.pixels):
        return f"the points lie on one line (they are collinear), {remedy}"
    if any(_is_thin(np.delete(places, row, axis=0), _THINNEST / 4) for row in range(len(places))):
        return f"all the points but one lie on one line (they are collinear), {remedy}"
    return None


def _is_thin(points: NDArray, thinnest: float = _THINNEST) -> bool:
    length, width, *_ = np.linalg.svdvals(points - points.mean(axis=0))
    return bool(width <= thinnest * length)


def _residuals_px(camera: Camera, pairs: Pairs) -> NDArray:
    return np.linalg.norm(camera.project(pairs.places) - pairs.pixels, axis=1)


def _residuals_m(camera: Camera, pairs: Pairs) -> NDArray:
    """On the map, where a click's ray comes down to its place's height; else across the ray."""
    rays, offsets = camera.rays(pairs.pixels), pairs.places - camera.position
    comes_down = (offsets[:, 2] < -1) & (rays[:, 2] < 0)
    along_m = np.sum(rays * offsets, axis=1).clip(0)
    along_m[comes_down] = offsets[comes_down, 2] / rays[comes_down, 2]
    return np.linalg.norm(rays * along_m[:, None] - offsets, axis=1)
