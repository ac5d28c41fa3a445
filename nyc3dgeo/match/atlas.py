"""A shape's surface unfolded into texels: as seen from each side, each end and above."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.shapes.catalogue import Shape
from nyc3dgeo.shapes.mesh import Mesh, unit
from nyc3dgeo.shapes.raster import Fragments, rasterise

# Along the length, the width and the height.
_TEXELS = np.array([96, 48, 40])
# For the left, right, front, rear and top: the direction that it faces, and the axes that it spans.
_OUTWARD = np.array([(0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1)])
_AXES = np.array([(0, 2), (0, 2), (1, 2), (1, 2), (0, 1)])
_FIRST_TEXELS = np.cumsum([0, *_TEXELS[_AXES].prod(axis=1)])
# From this far, in lengths of the shape, a camera is as good as orthographic.
_FAR = 1000.0
_SAME_PLACE_M = 0.2


@dataclass(frozen=True, eq=False)
class Atlas:
    """A row for each texel. Those off the shape are NaN."""

    points: NDArray
    normals: NDArray


@cache
def atlas(shape: Shape) -> Atlas:
    shares, charts = _shares(shape, shape.vertices), []
    for outward, axes in zip(_OUTWARD, _AXES, strict=True):
        width, height = _TEXELS[axes]
        flattened = np.column_stack([shares[:, axes], _FAR - shares @ outward])
        lens = Lens(width, height, _FAR * width, _FAR * height, 0, 0)
        mesh = Mesh(flattened, shape.faces, shape.face_parts)
        fragments = rasterise(Camera(lens, np.zeros(3), np.eye(3)), mesh)
        charts.append(fragments.image(_points_and_normals(shape, fragments), np.nan).reshape(-1, 6))
    points, normals = np.hsplit(np.concatenate(charts), 2)
    return Atlas(points.copy(), unit(normals))


def texels_shown(shape: Shape, fragments: Fragments) -> NDArray:
    """The texel at each pixel; -1 off the shape, and in hollows that no chart reaches."""
    points, normals = np.hsplit(_points_and_normals(shape, fragments), 2)
    chart = (normals @ _OUTWARD.T).argmax(axis=1)
    cells = (_shares(shape, points) * _TEXELS).astype(int).clip(0, _TEXELS - 1)
    column, row = np.take_along_axis(cells, _AXES[chart], axis=1).T
    texels = _FIRST_TEXELS[chart] + row * _TEXELS[_AXES[chart, 0]] + column
    is_same = np.abs(atlas(shape).points[texels] - points).sum(axis=1) < _SAME_PLACE_M
    return fragments.image(np.where(is_same, texels, -1).astype(np.int32), -1)


def _points_and_normals(shape: Shape, fragments: Fragments) -> NDArray:
    return fragments.interpolate(np.hstack([shape.vertices, shape.normals], dtype=np.float32))


def _shares(shape: Shape, points: NDArray) -> NDArray:
    return points / shape.size_m + (0.5, 0.5, 0)
