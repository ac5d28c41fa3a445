"""One camera's view of the map. It holds no vehicles, so it serves all of that camera's photos."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.buildings import Buildings
from nyc3dgeo.overlay.classes import code
from nyc3dgeo.overlay.ground import Ground, draped
from nyc3dgeo.overlay.plan import Plan
from nyc3dgeo.shapes.mesh import Mesh, joined, unit
from nyc3dgeo.shapes.sightlines import cast, pixel_rays, whole

_LIGHT = unit(np.array([0.35, -0.6, 0.72]))
_WIDEST_COSINE = np.cos(np.radians(115))  # beyond it lie a fisheye's black corners
_LINE_STEP_M = 0.25


@dataclass(frozen=True)
class Marked:
    """An area or a line on the ground."""

    kind: str
    geometry: shapely.Geometry
    name: str | None = None


@dataclass(frozen=True, eq=False)
class District:
    """The map within reach of some cameras."""

    areas: list[Marked]  # lowest first
    plan: Plan  # of the areas
    lines: list[Marked]
    buildings: Buildings
    reach_m: float


@dataclass(frozen=True, eq=False)
class MapView:
    """Images of the camera's size."""

    camera: Camera
    classes: NDArray  # uint8 codes
    limit_m: NDArray  # how far a pixel sees: to a building, else inf; 0 where it is unknown
    area: NDArray  # int16 index into `areas`, or -1
    facet: NDArray  # int16: alike on one side of one building; 0 off the buildings
    light: NDArray  # uint8: on a building, how squarely it faces the light
    areas: list[Marked]
    lines: list[tuple[Marked, NDArray]]  # with (N, 2) pixels, NaN where they are hidden


def view_of(
    camera: Camera, ground: Ground, district: District, mask: shapely.Geometry | None = None
) -> MapView:
    """`mask` is the part of the photo, in its pixels, that does not show the street."""
    walls = district.buildings.mesh(camera, ground.heights_m, district.reach_m)
    mesh, frame = joined([walls, ground.mesh]), whole(camera.lens)
    lights, facets = _looks(walls)
    n_walls = len(walls.faces)
    # Index -1, where there is no area, takes the last.
    codes = np.array([*(code(each.kind) for each in district.areas), code("ground")], np.uint8)

    classes, light = np.empty((2, *frame.shape), np.uint8)
    area, facet = np.empty((2, *frame.shape), np.int16)
    limit_m = np.empty(frame.shape, np.float32)
    for piece in frame.pieces():
        hits, rays = cast(camera, mesh, piece), pixel_rays(camera.lens, piece)
        on_ground, is_sky = hits.face >= n_walls, hits.face < 0
        wall = np.where(on_ground, np.intp(-1), hits.face)
        light[piece], facet[piece] = lights.take(wall), facets.take(wall)
        limit_m[piece] = np.where(on_ground, np.float32(np.inf), hits.range_m)
        area[piece] = _areas(camera, district, rays, hits.range_m, on_ground)
        classes[piece] = codes.take(area[piece])
        classes[piece][wall >= 0], classes[piece][is_sky] = code("building"), code("sky")
        if camera.lens.is_fisheye:
            limit_m[piece][rays[..., 2] < _WIDEST_COSINE] = 0
    if mask is not None:
        rasterize([(mask, 0)], out=limit_m)
    unknown = limit_m == 0
    classes[unknown], area[unknown], facet[unknown] = code("unknown"), -1, 0
    lines = [(each, _seen(each, camera, ground, limit_m)) for each in district.lines]
    return MapView(camera, classes, limit_m, area, facet, light, district.areas, lines)


def horizon(camera: Camera) -> NDArray:
    """(N, 2) pixels of the directions that are level with the camera."""
    bearings = np.linspace(0, 2 * np.pi, 7201)
    level = np.column_stack([np.cos(bearings), np.sin(bearings), np.zeros(len(bearings))])
    return camera.project(camera.position + 1000 * level)


def _looks(walls: Mesh) -> tuple[NDArray, NDArray]:
    """Each face's light and facet, and then those of no face."""
    a, b, c = walls.vertices[walls.faces.T]
    normals = unit(np.cross(b - a, c - a))
    lights = np.append(np.abs(normals @ _LIGHT) * 255, 0).astype(np.uint8)
    # Faces of a building that are nearly parallel make one facet, so a curved wall has few lines.
    side = np.round(np.arctan2(normals[:, 1], normals[:, 0]) / (np.pi / 4) + 0.13) % 4
    side[np.abs(normals[:, 2]) > 0.5] = 4
    return lights, np.append(walls.owners % 6000 * 5 + side + 1, 0).astype(np.int16)


def _areas(
    camera: Camera, district: District, rays: NDArray, range_m: NDArray, on_ground: NDArray
) -> NDArray:
    area = np.full(range_m.shape, -1, np.int16)
    if district.areas:
        near = on_ground & (range_m < district.reach_m)
        to_level = camera.cam_from_world.T[:2].astype(np.float32)
        offsets_m = to_level @ rays.reshape(-1, 3).compress(near.ravel(), axis=0).T * range_m[near]
        x, y = camera.position[:2, None] + offsets_m
        area[near] = district.plan.area_at(x, y)
    return area


def _seen(line: Marked, camera: Camera, ground: Ground, limit_m: NDArray) -> NDArray:
    vertices = draped(line.geometry, ground.heights_m, _LINE_STEP_M)
    pixels = camera.project(vertices)
    last = np.array(limit_m.shape[::-1]) - 1
    columns, rows = np.nan_to_num(pixels).clip(0, last).astype(int).T
    hidden = limit_m[rows, columns] < np.linalg.norm(vertices - camera.position, axis=1) - 0.5
    pixels[hidden] = np.nan
    return pixels
