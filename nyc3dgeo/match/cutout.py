"""What the identity network sees: the vehicle alone, stretched over a square."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.glimpse import GREY, Glimpse
from nyc3dgeo.match.pose import Pose


def cutout(glimpse: Glimpse, pose: Pose, side_px: int) -> NDArray:
    """RGBA. Whatever is not the vehicle is grey and clear."""
    is_own = pose.drawn(glimpse.is_clear.shape).drawn & glimpse.may_be_own
    layers = np.dstack([glimpse.image, np.full(is_own.shape, 255, np.uint8)])
    layers[~is_own] = (GREY, GREY, GREY, 0)
    step = (pose.box[2:] - pose.box[:2]) / side_px
    source = np.column_stack([np.diag(step), pose.box[:2] + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        layers, source, (side_px, side_px), flags=flags, borderValue=(GREY, GREY, GREY, 0)
    )
