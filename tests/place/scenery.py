"""Detections made from known vehicles, so that the right answer is known exactly."""

import numpy as np

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.place.batch import Batch
from nyc3dgeo.place.photo_fit import fit_photos
from nyc3dgeo.shapes.catalogue import all_shapes, shape_named
from tests.street import ORIGIN

LENS = Lens.centred(1600, 900, 1200)


def camera(height_m=1.6, pitch_deg=0, roll_deg=0, lens=LENS):
    """Facing north from the origin, over ground at z = 0."""
    return Camera(lens, np.append(ORIGIN, height_m), rotation_from_angles(0, pitch_deg, roll_deg))


def seen(eye, x, y, yaw_deg, shape="compact_sedan", z=0.0, flip=0.0):
    """The box, viewpoint and type of a vehicle. `flip` is the doubt between front and rear."""
    model = shape_named(shape)
    pixels = eye.project(model.posed([*(ORIGIN + np.array([x, y])), z], np.radians(yaw_deg)))
    frame = (eye.lens.width_px, eye.lens.height_px)
    pixels = pixels[((pixels >= 0) & (pixels <= frame)).all(axis=1)]
    box = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
    azimuth_deg = np.degrees(np.arctan2(-y, -x)) - yaw_deg
    apart_deg = angle_between_deg(AZIMUTHS_DEG, azimuth_deg)
    peaks = (1 - flip) * np.exp(-(apart_deg**2) / 50) + flip * np.exp(
        -((180 - apart_deg) ** 2) / 50
    )
    kind = np.array([each.type == model.type for each in all_shapes()])
    return box, peaks / peaks.sum(), kind / kind.sum()


def described(vehicles):
    """The boxes of what `seen` gives, and what the heads would say of them."""
    boxes, azimuths, shapes = map(np.array, zip(*vehicles, strict=True))
    return boxes, {
        "azimuth_probabilities": azimuths.clip(1e-9),
        "shape_probabilities": shapes,
        "reaches": np.zeros(boxes.shape),
        "reach_sigmas": np.full(boxes.shape, 0.02),
    }


def batch_of(eye, *vehicles, scores=0.9, ground_m=0.0, **accuracies):
    boxes, appearance = described(vehicles)
    ones = np.ones(len(boxes))
    stated = {"position_accuracy_m": 0.1, "height_accuracy_m": 0.1}
    stated |= {"angle_accuracy_deg": 0.3, "tilt_accuracy_deg": 0.3} | accuracies
    return Batch(
        is_unsuppressed=np.zeros(len(boxes), bool),
        cameras=[eye],
        photo=np.zeros(len(boxes), dtype=int),
        boxes=boxes,
        visual_scores=ones * scores,
        in_north_america=ones > 0,
        ground_at_camera_m=ones * ground_m,
        masked_edges=np.zeros(boxes.shape, dtype=bool),
        **appearance,
        **{name: ones * value for name, value in stated.items()},
    )


def fitted(batch, terrain=lambda x, y: 0 * x):
    return fit_photos(batch, lambda points: terrain(*np.moveaxis(points - ORIGIN, -1, 0)))


def miss_m(placed, x, y):
    return np.linalg.norm(placed.position[:, :2] - ORIGIN - (x, y), axis=1)
