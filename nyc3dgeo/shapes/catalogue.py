"""The vehicle shapes, in the frame of `geometry.vehicle`."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.shapes.body import body
from nyc3dgeo.shapes.cabin import cabin
from nyc3dgeo.shapes.designs import CATEGORY_OF_TYPE, DESIGNS, Design
from nyc3dgeo.shapes.fittings import cargo_box, wheels
from nyc3dgeo.shapes.mesh import Mesh, joined, vertex_normals
from nyc3dgeo.shapes.outline import outline
from nyc3dgeo.shapes.parts import MIRROR_TWIN


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    type: str
    category: str
    size_m: NDArray  # length, width, height: the mesh's extents
    vertices: NDArray = field(repr=False)  # (N, 3); vertex i + N/2 mirrors vertex i
    faces: NDArray = field(repr=False)  # (M, 3); face i + M/2 mirrors face i
    face_parts: NDArray = field(repr=False)  # (M,) indices into `parts.PARTS`
    outline: NDArray = field(repr=False)  # (K, 3) vertices that decide any bounding box
    design: Design = field(repr=False)

    def posed(self, position: ArrayLike, yaw: float, size_m: ArrayLike | None = None) -> NDArray:
        """The vertices in the world, with the footprint's centre at the (3,) `position`."""
        scale = 1.0 if size_m is None else np.asarray(size_m) / self.size_m
        return turn(self.vertices * scale, yaw) + np.asarray(position, dtype=float)

    @cached_property
    def normals(self) -> NDArray:
        """(N, 3) outward unit normals."""
        return vertex_normals(self.vertices, self.faces)


@cache
def all_shapes() -> tuple[Shape, ...]:
    return tuple(_build(design) for design in DESIGNS)


def shape_named(name: str) -> Shape:
    shapes = {shape.name: shape for shape in all_shapes()}
    if name not in shapes:
        raise KeyError(f"There is no shape named {name!r}. The shapes are {', '.join(shapes)}.")
    return shapes[name]


def _build(design: Design) -> Shape:
    pieces = [body(design), cabin(design), wheels(design)]
    if design.load_space == "box":
        pieces.append(cargo_box(design))
    half = joined(pieces)
    length, width, height = design.size_m
    # The grids miss their curves' extremes by millimetres, so stretch them to the exact size.
    stretched = half.vertices * (length, width / 2, height) / half.vertices.max(axis=0)
    left = Mesh(stretched * (-1, 1, 1) + (length / 2, 0, 0), half.faces, half.owners)
    right = Mesh(left.vertices * (1, -1, 1), left.faces[:, ::-1], MIRROR_TWIN[left.owners])
    mesh = joined([left, right])
    arrays = (np.array(design.size_m), mesh.vertices, mesh.faces, mesh.owners)
    arrays_with_outline = (*arrays, outline(mesh.vertices))
    for array in arrays_with_outline:
        array.setflags(write=False)  # every caller shares them
    category = CATEGORY_OF_TYPE[design.type]
    return Shape(design.name, design.type, category, *arrays_with_outline, design)
