"""A camera: a lens and a pose.

Axes follow COLMAP: x right, y down, z forward. The world has x east, y north and z up, in metres
on the map's grid. Pixel (0, 0) is the top-left corner of the photo as displayed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

DISTORTION_NAMES = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")  # OpenCV's order
NO_DISTORTION = (0.0,) * len(DISTORTION_NAMES)

_NEWTON_STEPS = 20
_WIDEST_RADIUS = 10.0  # tan(84°)
_WIDEST_ANGLE = np.radians(89.5)
_BEHIND = np.radians(
    150
)  # past any lens's circle; it keeps the photo's corners from wrapping round


@dataclass(frozen=True)
class Lens:
    """A fisheye distorts the angle from the axis, where a perspective lens distorts its tangent.

    For a fisheye k1 to k4 are one polynomial, and k5 and k6 are the thin prism's sx1 and sy1.
    """

    width_px: int
    height_px: int
    focal_x_px: float
    focal_y_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = NO_DISTORTION
    is_fisheye: bool = False

    @classmethod
    def centred(cls, width_px: int, height_px: int, focal_px: float) -> Lens:
        return cls(width_px, height_px, focal_px, focal_px, width_px / 2, height_px / 2)

    @property
    def bends_lines(self) -> bool:
        return self.is_fisheye or any(self.distortion)

    def to_pixels(self, normalised: NDArray) -> NDArray:
        """Pixels of (..., 2) points on the plane z = 1."""
        if self.is_fisheye:
            normalised = _with_radius(normalised, np.arctan)
        distorted = self._distort(normalised) if any(self.distortion) else normalised
        return distorted * (self.focal_x_px, self.focal_y_px) + (self.cx_px, self.cy_px)

    def to_normalised(self, pixels: ArrayLike) -> NDArray:
        """The inverse of `to_pixels`."""
        points = self._undistorted(pixels)
        if self.is_fisheye:
            return _with_radius(points, lambda angle: np.tan(np.minimum(angle, _WIDEST_ANGLE)))
        return points

    def directions(self, pixels: ArrayLike) -> NDArray:
        """Unit vectors in the camera's frame. A fisheye's may point behind the plane z = 0.

        >>> Lens(400, 400, 100, 100, 200, 200, is_fisheye=True).directions([400, 200]).round(3)
        array([ 0.909,  0.   , -0.416])
        """
        points = self._undistorted(pixels)
        radius = np.maximum(np.linalg.norm(points, axis=-1, keepdims=True), 1e-12)
        angle = np.minimum(radius, _BEHIND) if self.is_fisheye else np.arctan(radius)
        return np.concatenate([points * np.sin(angle) / radius, np.cos(angle)], axis=-1)

    def _undistorted(self, pixels: ArrayLike) -> NDArray:
        centred = np.asarray(pixels, dtype=float) - (self.cx_px, self.cy_px)
        target = centred / (self.focal_x_px, self.focal_y_px)
        if not any(self.distortion):
            return target
        points = target.copy()
        for _ in range(_NEWTON_STEPS):
            here = self._distort(points)
            if np.all(np.abs(target - here) < 1e-10):
                break
            slopes = [(self._distort(points + step) - here) / 1e-7 for step in np.eye(2) * 1e-7]
            jacobian = np.stack(slopes, axis=-1)
            points += np.linalg.solve(jacobian, (target - here)[..., None])[..., 0]
        return points

    def resized(self, width_px: int, height_px: int) -> Lens:
        """The lens of a scaled copy of the photo."""
        across, down = width_px / self.width_px, height_px / self.height_px
        return Lens(
            width_px,
            height_px,
            self.focal_x_px * across,
            self.focal_y_px * down,
            self.cx_px * across,
            self.cy_px * down,
            self.distortion,
            self.is_fisheye,
        )

    def _radial(self, radius_squared: NDArray) -> NDArray:
        k1, k2, _, _, k3, k4, k5, k6 = self.distortion
        if self.is_fisheye:
            return np.polyval([k4, k3, k2, k1, 1], radius_squared)
        return np.polyval([k3, k2, k1, 1], radius_squared) / np.polyval(
            [k6, k5, k4, 1], radius_squared
        )

    @cached_property
    def fold_radius(self) -> float:
        """Where the polynomial turns back, and would draw points beside the camera in view."""
        radii = np.linspace(0, _WIDEST_RADIUS, 2001)
        slopes = np.diff(radii * self._radial(radii**2)) / radii[1]
        folded = np.flatnonzero(slopes < 0.05)
        return float(radii[max(folded[0], 1)]) if len(folded) else _WIDEST_RADIUS

    def _distort(self, points: NDArray) -> NDArray:
        beyond_fold = np.maximum(np.linalg.norm(points, axis=-1) / self.fold_radius, 1.0)
        x, y = np.moveaxis(points, -1, 0) / beyond_fold
        p1, p2 = self.distortion[2:4]
        radius_squared = x * x + y * y
        radial = self._radial(radius_squared)
        across = x * radial + 2 * p1 * x * y + p2 * (radius_squared + 2 * x * x)
        down = y * radial + 2 * p2 * x * y + p1 * (radius_squared + 2 * y * y)
        if self.is_fisheye:
            across = across + self.distortion[6] * radius_squared
            down = down + self.distortion[7] * radius_squared
        return np.stack([across * beyond_fold, down * beyond_fold], axis=-1)


def _with_radius(points: NDArray, new_radius: Callable[[NDArray], NDArray]) -> NDArray:
    radius = np.maximum(np.linalg.norm(points, axis=-1, keepdims=True), 1e-12)
    return points * new_radius(radius) / radius


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Lens
    position: NDArray  # (3,)
    cam_from_world: NDArray  # (3, 3) rotation

    def to_camera(self, points: ArrayLike) -> NDArray:
        return (np.asarray(points, dtype=float) - self.position) @ self.cam_from_world.T

    def project(self, points: ArrayLike) -> NDArray:
        """Pixels of (..., 3) world points; NaN for those behind the camera.

        >>> camera = Camera(Lens.centred(200, 100, 100), np.zeros(3), rotation_from_angles(0, 0, 0))
        >>> camera.project([[1, 10, -2], [0, -10, 0]])
        array([[110.,  70.],
               [ nan,  nan]])
        """
        in_camera = self.to_camera(points)
        depth = np.where(in_camera[..., 2:] > 0, in_camera[..., 2:], np.nan)
        return self.lens.to_pixels(in_camera[..., :2] / depth)

    def rays(self, pixels: ArrayLike) -> NDArray:
        """Unit directions in the world through (..., 2) pixels."""
        normalised = self.lens.to_normalised(pixels)
        in_camera = np.concatenate([normalised, np.ones_like(normalised[..., :1])], axis=-1)
        in_world = in_camera @ self.cam_from_world
        return in_world / np.linalg.norm(in_world, axis=-1, keepdims=True)

    def resized(self, width_px: int, height_px: int) -> Camera:
        return replace(self, lens=self.lens.resized(width_px, height_px))

    def turned_clockwise(self) -> Camera:
        """The camera of the same photo after a quarter turn clockwise."""
        old = self.lens
        k1, k2, p1, p2, k3, k4, k5, k6 = old.distortion
        lens = Lens(
            old.height_px,
            old.width_px,
            old.focal_y_px,
            old.focal_x_px,
            old.height_px - old.cy_px,
            old.cx_px,
            (k1, k2, p2, -p1, k3, k4, *((-k6, k5) if old.is_fisheye else (k5, k6))),
            old.is_fisheye,
        )
        right, down, forward = self.cam_from_world
        return Camera(lens, self.position, np.array([-down, right, forward]))


def rotation_from_angles(grid_heading_deg: float, pitch_deg: float, roll_deg: float) -> NDArray:
    """`cam_from_world`. Pitch is positive upward, roll when the camera's right side dips."""
    heading, pitch, roll = np.radians([grid_heading_deg, pitch_deg, roll_deg])
    forward = np.array(
        [np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)]
    )
    right = np.array([np.cos(heading), -np.sin(heading), 0.0])
    down = np.array([-right[1] * np.sin(pitch), right[0] * np.sin(pitch), -np.cos(pitch)])
    cos, sin = np.cos(roll), np.sin(roll)
    return np.array([cos * right + sin * down, cos * down - sin * right, forward])


def angles_from_rotation(cam_from_world: NDArray) -> tuple[float, float, float]:
    """Grid heading, pitch and roll in degrees. Looking straight up or down, roll is 0.

    >>> np.round(angles_from_rotation(rotation_from_angles(-150, -90, 180)), 6)
    array([ 30., -90.,   0.])
    """
    right, down, forward = cam_from_world
    level = np.hypot(forward[0], forward[1])
    if level < 1e-8:
        heading, roll = np.arctan2(-right[1], right[0]), 0.0
    else:
        heading, roll = np.arctan2(forward[0], forward[1]), np.arctan2(-right[2], -down[2])
    pitch = np.arctan2(forward[2], level)
    return float(np.degrees(heading) % 360), float(np.degrees(pitch)), float(np.degrees(roll))
