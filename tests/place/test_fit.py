from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.place import confidence
from nyc3dgeo.place.batch import Lanes
from nyc3dgeo.shapes.catalogue import all_shapes, shape_named
from tests.place.scenery import LENS, batch_of, camera, fitted, miss_m, seen

EASTBOUND = Lanes(np.array([0]), np.array([0.0]), np.array([True]))


def turn_deg(placed, yaw_deg):
    return angle_between_deg(np.degrees(placed.yaw), yaw_deg)


def real(batch):
    solved = fitted(batch)
    return confidence.scores(batch, solved.placements(), solved.misfit())


@pytest.mark.parametrize("yaw_deg", [0, 40, 90, 200, 270])
@pytest.mark.parametrize("shape", ["compact_sedan", "large_suv", "tall_van", "bus"])
def test_a_pole_camera_recovers_position_heading_and_shape(shape, yaw_deg):
    eye = camera(8, -15, 3)

    placed = fitted(batch_of(eye, seen(eye, 4, 28, yaw_deg, shape))).placements()

    assert miss_m(placed, 4, 28) < 0.4
    assert turn_deg(placed, yaw_deg) < 3
    assert all_shapes()[placed.shape[0]].type == shape_named(shape).type


def test_a_low_camera_is_less_sure_with_distance_and_holds_the_truth():
    eye = camera()
    places = [(-3, 10), (2, 25), (12, 50)]

    placed = fitted(batch_of(eye, *(seen(eye, *place, 60) for place in places))).placements()

    assert np.all(np.diff(placed.error_m) > 0.5)
    for row, place in enumerate(places):
        assert miss_m(placed, *place)[row] < placed.error_m[row] / 2


def test_straight_down_from_a_drone():
    eye = camera(40, -90)
    box, _, kind = seen(eye, 9, -4, 90)
    _, from_behind, _ = seen(camera(), 0, 20, 90)

    placed = fitted(batch_of(eye, (box, from_behind, kind))).placements()

    assert miss_m(placed, 9, -4) < 0.2


def test_lens_distortion_is_undone():
    eye = camera(8, -20, lens=replace(LENS, distortion=(-0.25, 0.05, 0, 0, 0, 0, 0, 0)))
    vehicle = seen(eye, 12, 20, 10)

    assert miss_m(fitted(batch_of(eye, vehicle)).placements(), 12, 20) < 0.3
    assert miss_m(fitted(batch_of(camera(8, -20), vehicle)).placements(), 12, 20) > 0.6


def test_the_ground_is_followed_up_a_hill():
    eye = camera(8, -10)
    vehicle = seen(eye, 0, 30, 0, z=2.4)

    placed = fitted(batch_of(eye, vehicle), lambda x, y: np.minimum(0.12 * y, 2.4)).placements()

    assert miss_m(placed, 0, 30) < 0.4
    assert placed.position[0, 2] == pytest.approx(2.4, abs=0.15)


def test_with_no_ground_at_all_size_places_the_vehicle_and_the_error_grows():
    eye = camera(8, -15)
    vehicle = seen(eye, 4, 28, 40, "pickup")

    blind = fitted(batch_of(eye, vehicle, ground_m=np.nan), lambda x, y: x * np.nan).placements()

    assert miss_m(blind, 4, 28) < 0.5
    assert blind.error_m > 1.3 * fitted(batch_of(eye, vehicle)).placements().error_m


@pytest.mark.parametrize(("x", "y", "yaw_deg"), [(-9.5, 14, 0), (3.2, 5, 90), (8.5, 14, 200)])
def test_a_box_cut_by_the_frame_is_a_bound(x, y, yaw_deg):
    eye = camera()

    placed = fitted(batch_of(eye, seen(eye, x, y, yaw_deg))).placements()

    assert miss_m(placed, x, y) < 0.7


def test_a_side_hidden_by_a_nearer_vehicle_is_a_bound():
    eye = camera()
    near, (box, *rest) = seen(eye, -1.2, 12, 90, "large_suv"), seen(eye, 0.5, 22, 0)
    box[0] = near[0][2] - 2

    together = fitted(batch_of(eye, (box, *rest), near)).placements()
    alone = fitted(batch_of(eye, (box, *rest))).placements()

    assert miss_m(together, 0.5, 22)[0] < min(0.8, miss_m(alone, 0.5, 22)[0])


@pytest.mark.parametrize(("doubt", "yaw_deg"), [(0.4, 0), (0.02, 180)])
def test_the_lane_settles_doubt_but_not_a_clear_wrong_way_car(doubt, yaw_deg):
    eye = camera()
    solved = fitted(batch_of(eye, seen(eye, 0, 20, 180, flip=doubt)))

    assert turn_deg(solved.placements(), 180) < 3
    assert turn_deg(solved.with_lanes(EASTBOUND).placements(), yaw_deg) < 3


def test_a_car_across_the_lane_keeps_its_heading():
    eye = camera()

    solved = fitted(batch_of(eye, seen(eye, 0, 20, 55)))

    assert solved.with_lanes(EASTBOUND).placements().yaw == pytest.approx(
        solved.placements().yaw, abs=0.01
    )


def test_a_car_on_a_billboard_loses_confidence():
    eye = camera()
    batch = batch_of(eye, seen(eye, -4, 20, 0), seen(eye, 4, 20, 0, z=6))

    on_the_street, in_the_air = real(batch)

    assert on_the_street == pytest.approx(0.9)
    assert in_the_air < 0.5


def test_the_cameras_own_bonnet_is_no_sighting_but_a_car_under_a_drone_is():
    dashcam, drone = camera(1.5), camera(20, -90)
    _, *rest = seen(dashcam, 0, 20, 90)
    bonnet = np.array([0.0, 740, 1600, 900])

    assert real(batch_of(dashcam, (bonnet, *rest))) == 0
    assert real(batch_of(drone, (seen(drone, 0, 0.1, 90)[0], *rest))) > 0.5


def test_a_second_box_on_one_car_goes_and_a_car_behind_it_stays():
    eye = camera()
    box, *rest = seen(eye, 0, 12, 90, "tall_van")
    vehicles = [(box, *rest), (box + 6, *rest), seen(eye, 1.9, 30, 90)]
    batch = batch_of(eye, *vehicles, scores=np.array([0.9, 0.8, 0.7]))

    kept = confidence.survivors(batch, fitted(batch).placements(), batch.visual_scores)

    assert kept.tolist() == [0, 2]


@pytest.mark.parametrize("eye", [camera(), camera(60, -90), camera(2, 80), camera(2, 0, 90)])
def test_any_box_gets_a_finite_answer(eye):
    _, *rest = seen(camera(), 0, 20, 0)
    boxes = [(0, 0, 1600, 900), (800, 450, 801, 451), (0, 0, 1, 900), (0, 899, 1600, 900)]

    placed = fitted(batch_of(eye, *((np.array(box, float), *rest) for box in boxes))).placements()

    assert np.isfinite(np.column_stack([placed.position, placed.size_m, placed.error_m])).all()
