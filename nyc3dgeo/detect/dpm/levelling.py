"""The filters know only upright vehicles, so a photo from a rolled camera is turned level."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.windows import Outlook
from nyc3dgeo.geometry.camera import Camera, angles_from_rotation, rotation_from_angles

_HARMLESS_DEG = 4.0
# A vehicle does not fill its box's corners. These are the shares of the sides that it reaches.
_OCTAGON = np.array([(x, y) for a in (0, 1) for b in (0.15, 0.85) for x, y in ((a, b), (b, a))])


class Levelled:
    def __init__(self, image: NDArray, outlook: Outlook | None) -> None:
        self.image, self.outlook, self._size_px = image, outlook, np.array(image.shape[1::-1])
        self._back: NDArray | None = None
        if outlook is None:
            return
        heading_deg, pitch_deg, roll_deg = angles_from_rotation(outlook.camera.cam_from_world)
        if abs(roll_deg) < _HARMLESS_DEG:
            return
        turn, lens = cv2.getRotationMatrix2D((0, 0), -roll_deg, 1), outlook.camera.lens
        corners = self._size_px * np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) @ turn[:, :2].T
        turn[:, 2] = -corners.min(axis=0)
        width, height = np.ceil(np.ptp(corners, axis=0) - 1e-6).astype(int).tolist()
        cx, cy = turn @ (lens.cx_px, lens.cy_px, 1)
        lens = replace(lens, width_px=width, height_px=height, cx_px=cx, cy_px=cy)
        level = rotation_from_angles(heading_deg, pitch_deg, 0)
        self.image = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        self.outlook = replace(outlook, camera=Camera(lens, outlook.camera.position, level))
        self._back = cv2.invertAffineTransform(turn)

    def in_photo(self, boxes: NDArray) -> NDArray:
        if self._back is None:
            return boxes
        points = boxes[:, None, :2] + _OCTAGON * (boxes[:, None, 2:] - boxes[:, None, :2])
        points = (points @ self._back[:, :2].T + self._back[:, 2]).clip(0, self._size_px)
        return np.hstack([points.min(axis=1), points.max(axis=1)])
