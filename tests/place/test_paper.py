import numpy as np
import pytest

from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG
from nyc3dgeo.place import paper
from nyc3dgeo.shapes.catalogue import all_shapes
from tests.place.scenery import batch_of, camera, seen
from tests.street import ORIGIN

SEDAN = np.eye(len(all_shapes()))[0]


def at_azimuth(degrees):
    return (degrees == AZIMUTHS_DEG).astype(float)


def test_a_hypothesis_is_the_mean_of_the_two_constructions():
    # The box spans x = ±0.05 and y = 0 to 0.075 on the plane z = 1; the vehicle faces away.
    batch = batch_of(camera(1.6), (np.array([740.0, 450, 860, 540]), at_azimuth(180), SEDAN))
    length, width, height = all_shapes()[0].size_m
    by_width = width / 2 / 0.05 + length / 2
    by_height = height / 0.075
    drop = (by_width * 0.075 / np.hypot(1, 0.075) + height) / 2

    found = paper.hypotheses(batch)

    assert len(found) == len(all_shapes())
    assert found.position[0] == pytest.approx(
        [ORIGIN[0], ORIGIN[1] + (by_width + by_height) / 2, 1.6 - drop], abs=1e-6
    )
    assert found.yaw[0] == pytest.approx(np.pi / 2)


def test_the_viewpoint_is_one_of_sixteen_bins():
    box = np.array([740.0, 450, 860, 540])
    batch = batch_of(camera(), *((box, at_azimuth(each), SEDAN) for each in (10, 15, 100, 350)))

    assert paper.binned_azimuths_deg(batch).tolist() == [0, 22.5, 90, 0]


def test_the_horizon_rules_out_a_box_in_the_sky():
    eye = camera()
    batch = batch_of(eye, seen(eye, 0, 20, 0), seen(eye, 0, 20, 0, z=2))

    assert paper.horizon_scores(batch).tolist() == [1, 0]


def test_suppression_keeps_the_best_hypothesis_and_drops_overlaps_above_0_3():
    boxes = np.array([[0.0, 500, 100, 600], [50, 500, 150, 600], [-55, 500, 45, 600]]) + 100
    batch = batch_of(camera(), *((box, at_azimuth(0), SEDAN) for box in boxes))
    found = paper.hypotheses(batch)
    scores = np.array([0.9, 0.8, 0.7])[found.detection] * np.where(found.shape == 4, 1, 0.5)

    kept = found.take(paper.survivors(batch, found, scores))

    assert kept.detection.tolist() == [0, 2]  # overlaps of 0.33 and 0.29
    assert kept.shape.tolist() == [4, 4]
