"""The empty street as one camera sees it: drawn once, and reused for all of its photos."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.demo import layout, light
from nyc3dgeo.demo.facades import add_buildings
from nyc3dgeo.demo.furniture import add_furniture
from nyc3dgeo.demo.paving import add_paving
from nyc3dgeo.demo.solids import Material, Solids
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.shapes.mesh import unit
from nyc3dgeo.shapes.raster import rasterise

SUPERSAMPLING = 2

# By material: how strongly stains and fine grain vary its colour.
_STAINS, _GRAIN = np.zeros((2, len(Material)), dtype=np.float32)
_STAINS[Material.ASPHALT : Material.GLASS] = (0.10, 0.09, 0.06, 0.08, 0.05)
_GRAIN[Material.ASPHALT : Material.GLASS] = (0.16, 0.12, 0.06, 0.10, 0.04)
# The width and height of a unit, the width of its joints, and how much they darken it.
_JOINTS = {
    Material.PAVING: (1.5, 1.5, 0.03, 0.45),
    Material.STONE: (1.2, 0.55, 0.025, 0.3),
    Material.BRICK: (0.3, 0.1, 0.018, -0.6),
}


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Sunlight is kept apart from the rest, so that vehicles can cast shadows on it."""

    camera: Camera
    fine_camera: Camera  # supersampled
    fine_depth: NDArray
    shade: NDArray  # (H, W, 3)
    sunlight: NDArray  # (H, W, 3)
    ground_pixels: NDArray  # (P,) flat indices of the pixels that show pavement
    ground_points: NDArray  # (P, 3)


class Street:
    def __init__(self) -> None:
        solids = Solids()
        add_paving(solids)
        add_buildings(solids)
        add_furniture(solids)
        self._scenery = solids.gathered()
        mesh = self._scenery.mesh
        self._sloped = replace(mesh, vertices=layout.on_slope(mesh.vertices))
        self.shadows = light.ShadowMap(mesh, span_m=260.0, size_px=3072)

    def backdrop(self, camera: Camera) -> Backdrop:
        """For a camera in the street frame, on the slope."""
        width, height = camera.lens.width_px, camera.lens.height_px
        fine_camera = camera.resized(width * SUPERSAMPLING, height * SUPERSAMPLING)
        fragments = rasterise(fine_camera, self._sloped)
        position = fragments.interpolate(self._scenery.mesh.vertices.astype(np.float32))
        eye, focal_px = level_position(camera), fine_camera.lens.focal_x_px
        shaded = light.in_batches(
            partial(self._shade, eye=eye, focal_px=focal_px),
            fragments.face[fragments.drawn],
            position,
        )
        shade, sunlight = np.split(reduced(fragments.image(shaded, 0)), 2, axis=-1)

        open_sky = reduced((~fragments.drawn).astype(np.float32))
        rows, columns = np.nonzero(open_sky)
        rays = camera.rays(np.stack([columns, rows], axis=-1) + 0.5).astype(np.float32)
        shade[rows, columns] += open_sky[rows, columns, None] * light.in_batches(light.sky, rays)

        points = fragments.image(position, np.inf)[::SUPERSAMPLING, ::SUPERSAMPLING].reshape(-1, 3)
        ground = np.flatnonzero(points[:, 2] < layout.CURB_HEIGHT_M + 0.05)
        return Backdrop(
            camera,
            fine_camera,
            fragments.depth,
            shade.copy(),
            sunlight.copy(),
            ground,
            points[ground],
        )

    def _shade(self, face: NDArray, position: NDArray, eye: NDArray, focal_px: float) -> NDArray:
        """(P, 6): the light without the sun, then the sun's."""
        material = self._scenery.mesh.owners.take(face)
        normal = self._scenery.normals.take(face, axis=0)
        offset = position - eye
        distance = np.sqrt(np.einsum("ij,ij->i", offset, offset))
        wear = _texture(material, position, normal, distance / focal_px)
        haze = light.haze_share(distance)[:, None]
        albedo = self._scenery.colours.take(face, axis=0) * (wear[:, None] * (1 - haze))

        facing = np.maximum(normal @ light.TO_SUN, 0.25 * (material == Material.LEAF), dtype="f4")
        sunlight = albedo * light.SUNLIGHT * (facing * self.shadows.lit(position, normal))[:, None]
        shade = albedo * light.ambient(position, normal) + haze * light.HAZE
        glass = np.flatnonzero(material == Material.GLASS)
        reflection, share = light.mirrored(unit(offset[glass]), normal[glass], head_on=0.13)
        shade[glass] += reflection * share * (1 - haze[glass])
        return np.concatenate([shade, sunlight], axis=1)


def level_position(camera: Camera) -> NDArray:
    """Where the camera stands in the scene as it is modelled, on level ground."""
    x, y, z = camera.position
    return np.array([x, y, z - layout.on_slope([x, y, 0])[2]], dtype=np.float32)


def reduced(fine_image: NDArray) -> NDArray:
    scale = 1 / SUPERSAMPLING
    return cv2.resize(fine_image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _texture(material: NDArray, position: NDArray, normal: NDArray, pixel_m: NDArray) -> NDArray:
    """A factor on each pixel's colour. Detail fades out before it gets finer than a pixel."""
    x, y, z = position[:, 0], position[:, 1], position[:, 2]
    is_level = normal[:, 2] > 0.5
    u, v = np.where(is_level, x, x + y), np.where(is_level, y, z)
    stains = light.sample(light.noise(0.25), u * 9, v * 9)
    grain = light.sample(light.noise(1.0), u * 55, v * 55) / (1 + 40 * pixel_m)
    factor = 1 + _STAINS.take(material) * stains + _GRAIN.take(material) * grain

    # Tyres and dripping oil leave streaks along each road.
    road = np.flatnonzero(material == Material.ASPHALT)
    for across, along, curb_m in ((x, y, layout.AVENUE_CURB_M), (y, x, layout.STREET_CURB_M)):
        streaks = light.sample(light.noise(0.1), across[road] * 30, along[road] * 0.7)
        factor[road] += 0.085 * streaks * np.clip(curb_m - np.abs(across[road]), 0, 1)

    for jointed, (width, height, joint, darkening) in _JOINTS.items():
        at = np.flatnonzero(material == jointed)
        course = np.floor(v[at] / height)
        stagger = 0 if jointed == Material.PAVING else course / 2
        place = u[at] / width + stagger
        column = np.floor(place)
        in_joint = ((place - column) * width < joint) | (v[at] - course * height < joint)
        tint = light.sample(light.noise(1.0), column * 7, course * 7)
        fade = np.clip(2 - 1.3 * pixel_m[at] / joint, 0, 1)
        factor[at] *= 1 + (0.05 + 0.08 * (darkening < 0)) * tint - darkening * in_joint * fade
    return np.maximum(factor, 0.2)
