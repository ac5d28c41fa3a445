"""Draw meshes and vehicles as a camera sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.shapes import scanline
from nyc3dgeo.shapes.catalogue import Shape
from nyc3dgeo.shapes.mesh import Mesh, joined, unit
from nyc3dgeo.shapes.parts import PART_KINDS, PARTS

_KIND_COLOURS = {
    "paint": (0, 0, 0),
    "glass": (40, 55, 70),
    "lamp": (245, 245, 230),
    "tyre": (28, 28, 30),
    "metal": (190, 192, 198),
    "trim": (36, 36, 40),
    "plate": (235, 200, 90),
}
# Indexed by part. Painted parts take each vehicle's own colour instead.
PART_COLOURS = np.array(
    [(200, 25, 25) if "tail_lamp" in part.name else _KIND_COLOURS[part.kind] for part in PARTS]
)


@dataclass(frozen=True, eq=False)
class Fragments:
    """What each pixel shows of a mesh."""

    depth: NDArray  # (H, W) float32 metres along the camera's axis; inf where empty
    face: NDArray  # (H, W) index into the mesh's faces; -1 where empty
    _homogeneous: NDArray
    _faces: NDArray

    @cached_property
    def drawn(self) -> NDArray:
        return self.face >= 0

    def interpolate(self, vertex_values: NDArray) -> NDArray:
        """Perspective-correct blends of (N, C) values, in the order of `image[drawn]`.

        The result is float32 if the values are, and float64 otherwise.
        """
        precision = np.float32 if vertex_values.dtype == np.float32 else np.float64
        values = np.array(vertex_values, dtype=precision, order="C")
        blended = np.empty((np.count_nonzero(self.drawn), values.shape[1]), dtype=precision)
        scanline.interpolate(self._homogeneous, self._faces, self.face, values, blended)
        return blended

    def image(self, drawn_values: NDArray, empty: float) -> NDArray:
        """Lay one value for each drawn pixel out as an image."""
        image = np.full(self.face.shape + drawn_values.shape[1:], empty, dtype=drawn_values.dtype)
        image[self.drawn] = drawn_values
        return image


def rasterise(camera: Camera, mesh: Mesh, occluder_depth: NDArray | None = None) -> Fragments:
    """Draw both sides of every face, except where an (H, W) `occluder_depth` is nearer.

    The lens bends the vertices and not the edges between them, so under strong distortion a face
    that spans much of the photo should be subdivided.
    """
    lens = camera.lens
    in_camera = camera.to_camera(mesh.vertices)
    vertex_depth = in_camera[:, 2:]
    homogeneous = in_camera @ np.array(
        [[lens.focal_x_px, 0, 0], [0, lens.focal_y_px, 0], [lens.cx_px, lens.cy_px, 1]]
    )
    if lens.bends_lines:
        ahead = vertex_depth[:, 0] >= scanline.NEAR_M
        pixels = lens.to_pixels(in_camera[ahead, :2] / vertex_depth[ahead])
        homogeneous[ahead, :2] = pixels * vertex_depth[ahead]

    depth = np.full((lens.height_px, lens.width_px), np.inf, dtype=np.float32)
    face = np.full(depth.shape, -1, dtype=np.int32)
    if occluder_depth is not None:
        depth[:] = occluder_depth
    faces = np.array(mesh.faces, dtype=np.int32, order="C")
    scanline.draw(homogeneous, faces, depth, face)
    if occluder_depth is not None:
        depth[face < 0] = np.inf
    return Fragments(depth, face, homogeneous, faces)


@dataclass(frozen=True, eq=False)
class PosedShape:
    shape: Shape
    position: ArrayLike  # (3,) the centre of the footprint
    yaw: float
    size_m: ArrayLike | None = None
    paint: tuple[int, int, int] = (200, 200, 205)

    @property
    def mesh(self) -> Mesh:
        vertices = self.shape.posed(self.position, self.yaw, self.size_m)
        return Mesh(vertices, self.shape.faces, self.shape.face_parts)


@dataclass(frozen=True, eq=False)
class Rendering:
    """Images of the camera's size. The integer ones hold -1 where no vehicle shows."""

    depth: NDArray  # metres along the camera's axis; inf where empty
    instance: NDArray  # index into the vehicles
    face: NDArray  # index into that vehicle's `shape.faces`
    part: NDArray  # index into `parts.PARTS`
    colour: NDArray  # (H, W, 3) uint8 RGB; black where empty


def render_vehicles(camera: Camera, vehicles: Sequence[PosedShape]) -> Rendering:
    mesh = joined([vehicle.mesh for vehicle in vehicles])
    fragments = rasterise(camera, mesh)
    face = fragments.face[fragments.drawn]
    first_faces = np.cumsum([0, *(len(vehicle.shape.faces) for vehicle in vehicles)])
    instance = np.searchsorted(first_faces, face, side="right") - 1
    part = mesh.owners[face]

    paints = np.array([vehicle.paint for vehicle in vehicles]).reshape(-1, 3)
    colour = np.where((PART_KINDS == "paint")[part, None], paints[instance], PART_COLOURS[part])
    normals = [np.empty((0, 3)), *(turn(each.shape.normals, each.yaw) for each in vehicles)]
    # Light from above and behind the camera leaves no visible side dark.
    light = unit(np.array([0.0, 0.0, 1.0]) - camera.cam_from_world[2] * 0.9)
    facing = unit(fragments.interpolate(np.concatenate(normals))) @ light
    shaded = colour * (0.45 + 0.55 * np.clip(facing, 0, 1))[:, None]
    return Rendering(
        depth=fragments.depth,
        instance=fragments.image(instance.astype(np.int32), -1),
        face=fragments.image((face - first_faces[instance]).astype(np.int32), -1),
        part=fragments.image(part.astype(np.int16), -1),
        colour=fragments.image(shaded.astype(np.uint8), 0),
    )
