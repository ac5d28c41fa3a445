"""What the sightings of one vehicle say together."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import passages, sighted
from nyc3dgeo.evaluate.identity import Identities, identity_figures
from nyc3dgeo.match.joining import summary
from nyc3dgeo.match.joining.fusion import fuse
from nyc3dgeo.match.joining.groups import Groups


def along_x(x, y=0.0):
    return np.column_stack([x, np.full(len(x), y)])


def fused(*parts, change=lambda seen: seen):
    true, seen = sighted(parts)
    return true, seen, fuse(change(seen), Groups(true.vehicle))


def miss_m(true, xy):
    return np.linalg.norm(xy - true.xy, axis=1)


def test_parked_cars_are_triangulated_from_a_passing_camera_and_their_sizes_corrected():
    times_s = np.arange(0, 4, 0.2)
    eyes = along_x(10 * times_s - 40, -8)
    true, seen, found = fused(*(passages(k, times_s + 9 * k, (0, 0), eyes) for k in range(30)))

    assert set(found.state) == {"stationary"}
    assert np.median(miss_m(true, found.poses.xy)) < np.median(miss_m(true, seen.xy)) / 3
    assert np.mean(miss_m(true, found.poses.xy) < found.poses.error_m) > 0.8
    assert found.size_m[:, 0].std() < 0.7 * seen.size_m[:, 0].std()


def test_a_thousand_photos_from_one_spot_do_not_make_a_place_exact():
    _, _, once = fused(passages(0, [0], (0, 0)))
    _, _, often = fused(passages(0, np.arange(1000), (0, 0)))

    assert once.state.tolist() == ["unknown"]
    assert np.isnan(once.speed_m_per_s[0])
    assert 0.7 * once.poses.error_m[0] < often.poses.error_m[0] < once.poses.error_m[0]


def test_a_fixed_cameras_wavering_boxes_do_not_draw_a_car_toward_it():
    true, _, found = fused(*(passages(k, np.arange(30) + 40 * k, (0, 0)) for k in range(100)))

    assert abs(found.poses.xy[:, 1].mean()) < 0.25
    assert np.mean(miss_m(true, found.poses.xy) < found.poses.error_m) > 0.85


def test_one_wild_sighting_neither_shifts_a_parked_car_nor_makes_it_move():
    def spoiled(seen):
        return replace(seen, xy=seen.xy + np.outer(np.arange(len(seen)) == 4, (6, 0)))

    _, _, found = fused(passages(0, np.arange(12), (0, 0)), change=spoiled)

    assert found.state.tolist() == ["stationary"]
    assert abs(found.poses.xy[0, 0]) < 0.25


@pytest.mark.parametrize("step_s", [0.1, 0.5, 2.0])
def test_a_moving_vehicle_gets_a_smooth_track_with_its_speeds(step_s):
    times_s = np.arange(0, 8.1, step_s)
    _, seen, found = fused(passages(0, times_s, along_x(4 * times_s + times_s**2 / 2 - 30)))

    assert found.state.tolist() == ["moving"]
    assert found.poses.speed_m_per_s == pytest.approx(4 + times_s, rel=0.1, abs=1)
    assert found.speed_m_per_s == pytest.approx([8], rel=0.05)
    assert np.diff(found.poses.xy[:, 1]).std() < np.diff(seen.xy[:, 1]).std()


def test_motion_settles_front_from_rear_even_while_the_vehicle_waits():
    times_s = np.arange(0, 30, 0.5)
    waits_then_goes = passages(0, times_s, along_x((times_s - 24).clip(0) ** 2 - 10))

    _, _, found = fused(waits_then_goes, change=lambda seen: replace(seen, yaw=seen.yaw + np.pi))

    assert found.state.tolist() == ["moving"]
    assert np.cos(found.poses.yaw).min() > 0.98
    assert found.poses.yaw_error.max() < 0.3
    assert found.poses.speed_m_per_s[:40].max() < 1


def test_a_car_that_leaves_after_an_hour_has_moved():
    times_s = np.arange(0, 3600, 2.0)

    _, _, found = fused(passages(0, times_s, along_x((times_s - 3590).clip(0) * 5)))

    assert found.state.tolist() == ["moving"]


def test_views_that_disagree_on_the_front_leave_it_in_doubt():
    def half_flipped(seen):
        return replace(seen, yaw=np.pi * (np.arange(len(seen)) % 2))

    parked = passages(0, np.arange(10), (0, 0))

    assert fused(parked)[2].poses.yaw_error[0] < np.radians(10)
    assert fused(parked, change=half_flipped)[2].poses.yaw_error[0] == np.pi


def test_paints_get_plain_names():
    lab = np.array(
        [(12, 2, -9), (92, 0, 1), (42, 60, 40), (80, 8, 80), (40, 15, -55), [np.nan] * 3]
    )

    assert summary.colour_names(lab).tolist() == ["black", "white", "red", "yellow", "blue", None]
    assert summary.hex_codes(np.array([(100, 0, 0), [np.nan] * 3])) == ["#ffffff", None]


def test_an_id_goes_to_the_larger_part_of_a_split_and_survives_a_merge():
    groups = Groups(np.array([0, 1, 1, 2, 2, 2, 3]))

    assert summary.inherited_ids(groups, np.array([7, 7, 7, 8, 9, 9, 0])).tolist() == [0, 7, 9, 0]


def test_idf1_pairs_each_track_with_one_vehicle():
    track = np.array(list("aaaabbbc"))
    vehicle = np.array([1, 1, 1, 2, 1, 1, 3, 3])
    fused_xy = along_x([1, 1, 1, 9, 3, 3, 3, 50])

    joined = Identities(vehicle, fused_xy, np.ones(8), track, 0 * fused_xy, track != "c")

    figures = identity_figures(joined)

    # a with 1 and one of b or c with 3, or else a with 2, b with 1 and c with 3.
    assert figures == {"idf1": 4 / 8, "vehicles": 3, "tracks": 3, "fused_median_m": 2.0}


def test_a_long_wait_adds_nothing_to_the_path():
    times_s = np.arange(0, 1201.0)
    x = 5 * (times_s - 1192).clip(0)
    true, seen = sighted([passages(0, times_s, np.column_stack([x, 0 * x]))])

    found = fuse(seen, Groups(true.vehicle))

    assert found.path[0].length == pytest.approx(40, rel=0.15)
    assert found.speed_m_per_s * 1200 == pytest.approx([found.path[0].length])
