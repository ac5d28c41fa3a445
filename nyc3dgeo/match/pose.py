"""A shape as a crop shows it: a rotation, and a scale and shift in the image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.shapes.catalogue import Shape
from nyc3dgeo.shapes.mesh import Mesh
from nyc3dgeo.shapes.raster import Fragments, rasterise


@dataclass(frozen=True, eq=False)
class Pose:
    """The camera looks at the shape's middle, and its lens stretches the shape to fill `box`."""

    shape: Shape
    angles_deg: NDArray  # azimuth, elevation and roll
    distance: float  # in diagonals of the shape
    box: NDArray  # of the whole shape, hidden parts included

    def camera(self, size_px: tuple[int, ...]) -> Camera:
        """In the vehicle's frame, for an image of this height and width."""
        low, high = self._bounds
        focal_px = (self.box[2:] - self.box[:2]) / (high - low)
        lens = Lens(size_px[1], size_px[0], *focal_px, *(self.box[:2] - low * focal_px))
        return Camera(lens, self._eye, self._rotation)

    def drawn(self, size_px: tuple[int, ...]) -> Fragments:
        shape = self.shape
        return rasterise(self.camera(size_px), Mesh(shape.vertices, shape.faces, shape.face_parts))

    def in_box(self, points: NDArray) -> NDArray:
        """Where (N, 3) points of the vehicle's frame fall, as shares of the box."""
        low, high = self._bounds
        return (self._on_plane(points) - low) / (high - low)

    @property
    def aspect(self) -> float:
        """The width over the height that the box has when nothing is stretched."""
        width, height = self._bounds[1] - self._bounds[0]
        return width / height

    @cached_property
    def _rotation(self) -> NDArray:
        azimuth_deg, elevation_deg, roll_deg = self.angles_deg
        return rotation_from_angles(270 - azimuth_deg, -elevation_deg, roll_deg)

    @cached_property
    def _eye(self) -> NDArray:
        size_m = self.shape.size_m
        return (0, 0, size_m[2] / 2) - self.distance * np.sqrt(size_m @ size_m) * self._rotation[2]

    @cached_property
    def _bounds(self) -> tuple[NDArray, NDArray]:
        outline = self._on_plane(self.shape.outline)
        return outline.min(axis=0), outline.max(axis=0)

    def _on_plane(self, points: NDArray) -> NDArray:
        in_camera = (points - self._eye) @ self._rotation.T
        return in_camera[:, :2] / in_camera[:, 2:]
