"""The rasteriser's pixel loops.

A vertex is homogeneous: (x_px * depth, y_px * depth, depth). In that form a triangle's three edge
functions are linear in the pixel even when it reaches behind the camera, their sum is 1 / depth,
and their ratios are the perspective-correct weights of its corners.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

NEAR_M = 0.05


@njit(cache=True, nogil=True)
def _edge_functions(vertices: NDArray, corners: NDArray, edges: NDArray) -> float:
    """Fill the (3, 3) `edges`, positive inside; return their scale, 0 for an edge-on triangle."""
    for corner in range(3):
        a, b = corners[(corner + 1) % 3], corners[(corner + 2) % 3]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            edges[corner, axis] = vertices[a, u] * vertices[b, v] - vertices[a, v] * vertices[b, u]
    volume = 0.0
    for axis in range(3):
        volume += edges[0, axis] * vertices[corners[0], axis]
    if volume < 0:
        for corner in range(3):
            for axis in range(3):
                edges[corner, axis] = -edges[corner, axis]
    return abs(volume)


@njit(cache=True, nogil=True)
def _row_span(vertices: NDArray, corners: NDArray) -> tuple[float, float]:
    """The least and greatest y of the part of a triangle that lies beyond the near plane."""
    top, bottom = np.inf, -np.inf
    for corner in range(3):
        a, b = corners[corner], corners[(corner + 1) % 3]
        depth_a, depth_b = vertices[a, 2], vertices[b, 2]
        if depth_a >= NEAR_M:
            y = vertices[a, 1] / depth_a
            top, bottom = min(top, y), max(bottom, y)
        if (depth_a >= NEAR_M) != (depth_b >= NEAR_M):
            along = (NEAR_M - depth_a) / (depth_b - depth_a)
            y = (vertices[a, 1] + along * (vertices[b, 1] - vertices[a, 1])) / NEAR_M
            top, bottom = min(top, y), max(bottom, y)
    return top, bottom


@njit(cache=True, nogil=True)
def draw(vertices: NDArray, faces: NDArray, depth: NDArray, face_image: NDArray) -> None:
    """Write each face's depth and index wherever it is nearer than `depth` at a pixel's centre."""
    height, width = depth.shape
    edges = np.empty((3, 3))
    for face in range(len(faces)):
        top, bottom = _row_span(vertices, faces[face])
        top, bottom = max(np.ceil(top - 0.5), 0.0), min(np.floor(bottom - 0.5), height - 1.0)
        if not top <= bottom:
            continue
        volume = _edge_functions(vertices, faces[face], edges)
        if not volume > 0:
            continue
        sum_per_column = edges[0, 0] + edges[1, 0] + edges[2, 0]
        for row in range(int(top), int(bottom) + 1):
            left, right, sum_at_zero = 0.0, float(width), 0.0
            for corner in range(3):
                at_zero = edges[corner, 1] * (row + 0.5) + edges[corner, 2]
                sum_at_zero += at_zero
                if edges[corner, 0] > 0:
                    left = max(left, -at_zero / edges[corner, 0])
                elif edges[corner, 0] < 0:
                    right = min(right, -at_zero / edges[corner, 0])
                elif at_zero < 0:
                    right = -1.0
            if left > right:
                continue
            for column in range(int(np.ceil(left - 0.5)), int(np.floor(right - 0.5)) + 1):
                total = sum_per_column * (column + 0.5) + sum_at_zero
                if total > 0 and NEAR_M <= volume / total < depth[row, column]:
                    depth[row, column] = volume / total
                    face_image[row, column] = face


@njit(cache=True, nogil=True)
def interpolate(
    vertices: NDArray, faces: NDArray, face_image: NDArray, values: NDArray, out: NDArray
) -> None:
    """Blend (N, C) vertex values into `out`, one row for each drawn pixel in reading order."""
    edges, weights = np.empty((3, 3)), np.empty(3)
    last_face, pixel = -1, 0
    for row in range(face_image.shape[0]):
        for column in range(face_image.shape[1]):
            face = face_image[row, column]
            if face < 0:
                continue
            if face != last_face:
                _edge_functions(vertices, faces[face], edges)
                last_face = face
            for i in range(3):
                weights[i] = edges[i, 0] * (column + 0.5) + edges[i, 1] * (row + 0.5) + edges[i, 2]
            scale = 1 / (weights[0] + weights[1] + weights[2])
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            for channel in range(values.shape[1]):
                out[pixel, channel] = scale * (
                    weights[0] * values[a, channel]
                    + weights[1] * values[b, channel]
                    + weights[2] * values[c, channel]
                )
            pixel += 1
