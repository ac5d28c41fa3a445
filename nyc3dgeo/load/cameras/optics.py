"""Lenses that a tool solved, fitted to the photos as they are displayed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import DISTORTION_NAMES, Camera, Lens
from nyc3dgeo.load.photos import PhotoFile


@dataclass(frozen=True)
class SolvedOptics:
    """Tools solve on the stored pixels, unless they were given upright copies."""

    origin: Path
    lens: Lens

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        camera = Camera(self.lens, np.zeros(3), cam_from_enu)
        if photo.mirrored:
            raise InputError(
                f"{photo.path} is displayed mirrored, which {self.origin} cannot describe. "
                "Reset its EXIF orientation."
            )
        if self._was_upright(photo, cam_from_enu):
            return photo.fitted(camera, self.origin)
        for _ in range(photo.quarter_turns):
            camera = camera.turned_clockwise()
        return photo.fitted(camera, self.origin)

    def _was_upright(self, photo: PhotoFile, cam_from_enu: NDArray) -> bool:
        wider_px = self.lens.width_px - self.lens.height_px
        if photo.quarter_turns % 2 and wider_px:
            return wider_px * (photo.width_px - photo.height_px) > 0
        return is_upright(cam_from_enu)


def is_upright(cam_from_enu: NDArray) -> bool:
    """Whether the sky is already at the top, so that any turn would be wrong."""
    return bool(cam_from_enu[1, 2] < -0.5)


def distortion_of(terms: Mapping[str, float]) -> tuple[float, ...]:
    return tuple(float(terms.get(name, 0.0)) for name in DISTORTION_NAMES)


def normalised_lens(size_px: tuple[int, int], terms: Mapping[str, float], kind: str) -> Lens:
    """From OpenSfM's terms, which are fractions of the longer side, measured from the centre."""
    (width, height), longer = size_px, max(size_px)
    focal_x = terms["focal_x"] if "focal_x" in terms else terms["focal"]
    focal_y = terms.get("focal_y", focal_x)
    if not (0 < focal_x < np.inf and 0 < focal_y < np.inf and min(size_px) > 0):
        raise ValueError("a camera has no size or no focal length")
    centre = (width / 2 + terms.get("c_x", 0) * longer, height / 2 + terms.get("c_y", 0) * longer)
    focal = (focal_x * longer, focal_y * longer)
    return Lens(width, height, *focal, *centre, distortion_of(terms), "fisheye" in kind)
