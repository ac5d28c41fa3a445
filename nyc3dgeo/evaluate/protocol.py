"""Which labels count, and which sighting claims which."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.boxes import area, intersection, iou
from nyc3dgeo.rows import Rows

MIN_HEIGHT_PX = 25
MAX_OCCLUSION = 1
MAX_RANGE_M = 50
MIN_IOU = 0.5

FALSE_ALARM, LEFT_OUT = -1, -2


@dataclass(frozen=True, eq=False)
class Vehicles(Rows):
    """NaN for what is not known."""

    photo_id: NDArray
    box: NDArray
    xy: NDArray
    elevation_m: NDArray
    heading_deg: NDArray


@dataclass(frozen=True, eq=False)
class Predictions(Vehicles):
    score: NDArray
    error_m: NDArray


@dataclass(frozen=True, eq=False)
class Truth(Vehicles):
    track: NDArray  # None for a vehicle that is not followed between photos
    is_ignore: NDArray
    occlusion: NDArray
    truncated: NDArray
    range_m: NDArray

    @property
    def scored(self) -> NDArray:
        """An absent value excludes nothing."""
        too_hard = (self.occlusion > MAX_OCCLUSION) | (self.truncated > 0)
        return ~(self.is_ignore | too_hard | (self.range_m > MAX_RANGE_M) | _is_small(self.box))


def scored_labels(truth: Truth, as_paper: bool) -> NDArray:
    """The paper scores every vehicle, however small, far or hidden."""
    return ~truth.is_ignore if as_paper else truth.scored


def claims(predictions: Predictions, truth: Truth, as_paper: bool = False) -> NDArray:
    """For each prediction, the row of the scored label that it claims, FALSE_ALARM or LEFT_OUT."""
    result = np.full(len(predictions), FALSE_ALARM)
    labels_of = _rows_by_photo(truth.photo_id, np.arange(len(truth)))
    best_first = np.argsort(-predictions.score, kind="stable")
    scored = scored_labels(truth, as_paper)
    for photo_id, rows in _rows_by_photo(predictions.photo_id, best_first).items():
        labels, boxes = np.array(labels_of[photo_id], dtype=int), predictions.box[rows]
        vehicles, regions = labels[~truth.is_ignore[labels]], labels[truth.is_ignore[labels]]
        inside = intersection(boxes, truth.box[regions]).max(axis=1, initial=0) > area(boxes) / 2
        excused = inside if as_paper else inside | _is_small(boxes)
        result[rows] = np.where(excused, LEFT_OUT, FALSE_ALARM)
        overlaps = iou(boxes, truth.box[vehicles])
        for row, overlap in zip(rows, overlaps, strict=True):
            if overlap.max(initial=0) >= MIN_IOU:
                best = overlap.argmax()
                result[row] = vehicles[best] if scored[vehicles[best]] else LEFT_OUT
                overlaps[:, best] = 0
    return result


def _is_small(boxes: NDArray) -> NDArray:
    return boxes[:, 3] - boxes[:, 1] < MIN_HEIGHT_PX


def _rows_by_photo(photo_ids: NDArray, order: NDArray) -> dict[int, list[int]]:
    rows = defaultdict(list)
    for row, photo_id in zip(order.tolist(), photo_ids[order].tolist(), strict=True):
        rows[photo_id].append(row)
    return rows
