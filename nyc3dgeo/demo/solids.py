"""Coloured boxes, polygons and loose triangles, gathered into one mesh."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.demo.light import linear
from nyc3dgeo.shapes.mesh import Mesh, joined, unit


class Material(IntEnum):
    PLAIN = 0
    ASPHALT = 1
    MARKING = 2
    PAVING = 3
    BRICK = 4
    STONE = 5
    GLASS = 6
    LEAF = 7


_CUBE_CORNERS = np.array(list(np.ndindex(2, 2, 2)))
_CUBE_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_QUAD_TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
_CUBE_FACES = _CUBE_SIDES[:, _QUAD_TRIANGLES].reshape(-1, 3)
_CUBE_NORMALS = np.kron(np.eye(3), [[-1], [-1], [1], [1]])


@dataclass(frozen=True, eq=False)
class Scenery:
    mesh: Mesh  # on level ground; each face's owner is its `Material`
    colours: NDArray  # (M, 3) linear
    normals: NDArray  # (M, 3)


class Solids:
    """Colours are sRGB from 0 to 255: one for all of a call's items, or one each."""

    def __init__(self) -> None:
        self._pieces: list[Scenery] = []

    def boxes(
        self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, material: Material = Material.PLAIN
    ) -> None:
        """Upright boxes between opposite (..., 3) corners."""
        low, high = np.minimum(a, b).reshape(-1, 1, 3), np.maximum(a, b).reshape(-1, 1, 3)
        self._add(np.where(_CUBE_CORNERS, high, low), _CUBE_FACES, _CUBE_NORMALS, colour, material)

    def triangles(
        self, corners: NDArray, normals: ArrayLike, colour: ArrayLike, material: Material
    ) -> None:
        self._add(corners, np.array([[0, 1, 2]]), np.reshape(normals, (-1, 1, 3)), colour, material)

    def flat(
        self, area: shapely.Geometry, height_m: float, colour: ArrayLike, material: Material
    ) -> None:
        pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
        corners = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
        self.triangles(np.insert(corners, 2, height_m, axis=-1), (0, 0, 1), colour, material)

    def wall(self, bottom: NDArray, top: NDArray, colour: ArrayLike, material: Material) -> None:
        """The band between two closed (K, 3) rings that run anticlockwise."""
        quads = np.stack([bottom[:-1], bottom[1:], top[1:], top[:-1]], axis=1)
        normals = unit(np.cross(quads[:, 1] - quads[:, 0], quads[:, 3] - quads[:, 0]))
        self._add(quads, _QUAD_TRIANGLES, normals[:, None], colour, material)

    def rod(self, path: ArrayLike, radii_m: ArrayLike, colour: ArrayLike) -> None:
        """A round bar through (K, 3) points."""
        points = np.asarray(path, dtype=float)
        along = unit(np.gradient(points, axis=0))
        first = unit(np.cross(along, (0.6, 0.8, 0.0)))
        angles = np.linspace(0, 2 * np.pi, 9)[:, None]
        spokes = np.cos(angles) * first[:, None] + np.sin(angles) * np.cross(along, first)[:, None]
        rings = points[:, None] + np.reshape(radii_m, (-1, 1, 1)) * spokes
        for bottom, top in pairwise(rings):
            self.wall(bottom, top, colour, Material.PLAIN)

    def gathered(self) -> Scenery:
        return Scenery(
            joined([piece.mesh for piece in self._pieces]),
            linear(np.concatenate([piece.colours for piece in self._pieces])),
            np.concatenate([piece.normals for piece in self._pieces], dtype=np.float32),
        )

    def _add(
        self, items: NDArray, faces: NDArray, normals: NDArray, colour: ArrayLike, owner: Material
    ) -> None:
        """(items, corners, 3) vertices, all joined by the same `faces`."""
        all_faces = faces + items.shape[1] * np.arange(len(items))[:, None, None]
        colours = np.broadcast_to(np.reshape(colour, (-1, 1, 3)), all_faces.shape).reshape(-1, 3)
        mesh = Mesh(items.reshape(-1, 3), all_faces.reshape(-1, 3), np.full(len(colours), owner))
        face_normals = np.broadcast_to(normals, all_faces.shape).reshape(-1, 3)
        self._pieces.append(Scenery(mesh, colours, face_normals))


def points(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> NDArray:
    """(..., 3) points from coordinates that broadcast together."""
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)
