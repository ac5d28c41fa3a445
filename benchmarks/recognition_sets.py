"""Pictures of known vehicles from known sides, for the recognition benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
from numpy.typing import NDArray

from benchmarks.meshes import Textured, read_model
from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.demo import light
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.evaluate.protocol import claims
from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.match.crops import glimpse_in_crop
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.pipeline.evaluate import labelled_photos, read_predictions, read_truth
from nyc3dgeo.pipeline.glimpses import read_glimpses
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.mesh import unit

_EPFL_AZIMUTHS_DEG = np.arange(0, 360, 22.5)
_BODIES = ("prius_hybrid", "hatchback_blue", "suv")
_PAINTS = ((170, 172, 176), (150, 30, 34), (36, 60, 120))
# Each body comes in each paint and in two near shades of it, as gains on its sRGB levels.
_SHADES = ((1, 1, 1), (0.8, 0.82, 0.86), (1.2, 1.17, 1.1))
_RENDER_AZIMUTHS_DEG = np.arange(0, 360, 40)
_RENDER_PX = 256
_VIEWS_PER_CAMERA = 6


@dataclass(frozen=True, eq=False)
class Sample:
    """What every method gets: `image` is to be looked at only where `mask` is."""

    vehicle: str
    azimuth_deg: float
    image: NDArray
    mask: NDArray
    glimpse: Glimpse
    camera: str | None = None  # two samples from one camera make no pair


def _of_crop(
    models: Models, vehicle: str, azimuth_deg: float, image: NDArray, mask: NDArray
) -> Sample:
    return Sample(vehicle, azimuth_deg, image, mask, glimpse_in_crop(models, image, mask)[0])


def epfl(models: Models, folder: Path) -> Iterator[Sample]:
    """The mask is one hatchback's silhouette at the labelled azimuth, stretched over the box."""
    for vehicle, frames in pd.read_csv(folder / "labels.csv").groupby("vehicle"):
        off_deg = angle_between_deg(frames.azimuth_deg.to_numpy()[:, None], _EPFL_AZIMUTHS_DEG)
        for frame in frames.iloc[np.unique(off_deg.argmin(axis=0))].itertuples():
            x1, y1, x2, y2 = (max(round(x), 0) for x in (frame.x1, frame.y1, frame.x2, frame.y2))
            image = read_pixels(folder / "images" / frame.file)[y1:y2, x1:x2]
            box = np.array([0.0, 0.0, *image.shape[1::-1]])
            pose = Pose(
                shape_named("compact_hatchback"), np.array([frame.azimuth_deg, 3, 0]), 1.3, box
            )
            mask = pose.drawn(image.shape).drawn
            yield _of_crop(models, str(vehicle), frame.azimuth_deg, image, mask)


def look_alikes(models: Models, meshes: Path) -> Iterator[Sample]:
    """Each picture has its own sun, exposure, height and distance. The mask is exact."""
    random = np.random.default_rng(0)
    for body, paint, shade in product(_BODIES, _PAINTS, _SHADES):
        model = _repainted(read_model(meshes, body), np.multiply(paint, shade))
        for azimuth_deg in _RENDER_AZIMUTHS_DEG + random.uniform(-10, 10):
            angles_deg = np.array([azimuth_deg, random.uniform(3, 25), 0])
            albedo, normals, mask = _drawn(model, angles_deg, random.uniform(1.5, 4))
            to_sun = unit(np.array([*random.normal(size=2), 1.5]))
            lit = 0.9 + 0.3 * normals[..., 2:] + 0.6 * np.maximum(normals @ to_sun, 0)[..., None]
            image = light.develop((albedo * lit * random.lognormal(0, 0.1)).astype(np.float32))
            size_px = [side // 2 for side in mask.shape[::-1]]
            mask = resize(255 * mask.astype(np.uint8), *size_px) == 255
            name = f"{body} {paint} {shade}"
            yield _of_crop(models, name, azimuth_deg, resize(image, *size_px), mask)


def _drawn(model: Textured, angles_deg: NDArray, distance: float) -> tuple[NDArray, ...]:
    """Images of the albedo, the normals and the mask."""
    shape = replace(model.shape, outline=model.shape.vertices)
    pose = Pose(shape, angles_deg, distance, np.zeros(4))
    size = (_RENDER_PX * pose.aspect ** np.array([0.5, -0.5])).round()
    fragments = replace(pose, box=np.array([0, 0, *size])).drawn((int(size[1]), int(size[0])))
    owners = shape.face_parts[fragments.face[fragments.drawn]]
    albedo = model.albedo(owners, fragments.interpolate(model.uv))
    normals = unit(fragments.interpolate(shape.normals))
    return fragments.image(albedo, 0), fragments.image(normals, 0), fragments.drawn


def _repainted(model: Textured, paint: NDArray) -> Textured:
    """The old paint is the doors' colour. The wheels keep their own texture."""
    side, _, _ = _drawn(model, np.array([90.0, 0, 0]), 10)
    height, width, _ = side.shape
    old = np.median(side[height // 2 : 2 * height // 3, width // 3 : 2 * width // 3], axis=(0, 1))
    textures = model.textures.copy()
    body = textures[0]
    brightness = body.sum(axis=2, keepdims=True) / old.sum()
    same_hue = np.abs(unit(body) - unit(old)).sum(axis=2, keepdims=True) < 0.35
    is_paint = same_hue & (brightness > 0.35)
    textures[0] = np.where(is_paint, light.linear(paint) * brightness.clip(max=1.6), body)
    return replace(model, textures=textures)


def street(conn: psycopg.Connection) -> Iterator[Sample]:
    """Confident sightings that claim a scored label, in photos named like `012_cam3.jpg`.

    The mask is the placed shape's silhouette, less the vehicles in front.
    """
    photo_ids = labelled_photos(conn)
    found, truth = read_predictions(conn, photo_ids), read_truth(conn, photo_ids)
    query = "SELECT id, photo FROM all_sightings WHERE photo_id = ANY(%s) ORDER BY id"
    rows = pd.DataFrame(read_columns(conn, query, [photo_ids]))
    label = claims(found, truth)
    rows = rows.assign(track=truth.track[label], camera=rows.photo.str.extract(r"(cam\d)")[0])
    rows = rows[(label >= 0) & (found.score >= 0.5)]
    rows = rows.sample(frac=1, random_state=0).groupby(["track", "camera"]).head(_VIEWS_PER_CAMERA)
    for row, glimpse in zip(rows.itertuples(), read_glimpses(conn, rows.id.tolist()), strict=True):
        (start,) = glimpse.starts
        left, top, right, bottom = start.box.round().astype(int)
        mask = glimpse.may_be_own & start.drawn(glimpse.is_clear.shape).drawn
        image, mask = (each[top:bottom, left:right] for each in (glimpse.image, mask))
        yield Sample(row.track, start.angles_deg[0], image, mask, glimpse, row.camera)
