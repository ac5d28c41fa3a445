"""What a photo's vehicles tell about each other, and about its camera."""

from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.geometry.camera import angles_from_rotation
from nyc3dgeo.place.batch import Batch, Placements
from nyc3dgeo.place.occlusion import occlusion
from nyc3dgeo.shapes.catalogue import all_shapes, shape_named
from tests.place.scenery import batch_of, camera, fitted, seen
from tests.street import ORIGIN

TRAFFIC = np.array([(-6, 18), (5, 22), (-3, 30), (9, 35), (-12, 42), (2, 50)])


def traffic_from(eye):
    return [seen(eye, x, y, 50) for x, y in TRAFFIC]


def misses_m(solved):
    return np.linalg.norm(solved.placements().position[:, :2] - ORIGIN - TRAFFIC, axis=1)


@pytest.mark.parametrize(("height_m", "pitch_deg"), [(1.6, 7), (1.6, -9), (8, -20)])
def test_an_unknown_pitch_is_found_from_the_vehicles(height_m, pitch_deg):
    vehicles = traffic_from(camera(height_m, pitch_deg, 3))

    solved = fitted(batch_of(camera(height_m), *vehicles, tilt_accuracy_deg=10))

    _, pitch_found, roll_found = angles_from_rotation(solved.batch.cameras[0].cam_from_world)
    assert (pitch_found, roll_found) == pytest.approx((pitch_deg, 3), abs=1)
    assert (misses_m(solved) < solved.placements().error_m).all()


def test_a_doubtful_height_is_corrected_and_a_surveyed_one_is_kept():
    vehicles = traffic_from(camera(9, -15))

    doubtful, surveyed = (
        fitted(batch_of(camera(7, -15), *vehicles, height_accuracy_m=accuracy_m))
        for accuracy_m in (2.0, 0.02)
    )

    assert doubtful.batch.cameras[0].position[2] == pytest.approx(9, abs=0.4)
    assert doubtful.placements().position[:, 2] == pytest.approx(0, abs=0.2)
    assert misses_m(doubtful).mean() < 1.5
    assert surveyed.batch.cameras[0].position[2] == pytest.approx(7, abs=0.1)


def test_a_photo_is_placed_alike_whatever_shares_its_batch():
    exact = batch_of(camera(8, -15), *traffic_from(camera(8, -15)))
    rough = batch_of(camera(8), *traffic_from(camera(8, -15)), tilt_accuracy_deg=10)
    rough = replace(rough, photo=rough.photo + 1)
    columns = {
        name: np.concatenate([getattr(exact, name), getattr(rough, name)])
        for name in Batch.__dataclass_fields__
    }

    together = fitted(Batch(**columns)).placements().position[: len(TRAFFIC)]

    assert together == pytest.approx(fitted(exact).placements().position, abs=1e-6)


def test_rendering_tells_how_much_of_each_vehicle_shows_and_which_side_is_hidden():
    eye, bus = camera(), shape_named("bus")
    # Side on: a bus that ends straight ahead, one behind it, and one half out of the frame.
    xy = np.array([(-6.1, 20), (0, 40), (40, 60)])
    batch = batch_of(eye, *(seen(eye, x, y, 0, "bus") for x, y in xy))
    zeros, position = np.zeros(3), np.column_stack([xy + ORIGIN, np.zeros(3)])
    shapes, sizes_m = np.full(3, all_shapes().index(bus)), np.tile(bus.size_m, (3, 1))
    placed = Placements(np.arange(3), shapes, position, zeros, zeros, sizes_m, zeros, zeros)

    among_others = occlusion(batch, placed, np.ones(3, dtype=bool))
    among_ghosts = occlusion(batch, placed, np.zeros(3, dtype=bool))

    assert among_others.visible_fraction == pytest.approx([1, 0.5, 0.5], abs=0.06)
    assert among_others.hidden_edges[:, [0, 2]].tolist() == [[0, 0], [1, 0], [0, 0]]
    assert among_ghosts.visible_fraction[1] == 1
