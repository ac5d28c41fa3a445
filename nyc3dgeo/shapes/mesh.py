"""Triangle meshes whose faces each have an owner: a part of a vehicle, or a material."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: NDArray  # (N, 3)
    faces: NDArray  # (M, 3), anticlockwise from outside
    owners: NDArray  # (M,)


def grid_mesh(points: NDArray, owners: ArrayLike) -> Mesh:
    """The surface through (rows, columns, 3) points, with an owner for each cell.

    Seen from outside, rows go up and columns go right. Cells with no area are left out.
    """
    rows, columns, _ = points.shape
    low = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    faces = low[:, None, None] + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
    faces = faces.reshape(-1, 3)
    vertices = points.reshape(-1, 3)
    has_area = np.abs(_area_vectors(vertices, faces)).sum(axis=1) > 1e-9
    face_owners = np.broadcast_to(owners, (rows - 1, columns - 1)).repeat(2)
    return Mesh(vertices, faces[has_area], face_owners[has_area])


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(
        np.concatenate([np.empty((0, 3)), *(mesh.vertices for mesh in meshes)]),
        np.concatenate([np.empty((0, 3), dtype=int), *faces]),
        np.concatenate([np.empty(0, dtype=int), *(mesh.owners for mesh in meshes)]),
    )


def vertex_normals(vertices: NDArray, faces: NDArray) -> NDArray:
    """Unit normals for smooth shading; zero at a vertex that no face uses."""
    at_corners = unit(_area_vectors(vertices, faces)).repeat(3, axis=0)
    sums = [np.bincount(faces.ravel(), axis, len(vertices)) for axis in at_corners.T]
    return unit(np.stack(sums, axis=-1))


def unit(vectors: NDArray) -> NDArray:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def _area_vectors(vertices: NDArray, faces: NDArray) -> NDArray:
    a, b, c = vertices.take(faces.T, axis=0)
    return np.cross(b - a, c - a)
