"""occupancy, density, by-hour and coverage."""

from datetime import datetime

import numpy as np
import pytest
import shapely
from pytest import approx  # noqa: PT013

from tests.traffic.town import (
    CURB_LANE,
    SECOND_LANE,
    ask,
    at,
    in_degrees,
    load_town,
    load_tracks,
    stands,
    stops_by,
    track,
)

METRICS = "total_sessions turnover average_dwell_time occupancy_percent"


def test_occupancy_follows_the_curb_data_specification(town):
    town.zones(("meters", "curb", shapely.box(80, -7, 125, -4.6)))
    town.tracks(
        stands("all the time", 90, CURB_LANE, 0, 1200),
        stops_by("five minutes", 100, CURB_LANE, 100, 400),
        stops_by("ten minutes", 110, CURB_LANE, 500, 1100),
        stops_by("pauses", 120, CURB_LANE, 20, 25),
        stands("seen once", 120, CURB_LANE, 50, 50),
        stands("elsewhere", 150, CURB_LANE, 0, 1200),
    )

    assert town.ask("occupancy", f"name {METRICS} filled_percent n_cut_short") == [
        ("meters", 3, 9, approx(35 / 3, abs=1e-3), 175, approx(17.5), 1)
    ]
    assert town.ask("occupancy", "n_unsure") == [1]
    assert town.ask("occupancy", METRICS, every="10min") == [
        (3, 18, approx(1000 / 180, abs=1e-3), approx(1000 / 6, abs=1e-3)),
        (2, 12, approx(1100 / 120, abs=1e-3), approx(1100 / 6, abs=1e-3)),
    ]


def test_with_no_curb_zone_each_side_of_a_street_that_was_seen_is_a_curb(town):
    town.tracks(
        stands("in the curb lane", 100, CURB_LANE, 0, 30),
        stands("for two minutes", 130, SECOND_LANE, 0, 120),
        stands("not for as long", 150, SECOND_LANE, 0, 119),
        *(stops_by(f"queues {n}", 70 - 7 * n, CURB_LANE, 10 + n, 60 + n) for n in range(2)),
        watched=(20, -20, 180, 20),
    )

    assert town.ask("occupancy", "name kind total_sessions occupancy_percent seen_share") == [
        ("MAIN ST", "north side", 0, 0, 0.8),
        ("MAIN ST", "south side", 2, 125, 0.8),
    ]


def test_with_no_real_curb_a_short_stay_is_a_session_or_a_doubt(conn, tmp_path):
    load_town(conn, tmp_path, ["centerline"])
    load_tracks(conn, tmp_path, stands("outer", 100, -4, 0, 30), stands("inner", 120, -3, 0, 30))

    assert ask(conn, "occupancy", "total_sessions n_unsure", "n_unsure > 0") == [(1, 1)]


def test_density_is_per_look_and_per_length_in_view(town):
    often = [stands(n, 60 + 10 * n, CURB_LANE, 0, 99, camera="east") for n in range(2)]
    town.tracks(
        *often,
        stands("half the time", 90, CURB_LANE, 0, 49, camera="east"),
        watched=(50, -25, 100, 25),
    )

    assert town.ask(
        "density", "name per_100_m n_vehicles n_looks seen_share", "unit == 'street'"
    ) == [("MAIN ST", approx(5), 3, 100, approx(0.25))]
    cells = town.ask(
        "density", "per_look geometry", "unit == 'cell' and seen_share > 0.5", cell_m=25
    )
    assert [per_look for per_look, _ in cells] == [2, 0, 0.5, 0]
    assert {cell.area for _, cell in cells} == {625}


def test_a_track_with_more_rows_is_no_more_vehicles(town):
    town.tracks(
        *(stands(n, 60 + 10 * n, CURB_LANE, 0, 100) for n in range(3)),
        stands("seldom", -60, CURB_LANE, 0, 100, step_s=20),
    )

    assert town.ask("density", "per_look", "unit == 'street' and n_vehicles > 0") == [1, 3]


def test_a_parked_car_with_two_rows_is_there_between_them(town):
    town.zones(("meters", "curb", shapely.box(80, -7, 125, -4.6)))
    town.tracks(
        stands("a", 90, CURB_LANE, 0, 1200, step_s=1200), stands("b", -60, CURB_LANE, 0, 1200)
    )

    assert town.ask("occupancy", "total_sessions occupancy_percent") == [(1, 100)]
    by_interval = town.ask(
        "density", "per_look", "unit == 'street' and n_vehicles > 0", every="5min"
    )
    assert by_interval[5:9] == approx([1] * 4, abs=0.05)


def test_by_hour_has_only_the_hours_that_were_watched(town):
    week_s = 7 * 86400
    town.tracks(
        stands("a", 60, CURB_LANE, 0, 59),
        stands("b", 70, CURB_LANE, week_s, week_s + 59),
        stands("lorry", 80, CURB_LANE, 0, 29, **{"class": "truck"}),
        stands("next day", -60, CURB_LANE, 90_000, 90_059),
    )

    assert town.ask("by-hour", "day hour type n_vehicles per_look") == [
        ("Tuesday", 8, "sedan", 2, 1),
        ("Tuesday", 8, "truck", 1, 0.25),
        ("Wednesday", 9, "sedan", 1, 1),
    ]
    east = in_degrees(shapely.box(0, -20, 200, 20))
    assert town.ask("by-hour", "day type n_vehicles", area=east)[-1] == ("Wednesday", None, 0)


@pytest.mark.parametrize(
    ("day", "hours", "day_h"),
    [("2024-11-03", [0, 1, 1, 2], 25), ("2024-03-10", [0, 1, 3, 4], 23)],
)
def test_intervals_keep_local_time_across_daylight_saving(town, day, hours, day_h):
    each_hour = [
        track(n, (3600 * n + 60, 50, -2), (3600 * n + 70, 150, -2), step_s=5) for n in range(4)
    ]
    clock = stands("clock", 60, CURB_LANE, 0, 4 * 3600 - 5, step_s=5)
    town.tracks(clock, *each_hour, start=datetime.fromisoformat(day))

    hourly = town.ask("counts", "interval_start n_vehicles", "n_vehicles > 0", every="1h")
    ((start, end, n_vehicles),) = town.ask(
        "counts", "interval_start interval_end n_vehicles", "n_vehicles > 0", every="1d"
    )

    assert [(start.hour, count) for start, count in hourly] == [(hour, 1) for hour in hours]
    assert (start.hour, end.hour, (end - start).total_seconds(), n_vehicles) == (
        0,
        0,
        day_h * 3600,
        4,
    )
    by_hour = dict(town.ask("by-hour", "hour n_vehicles"))
    assert by_hour == {hour: 1 + hours.count(hour) for hour in hours}


def test_the_coverage_of_tracks_is_their_extent_and_ends_at_a_long_gap(town):
    corners = [(50, -5), (150, -5), (150, 5), (50, 5)]
    first = [stands(str(corner), *corner, 0, 60) for corner in corners]
    town.tracks(*first, stands("later", 100, 0, 5000, 5030), watched=None)

    rows = town.ask("coverage", "camera since until n_looks area_m2")

    area_m2 = approx(100 * 10 + 220 * 5 + np.pi * 25, rel=0.01)
    assert rows == [
        ("tracks.csv", at(0), at(60), 61, area_m2),
        ("tracks.csv", at(5000), at(5030), 31, area_m2),
    ]
