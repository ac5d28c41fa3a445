"""Which fitted vehicles are real, and which repeat another."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.special import expit

from nyc3dgeo.geometry.boxes import MAX_OVERLAP, area, intersection, iou, suppress
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.place.batch import Batch, Placements
from nyc3dgeo.place.calibration import score_logits

# A real vehicle's fit seldom costs more than this. Past it the odds fall, but only so far.
USUAL_COST = 6.0
MOST_DOUBT = 3.0

SAME_BOX_IOU = 0.7
SHARED_GROUND = 0.4
SHARED_BOX = 0.7

# Where a camera may be mounted on a vehicle.
_BESIDE_M, _MAST_M = 0.2, 1.5


def scores(batch: Batch, placed: Placements, misfit: NDArray) -> NDArray:
    """The detector's word, less the doubt in a box that no vehicle on the ground would make.

    Coverage and direction play no part: a car on the sidewalk is as real as any.
    """
    doubt = np.clip(misfit - USUAL_COST, 0, MOST_DOUBT)
    return expit(score_logits(batch.visual_scores) - doubt) * ~_carries_camera(batch, placed)


def survivors(batch: Batch, placed: Placements, score: NDArray) -> NDArray:
    """Two boxes are one vehicle if they nearly coincide, or overlap and also share ground."""
    footprints = shapely.polygons(placed.corners)
    ground_m2 = shapely.area(footprints)
    kept = []
    for _, rows in batch.by_photo():
        boxes = batch.boxes[rows]
        most_iou = np.where(batch.is_unsuppressed[rows], MAX_OVERLAP, SAME_BOX_IOU)
        conflicts = iou(boxes, boxes) > most_iou
        nested = intersection(boxes, boxes) > SHARED_BOX * np.minimum.outer(
            area(boxes), area(boxes)
        )
        i, j = np.nonzero(np.triu(nested & ~conflicts))
        a, b = i + rows.start, j + rows.start
        shared_m2 = shapely.area(shapely.intersection(footprints[a], footprints[b]))
        conflicts[i, j] = shared_m2 > SHARED_GROUND * np.minimum(ground_m2[a], ground_m2[b])
        kept.append(suppress(conflicts | conflicts.T, score[rows]) + rows.start)
    return np.concatenate(kept)


def _carries_camera(batch: Batch, placed: Placements) -> NDArray:
    """The bonnet in a dashcam's view is fitted right under the camera."""
    eye_m = turn(batch.eyes - placed.position, -placed.yaw)
    over = (np.abs(eye_m[:, :2]) < placed.size_m[:, :2] / 2 + _BESIDE_M).all(axis=1)
    return over & (eye_m[:, 2] < placed.size_m[:, 2] + _MAST_M)
