"""The four cameras, and when they take their photos."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from nyc3dgeo.demo import layout
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles

PHOTO_SIZE_PX = (1280, 720)
TIMEZONE = "America/New_York"
START = datetime(2025, 6, 17, 15, 30)  # on the local clock
# The three close together follow the wrong-way car.
PHOTO_TIMES_S = (24, 72, 74, 76, 118, 204)


@dataclass(frozen=True)
class Station:
    name: str
    xy: tuple[float, float]
    height_above_ground_m: float
    bearing_deg: float  # clockwise from uptown
    pitch_deg: float
    roll_deg: float
    focal_px: float

    @property
    def camera(self) -> Camera:
        """In the street frame, on the slope."""
        elevation_m = layout.ground_elevation_m(self.xy) + self.height_above_ground_m
        return Camera(
            Lens.centred(*PHOTO_SIZE_PX, self.focal_px),
            np.array([*self.xy, elevation_m]),
            rotation_from_angles(self.bearing_deg, self.pitch_deg, self.roll_deg),
        )


STATIONS = (
    Station("pole-south", (1.0, -11.5), 6.5, 29.0, -6.0, 0.0, 900.0),
    Station("pole-north", (0.0, 47.0), 7.5, 176.0, -12.0, 0.5, 1000.0),
    Station("crosswalk", (-0.5, 7.5), 1.7, 37.0, 2.0, -0.8, 900.0),
    Station("corner", (12.6, 8.2), 1.6, 112.0, 1.0, 0.6, 950.0),
)
