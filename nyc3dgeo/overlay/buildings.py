"""Building footprints, raised to their roofs."""

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.ground import GroundAt
from nyc3dgeo.shapes.mesh import Mesh
from nyc3dgeo.shapes.sightlines import coarse_rays

USUAL_HEIGHT_M = 15  # of a building whose map gives none

_FOUNDATION_M = 10  # so that a wall meets the ground however coarse that is
_SAME_DATUM_M = 5
# A camera this near to a wall, and no higher than this above the roof, looks out of the building.
_AT_WALL_M, _ON_ROOF_M = 0.5, 3.0


class Buildings:
    """Heights and ground elevations are NaN where the map has none."""

    def __init__(self, footprints: NDArray, heights_m: NDArray, grounds_m: NDArray) -> None:
        self._footprints, self._grounds_m = footprints, grounds_m
        self._heights_m = np.where(heights_m > 0, heights_m, USUAL_HEIGHT_M)
        self._bounds = shapely.bounds(footprints).reshape(-1, 2, 2)

    def mesh(self, camera: Camera, ground_at: GroundAt, reach_m: float) -> Mesh:
        """Of those that may be in view. Each face's owner numbers its building."""
        own = self._in_view(camera, reach_m)
        footprints = self._footprints[own]
        xy, owner = shapely.get_coordinates(footprints, return_index=True)
        # A height counts from the lowest ground at the walls, unless the map says from where.
        lowest_m = np.full(len(own), np.inf)
        np.minimum.at(lowest_m, owner, ground_at(xy))
        agrees = np.abs(self._grounds_m[own] - lowest_m) < _SAME_DATUM_M
        roofs_m = np.where(agrees, self._grounds_m[own], lowest_m) + self._heights_m[own]

        above_m = camera.position[2] - roofs_m
        at_camera = shapely.dwithin(footprints, shapely.Point(camera.position[:2]), _AT_WALL_M)
        footprints[at_camera & (above_m < _ON_ROOF_M)] = None
        walls, wall_owner = _walls(footprints, lowest_m, roofs_m)
        footprints[above_m < 0] = None  # a roof cannot be seen from below
        roofs, roof_owner = _roofs(footprints, roofs_m)
        vertices = np.concatenate([walls, roofs]).reshape(-1, 3)
        faces = np.arange(len(vertices)).reshape(-1, 3)
        return Mesh(vertices, faces, np.concatenate([wall_owner, roof_owner]))

    def _in_view(self, camera: Camera, reach_m: float) -> NDArray:
        offset = self._bounds.mean(axis=1) - camera.position[:2]
        radius_m = np.hypot(*np.ptp(self._bounds, axis=1).T) / 2
        is_near = np.hypot(*offset.T) - radius_m < reach_m
        # A vertical plane through the camera, with every ray on one side, rules out the other.
        rays = coarse_rays(camera)[:, :2]
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        normals = np.array([np.cos(angles), np.sin(angles)])
        inward = normals[:, (rays @ normals).min(axis=0) > 0]
        return np.flatnonzero(is_near & (offset @ inward > -radius_m[:, None]).all(axis=1))


def _walls(footprints: NDArray, grounds_m: NDArray, roofs_m: NDArray) -> tuple[NDArray, NDArray]:
    parts, of_part = shapely.get_parts(footprints, return_index=True)
    rings, of_ring = shapely.get_rings(parts, return_index=True)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(np.diff(ring) == 0)
    owner = of_part[of_ring[ring[starts]]]
    levels_m = np.column_stack([grounds_m[owner] - _FOUNDATION_M, roofs_m[owner]])
    ends, is_top = np.array([0, 1, 1, 0, 1, 0]), np.array([0, 0, 1, 0, 1, 1])
    corners = np.dstack([xy[starts[:, None] + ends], levels_m[:, is_top]])
    return corners.reshape(-1, 3, 3), owner.repeat(2)


def _roofs(footprints: NDArray, roofs_m: NDArray) -> tuple[NDArray, NDArray]:
    pieces = shapely.constrained_delaunay_triangles(footprints)
    triangles, owner = shapely.get_parts(pieces, return_index=True)
    xy = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    return np.dstack([xy, roofs_m[owner, None].repeat(3, axis=1)]), owner
