"""The vehicles of one moment as one mesh, with their mirrors, roof signs and shadows."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.demo import layout, light
from nyc3dgeo.demo.paintwork import Paintwork
from nyc3dgeo.demo.traffic import CAB_YELLOW, vehicles_at
from nyc3dgeo.geometry.vehicle import footprint_corners, turn
from nyc3dgeo.shapes.catalogue import Shape
from nyc3dgeo.shapes.mesh import Mesh, grid_mesh, joined, vertex_normals
from nyc3dgeo.shapes.parts import PART_INDEX
from nyc3dgeo.shapes.raster import Fragments, PosedShape

_CONTACT_TEXEL_M = 0.125
_CONTACT_SIZE_PX = round(2 * layout.MAPPED_M / _CONTACT_TEXEL_M)


class Fleet:
    def __init__(self, time_s: float) -> None:
        self.time_s = time_s
        self.vehicles = self.traffic()
        meshes, attributes = [], []
        for vehicle in self.vehicles.values():
            mesh, normals = self.model(vehicle)
            vertices = turn(mesh.vertices, vehicle.yaw) + vehicle.position
            meshes.append(replace(mesh, vertices=vertices))
            attributes.append(np.hstack([vertices, turn(normals, vehicle.yaw), mesh.vertices]))
        level = joined(meshes)
        self.mesh = replace(level, vertices=layout.on_slope(level.vertices))
        self.vehicle_of_face = np.repeat(np.arange(len(meshes)), [len(m.faces) for m in meshes])
        # For each vertex: its position on level ground, its normal, and its place on the vehicle.
        self.attributes = np.concatenate(attributes, dtype=np.float32)
        self.shadows = light.ShadowMap(level, span_m=150.0, size_px=2048)
        self._contact = self._contact_shadows()

    def traffic(self) -> dict[str, PosedShape]:
        return vehicles_at(self.time_s)

    def model(self, vehicle: PosedShape) -> tuple[Mesh, NDArray]:
        return _fitted_out(vehicle.shape, is_cab=vehicle.paint == CAB_YELLOW)

    def shade(self, fragments: Fragments, eye: NDArray, shadows: light.ShadowMap) -> NDArray:
        """(P, 4) the colour and opacity of each drawn pixel."""
        face = fragments.face[fragments.drawn]
        paintwork = Paintwork(list(self.vehicles.values()), eye, (shadows, self.shadows))
        columns = self.vehicle_of_face[face], self.mesh.owners[face]
        return light.in_batches(paintwork.shade, *columns, fragments.interpolate(self.attributes))

    def light_on_ground(self, points: NDArray) -> NDArray:
        """(P, 2): the shares of the sky's light and of the sun's that get past the vehicles."""
        texels = _contact_texels(points[:, :2])
        sky = 1 - light.sample(self._contact, texels[:, 0], texels[:, 1]) * np.float32(0.9 / 255)
        sun = self.shadows.lit(points, np.array([0, 0, 0.3], dtype=np.float32))
        return np.stack([sky, sun * np.minimum(1.6 * sky, 1)], axis=-1)

    def _contact_shadows(self) -> NDArray:
        covered = np.zeros((_CONTACT_SIZE_PX,) * 2, dtype=np.uint8)
        for vehicle in self.vehicles.values():
            corners = footprint_corners(vehicle.position, vehicle.yaw, vehicle.shape.size_m - 0.1)
            sixteenths = np.rint(_contact_texels(corners) * 16).astype(np.int32)
            cv2.fillConvexPoly(covered, sixteenths, (255,), shift=4)
        return cv2.GaussianBlur(covered, (0, 0), 0.24 / _CONTACT_TEXEL_M)


def _contact_texels(xy: NDArray) -> NDArray:
    return np.clip((xy + layout.MAPPED_M) / _CONTACT_TEXEL_M, 0, _CONTACT_SIZE_PX - 1)


@cache
def _fitted_out(shape: Shape, is_cab: bool) -> tuple[Mesh, NDArray]:
    """The shape with what real vehicles carry outside their stated size, and its normals."""
    design = shape.design
    nose = shape.size_m[0] / 2
    mirror_x = nose - design.cabin_m[0] - 0.62 * design.roundness
    mirror_y, mirror_z = design.body_width_m / 2 + 0.02, design.deck_heights_m[1] + 0.05
    meshes = [Mesh(shape.vertices, shape.faces, shape.face_parts)]
    for side in (-1, 1):
        centre = (mirror_x, side * mirror_y, mirror_z)
        meshes.append(_pod(centre, (0.05, 0.11, 0.065), "left_pillar"))
    if is_cab:
        centre = (nose - design.cabin_m[1] - 0.45, 0.0, design.roof_height_m + 0.03)
        meshes.append(_pod(centre, (0.07, 0.24, 0.07), "left_window_frame"))
    mesh = joined(meshes)
    return mesh, vertex_normals(mesh.vertices, mesh.faces)


def _pod(centre: ArrayLike, radii_m: ArrayLike, part: str) -> Mesh:
    """A rounded box."""
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, 9), np.linspace(-np.pi / 2, np.pi / 2, 5))
    sphere = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    squared = np.sign(sphere) * np.abs(sphere) ** 0.5
    return grid_mesh(np.add(centre, np.multiply(squared, radii_m)), PART_INDEX[part])
