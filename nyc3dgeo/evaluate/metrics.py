"""AP, AOS and the errors of position, elevation and heading."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.evaluate.protocol import LEFT_OUT, Predictions, Truth, claims, scored_labels
from nyc3dgeo.geometry.vehicle import angle_between_deg

CONFIDENT = 0.5
_PAPERS_PRECISION = 0.9
_RECALL_POINTS = np.arange(1, 41) / 40

Figures = dict[str, float | int | None]


def figures(predictions: Predictions, truth: Truth, as_paper: bool = False) -> Figures:
    """None for a figure that the labels cannot give.

    The paper scores every label, takes VOC's AP, and measures errors at a precision of 0.9.
    """
    score, is_hit, similarity, found, true = _ranking(predictions, truth, as_paper)
    scored = scored_labels(truth, as_paper)
    n_labels = int(scored.sum())
    heading_deg = angle_between_deg(found.heading_deg, true.heading_deg)
    if as_paper:
        sure = np.arange(_hits_at_precision(score, is_hit, _PAPERS_PRECISION))
        found, true, heading_deg = found.take(sure), true.take(sure), heading_deg[sure]
    position_m = np.linalg.norm(found.xy - true.xy, axis=1)
    confident = is_hit[score >= CONFIDENT]
    has_headings = n_labels and not np.isnan(truth.heading_deg[scored]).any()
    average = partial(average_precision, score, is_hit, n_labels=n_labels, every_point=as_paper)
    return {
        "labels": n_labels,
        "matched": len(found),
        "ap": average(is_hit) if n_labels else None,
        "aos": average(similarity) if has_headings else None,
        "precision": _over_known(np.mean, confident),
        "recall": float(confident.sum() / n_labels) if n_labels else None,
        "position_mean_m": _over_known(np.mean, position_m),
        "position_median_m": _over_known(np.median, position_m),
        "position_per_vehicle_m": _over_known(np.mean, _means_by_track(position_m, true.track)),
        "elevation_mean_m": _over_known(np.mean, np.abs(found.elevation_m - true.elevation_m)),
        "heading_mean_deg": _over_known(np.mean, heading_deg),
        "heading_median_deg": _over_known(np.median, heading_deg),
        "flips": _over_known(lambda known: np.mean(known > 90), heading_deg),
        "inside_error_m": _over_known(
            lambda known: np.mean(known <= 1), position_m / found.error_m
        ),
    }


def curves(predictions: Predictions, truth: Truth, recalls: NDArray) -> list[NDArray]:
    """The precision and the orientation similarity at these recalls; 0 where one is not reached."""
    score, is_hit, similarity, *_ = _ranking(predictions, truth, as_paper=False)
    n_labels = int(scored_labels(truth, False).sum())
    return [_at(recalls, score, is_hit, credit, n_labels) for credit in (is_hit, similarity)]


def _ranking(
    predictions: Predictions, truth: Truth, as_paper: bool
) -> tuple[NDArray, NDArray, NDArray, Predictions, Truth]:
    """Best first: each score, whether it hits and how well it is turned; then the hits' pairs."""
    claimed = claims(predictions, truth, as_paper)
    counted = np.flatnonzero(claimed != LEFT_OUT)
    ranked = counted[np.argsort(-predictions.score[counted], kind="stable")]
    score, is_hit = predictions.score[ranked], claimed[ranked] >= 0
    found, true = predictions.take(ranked[is_hit]), truth.take(claimed[ranked[is_hit]])
    similarity = np.zeros(len(ranked))
    similarity[is_hit] = (1 + np.cos(np.radians(found.heading_deg - true.heading_deg))) / 2
    return score, is_hit, similarity, found, true


def average_precision(
    score: NDArray, is_hit: NDArray, credit: NDArray, n_labels: int, every_point: bool = False
) -> float:
    """KITTI's mean over 40 recall points, or VOC's over every one. Scores come in falling order.

    A hit's `credit` is 1 for AP, and its orientation similarity for AOS.
    """
    points = np.arange(1, n_labels + 1) / n_labels if every_point else _RECALL_POINTS
    return float(_at(points, score, is_hit, credit, n_labels).mean())


def _at(
    recalls: NDArray, score: NDArray, is_hit: NDArray, credit: NDArray, n_labels: int
) -> NDArray:
    last_of_ties = _last_of_ties(score)
    recall = np.cumsum(is_hit)[last_of_ties] / n_labels
    precision = np.cumsum(credit)[last_of_ties] / (last_of_ties + 1)
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0.0)
    return best_from_here[np.searchsorted(recall, recalls - 1e-12)]


def _hits_at_precision(score: NDArray, is_hit: NDArray, precision: float) -> int:
    """At the lowest threshold that keeps this precision."""
    ends = _last_of_ties(score)
    hits = np.cumsum(is_hit)[ends]
    return int(hits[hits / (ends + 1) >= precision].max(initial=0))


def _last_of_ties(score: NDArray) -> NDArray:
    """No threshold can part equal scores, so their order must not count."""
    return np.flatnonzero(np.diff(score, append=-np.inf))


def _over_known(statistic: Callable[[NDArray], np.floating], values: NDArray) -> float | None:
    known = values[~np.isnan(values)]
    return float(statistic(known)) if len(known) else None


def _means_by_track(errors: NDArray, tracks: NDArray) -> NDArray:
    known = ~np.isnan(errors)
    names = [f"row {row}" if t is None else f"track {t}" for row, t in enumerate(tracks[known])]
    _, vehicle = np.unique(names, return_inverse=True)
    return np.bincount(vehicle, errors[known]) / np.bincount(vehicle)
