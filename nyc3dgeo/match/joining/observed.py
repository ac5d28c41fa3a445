"""What joining takes: the sightings, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.rows import Rows

# The fit does not know how little a real vehicle may resemble its shape.
_LEAST_SIGMA_M = 0.05
# A vehicle this tall in the photo has twice the variance that its fit states.
_BLURRED_HEIGHT_PX = 30.0
_MOST_SWING = 0.2  # straight down, a line of sight has no bearing to correct
_TELLING_HEIGHT_PX = 60.0


@dataclass(frozen=True, eq=False)
class Observed(Rows):
    """In the order of their times, with those that have none last."""

    photo: NDArray
    camera: NDArray  # the frames of a fixed camera share one
    frame: NDArray  # the photo's number among its camera's, by time
    time_s: NDArray  # NaN if unknown
    xy: NDArray
    eye: NDArray  # (N, 2) the camera
    offset: NDArray  # (N, 3) from the camera
    covariance: NDArray  # (N, 2, 2) of xy, if the camera were exact
    pose_variance: NDArray  # what the camera's own doubt adds, in every direction
    yaw: NDArray
    size_m: NDArray  # (N, 3)
    height_px: NDArray
    visible_fraction: NDArray
    embedding: NDArray  # (N, E) of any length and type; zeros if unknown
    paint: NDArray  # (N, 3) CIELAB; NaN if unknown

    def about(self, xy: NDArray) -> Observed:
        """With each error laid along the line of sight to a better estimate of the place.

        The sightings' own lines differ by their noise, and from one camera they all cross at the
        camera, toward which that false parallax would draw the vehicle.
        """
        offset = np.column_stack([xy - self.eye, self.offset[:, 2]])
        swing = np.angle(offset @ (1, 1j, 0) * (self.offset @ (1, -1j, 0)))
        stretch = np.linalg.norm(offset, axis=1) / np.linalg.norm(self.offset, axis=1)
        axes = turn(np.eye(2), swing.clip(-_MOST_SWING, _MOST_SWING)[:, None])
        axes *= stretch.clip(0.8, 1.25)[:, None, None]
        return replace(self, offset=offset, covariance=axes.swapaxes(1, 2) @ self.covariance @ axes)

    @cached_property
    def is_timed(self) -> NDArray:
        return ~np.isnan(self.time_s)

    @cached_property
    def error_root(self) -> NDArray:
        """(N, 2, 2) the symmetric square root of the covariance."""
        variances, axes = np.linalg.eigh(self.covariance)
        smallness = 1 + (_BLURRED_HEIGHT_PX / self.height_px.clip(10)) ** 2
        sigmas = np.sqrt(variances.clip(0) * smallness[:, None] + _LEAST_SIGMA_M**2)
        return axes * sigmas[:, None] @ axes.swapaxes(1, 2)

    @cached_property
    def sigma_m(self) -> NDArray:
        """The root of the mean square miss."""
        return np.sqrt((self.error_root**2).sum(axis=(1, 2)) + 2 * self.pose_variance)

    @cached_property
    def sight_line(self) -> NDArray:
        """(N, 4) the direction from the camera, and the logarithm of the distance."""
        distance_m = np.linalg.norm(self.offset, axis=1, keepdims=True).clip(0.1)
        return np.hstack([self.offset / distance_m, np.log(distance_m)])

    @cached_property
    def clarity(self) -> NDArray:
        """From 0 to 1: how well the photo shows what the vehicle looks like."""
        size = self.height_px**2 / (self.height_px**2 + _TELLING_HEIGHT_PX**2)
        return size * self.visible_fraction**2 + 1e-6
