"""Where to start with a bare crop: the vehicle's box from the detector, its side from the heads."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.detector import Detector
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.windows import Search, Window
from nyc3dgeo.geometry.boxes import area
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.match.glimpse import GREY, Glimpse
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.catalogue import all_shapes

# The crop is stretched over the detector's input. Padded, it would be boxed whole, margins and all.
_INPUT_PX = 256
_ANY_CLASS = np.array([0.8, 0.15, 0.05])
# A crop does not tell how high or how far the camera was: elevations and distances to try.
_STANDPOINTS = ((2, 1.1), (2, 3), (9, 1.1), (9, 3), (18, 1.5), (18, 4), (30, 4), (45, 4), (65, 4))


def glimpse_in_crop(models: Models, image: NDArray, is_opaque: NDArray) -> tuple[Glimpse, bool]:
    """With whether the detector sees a vehicle there. If not, the whole crop is taken for one."""
    image = np.where(is_opaque[..., None], image, np.uint8(GREY))
    found = _vehicle_in(models, image)
    return glimpse_in_box(models, image, is_opaque, found), found is not None


def _vehicle_in(models: Models, image: NDArray) -> tuple[NDArray, NDArray] | None:
    """The box and the car, truck and bus probabilities of the vehicle that the crop is of."""
    detector, size_px = models.detector(), (image.shape[1], image.shape[0])
    assert isinstance(detector, Detector), "the part model does not take bare crops"
    width_px, height_px = detector.settings.fixed_size_px or (_INPUT_PX, _INPUT_PX)
    window = Window((0, 0, *size_px), (width_px, height_px))
    found = detector.detect(image, Search(size_px, window, (), window))
    if not len(found):
        return None
    best = (found.scores * area(found.boxes)).argmax()
    return found.boxes[best], found.class_probabilities[best]


def glimpse_in_box(
    models: Models, image: NDArray, is_opaque: NDArray, found: tuple[NDArray, NDArray] | None = None
) -> Glimpse:
    box, by_class = found or (np.array([0.0, 0.0, *image.shape[1::-1]]), _ANY_CLASS)
    seen = models.heads().describe(image, box, by_class)
    whole = box + seen.reaches[0] * np.outer([-1, 1], box[2:] - box[:2]).ravel()
    azimuths, shapes = seen.azimuth_probabilities[0], seen.shape_probabilities[0]
    near_peak = azimuths * (angle_between_deg(AZIMUTHS_DEG, AZIMUTHS_DEG[azimuths.argmax()]) < 20)
    azimuth_deg = np.angle(near_peak @ np.exp(1j * np.radians(AZIMUTHS_DEG)), deg=True) % 360
    start = Pose(all_shapes()[shapes.argmax()], np.zeros(3), 1.0, whole)
    starts = [
        replace(start, angles_deg=np.array([azimuth_deg, elevation_deg, 0]), distance=distance)
        for elevation_deg, distance in _STANDPOINTS
    ]
    return Glimpse.in_crop(image, is_opaque, starts, shapes)
