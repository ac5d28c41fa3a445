"""Detections made from known vehicles, so that the right answer is known exactly."""

import numpy as np

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, TYPES, angle_between_deg
from nyc3dgeo.place import ground
from nyc3dgeo.place.batch import Batch
from nyc3dgeo.place.candidates import likely_distance_m
from nyc3dgeo.place.fit import fit
from nyc3dgeo.shapes.catalogue import shape_named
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
    return box, peaks / peaks.sum(), np.eye(len(TYPES))[TYPES.index(model.type)]


def batch_of(eye, *vehicles, scores=0.9, ground_m=0.0):
    boxes, azimuths, types = map(np.array, zip(*vehicles, strict=True))
    ones = np.ones(len(boxes))
    photo = np.zeros(len(boxes), dtype=int)
    accuracies = [ones * 0.1, ones * 0.3] * 2
    unmasked = np.zeros(boxes.shape, dtype=bool)
    return Batch(
        [eye], photo, boxes, ones * scores, azimuths, types, ones * ground_m, *accuracies, unmasked
    )


def fitted(batch, terrain=lambda x, y: 0 * x):
    strips = ground.patches(batch, likely_distance_m(batch))
    samples_m = terrain(*np.moveaxis(strips.points - ORIGIN, -1, 0))
    return fit(batch, strips, ground.ground(batch, strips, samples_m))


def miss_m(placed, x, y):
    return np.linalg.norm(placed.position[:, :2] - ORIGIN - (x, y), axis=1)
