"""Put one moment's traffic into a camera's backdrop."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from nyc3dgeo.demo import light
from nyc3dgeo.demo.backdrop import SUPERSAMPLING, Backdrop, Street, level_position, reduced
from nyc3dgeo.demo.fleet import Fleet
from nyc3dgeo.shapes.raster import rasterise

CAPTION = "Synthetic scene, rendered by nyc3dgeo"


@dataclass(frozen=True)
class Photo:
    image: Image.Image
    visible_px: dict[str, float]  # by track: the area of the vehicle that shows


def take_photo(street: Street, backdrop: Backdrop, fleet: Fleet) -> Photo:
    fragments = rasterise(backdrop.fine_camera, fleet.mesh, backdrop.fine_depth)
    vehicle = fleet.vehicle_of_face[fragments.face[fragments.drawn]]
    shaded = fleet.shade(fragments, level_position(backdrop.camera), street.shadows)
    layer = reduced(fragments.image(shaded, 0))
    radiance = _shadowed(backdrop, fleet) * (1 - layer[..., 3:]) + layer[..., :3]

    image = Image.fromarray(light.develop(radiance))
    _add_caption(image)
    areas = np.bincount(vehicle, minlength=len(fleet.vehicles)) / SUPERSAMPLING**2
    return Photo(image, dict(zip(fleet.vehicles, areas.tolist(), strict=True)))


def _add_caption(image: Image.Image) -> None:
    draw, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(13)
    right = draw.textlength(CAPTION, font) + 16
    draw.rectangle((0, image.height - 24, right, image.height), fill=(0, 0, 0, 160))
    draw.text((8, image.height - 12), CAPTION, "white", font, anchor="lm")


def _shadowed(backdrop: Backdrop, fleet: Fleet) -> NDArray:
    shares = np.ones((*backdrop.shade.shape[:2], 2), dtype=np.float32)
    on_ground = light.in_batches(fleet.light_on_ground, backdrop.ground_points)
    shares.reshape(-1, 2)[backdrop.ground_pixels] = on_ground
    return backdrop.shade * shares[..., :1] + backdrop.sunlight * shares[..., 1:]
