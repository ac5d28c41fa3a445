"""What has not changed in front of a fixed camera is not worked out again."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.detector import Detections
from nyc3dgeo.detect.heads import Appearance, Heads
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.rows import Rows

# Pictures are compared as the means of cells, in which a sensor's noise cancels.
_STREET_CELLS, _VEHICLE_CELLS = 160, 16
# In grey levels: the most that any cell of the street may differ, and nine in ten of a vehicle's.
_SAME_STREET, _SAME_VEHICLE = 10, 7
_SAME_BOX_IOU = 0.75
# Long enough for a bus to pass in front.
_REMEMBERED_FRAMES = 40


class StreetChanges:
    """Takes one camera's frames in order."""

    def __init__(self) -> None:
        self._cells: NDArray | None = None

    def has_changed(self, image: NDArray, box: NDArray) -> bool:
        """Since the last time that it had, so that a slow change adds up."""
        cells = _cells(image, box, _STREET_CELLS)
        if self._cells is not None and cv2.absdiff(cells, self._cells).max() <= _SAME_STREET:
            return False
        self._cells = cells
        return True


@dataclass(frozen=True, eq=False)
class _Sights(Rows):
    boxes: NDArray
    cells: NDArray
    n_frames_unseen: NDArray


class StandingVehicles:
    """Takes one camera's frames in order. A vehicle whose pixels stay keeps its description.

    It keeps its box too, which would otherwise waver and make it seem to creep.
    """

    def __init__(self) -> None:
        self._known: tuple[_Sights, Appearance] | None = None

    def describe(
        self, heads: Heads, image: NDArray, found: Detections
    ) -> tuple[Detections, Appearance]:
        rows, former = self._recognised(image, found.boxes)
        boxes, is_new = found.boxes.copy(), np.ones(len(found), bool)
        is_new[rows] = False
        if self._known:
            boxes[rows] = self._known[0].boxes[former]
        seen = heads.describe(image, boxes, found.class_probabilities, is_new, boxes[rows])
        cells = np.zeros((is_new.sum(), _VEHICLE_CELLS, _VEHICLE_CELLS, 3), np.uint8)
        for index, box in enumerate(boxes[is_new]):
            cells[index] = _cells(image, box, _VEHICLE_CELLS)
        sights, looks = _Sights(boxes[is_new], cells, np.zeros(len(cells))), seen.take(is_new)
        if self._known:
            old, old_looks = self._known
            for field, values in vars(seen).items():
                values[rows] = getattr(old_looks, field)[former]
            old.n_frames_unseen[:] += 1
            old.n_frames_unseen[former] = 0
            is_kept = old.n_frames_unseen < _REMEMBERED_FRAMES
            sights = _Sights.joined([old.take(is_kept), sights])
            looks = Appearance.joined([old_looks.take(is_kept), looks])
        self._known = sights, looks
        return replace(found, boxes=boxes), seen

    def _recognised(self, image: NDArray, boxes: NDArray) -> tuple[list[int], list[int]]:
        """The boxes that show what a remembered one did, and which: the oldest that fits."""
        rows: list[int] = []
        former: list[int] = []
        if self._known:
            sights = self._known[0]
            is_near = iou(boxes, sights.boxes) > _SAME_BOX_IOU
            for row, old in np.argwhere(is_near).tolist():
                if row not in rows and old not in former:
                    cells = _cells(image, sights.boxes[old], _VEHICLE_CELLS)
                    changes = cv2.absdiff(cells, sights.cells[old]).max(axis=2)
                    if np.mean(changes > _SAME_VEHICLE) <= 0.1:
                        rows.append(row)
                        former.append(old)
        return rows, former


def _cells(image: NDArray, box: NDArray, count: int) -> NDArray:
    x1, y1 = np.minimum(box[:2], np.subtract(image.shape[1::-1], 1)).astype(int)
    x2, y2 = np.ceil(box[2:]).astype(int)
    return cv2.resize(image[y1:y2, x1:x2], (count, count), interpolation=cv2.INTER_AREA)
