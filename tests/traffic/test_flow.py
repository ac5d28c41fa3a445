"""counts, turns, speeds and journeys."""

import shapely
from pytest import approx  # noqa: PT013

from tests.traffic.town import (
    CURB_LANE,
    at,
    drives_east,
    in_degrees,
    noisy,
    stands,
    stops_by,
    track,
)

GATE = ("gate", "count line", "LINESTRING(100 7, 100 -7)")
AT_GATE = "unit == 'count line'"


def test_a_count_line_counts_by_direction_type_and_interval(town):
    town.zones(GATE)
    town.tracks(
        stands("parked", 60, CURB_LANE, 0, 180),
        drives_east("a", 0),
        drives_east("b", 20),
        drives_east("lorry", 30, **{"class": "truck"}),
        track("c", (130, 150, 2), (140, 50, 2)),
        track("stops short", (0, 50, -1), (4, 90, -1)),
    )

    rows = town.ask(
        "counts", "interval_start direction type n_vehicles per_hour", AT_GATE, every="1min"
    )

    assert rows == [
        (at(0), "westbound", None, 0, 0),
        (at(0), "eastbound", "sedan", 2, 120),
        (at(0), "eastbound", "truck", 1, 60),
        (at(60), "westbound", None, 0, 0),
        (at(60), "eastbound", None, 0, 0),
        (at(120), "westbound", "sedan", 1, 60),
        (at(120), "eastbound", None, 0, 0),
    ]


def test_zones_that_come_after_the_tracks_count_them_too(town):
    town.tracks(drives_east("a", 0))
    town.zones(GATE)

    assert town.ask("counts", "n_vehicles", AT_GATE) == [0, 1]


def test_a_vehicle_that_waits_on_the_line_counts_once(town):
    town.zones(GATE)
    town.tracks(noisy(stops_by("waits", 100, -1, 10, 70, step_s=0.1), 0.2))

    assert town.ask("counts", "unit direction n_vehicles", "n_vehicles > 0") == [
        ("count line", "eastbound", 1),
        ("street", "eastbound", 1),
    ]


def test_a_street_counts_those_that_drive_along_it_and_again_from_round_the_block(town):
    lap = [(0, 20, -2), (10, 120, -2), (15, 120, -60), (25, 20, -60), (30, 20, -2), (40, 120, -2)]
    town.tracks(
        track("crosses", (0, 0, -50), (10, 0, 50)),
        track("laps", *lap),
        stands("parked", 60, CURB_LANE, 0, 40),
    )

    assert town.ask("counts", "name direction n_vehicles", "type == 'sedan'") == [
        ("MAIN ST", "eastbound", 2),
        ("ELM ST", "northbound", 1),
        ("ELM ST", "northbound", 1),
    ]


def test_what_was_not_watched_has_no_count(town):
    town.zones(GATE, ("far", "count line", "LINESTRING(-100 7, -100 -7)"))
    town.tracks(drives_east("a", 0), drives_east("b", 7200), watched=(40, -20, 160, 20))

    rows = town.ask("counts", "name interval_start observed_s", "direction == 'eastbound'")

    assert rows == [(name, at(s), 10) for name in ("gate", "MAIN ST") for s in (0, 7200)]


def test_a_quiet_street_is_watched_between_its_vehicles(town):
    town.zones(GATE)
    town.tracks(*(drives_east(n, 1200 * n) for n in range(4)))

    assert town.ask("counts", "per_hour", f"{AT_GATE} and direction == 'eastbound'")[0] == 3


def test_each_camera_of_a_file_watched_at_its_own_time(town):
    west = track("b", (3600, -150, -2), (3610, -50, -2), camera="west")
    town.tracks(drives_east("a", 0, camera="east"), west)

    assert town.ask("counts", "interval_start n_vehicles", "direction == 'eastbound'") == [
        (at(3600), 1),
        (at(0), 1),
    ]


def test_a_window_holds_its_start_and_not_its_end(town):
    town.zones(GATE)
    town.tracks(*(drives_east(name, name - 5) for name in (10, 20, 31)))

    window = {"since": "2025-06-17 08:00:09", "until": "2025-06-17 08:00:30", "every": "all"}

    assert town.ask("counts", "n_vehicles observed_s", AT_GATE, **window) == [(0, 21), (2, 21)]


def test_an_area_picks_the_streets_that_run_in_it(town):
    town.tracks(drives_east("a", 0), track("b", (0, 0, -50), (10, 0, 50)))

    assert town.ask("speeds", "name", area="main st") == ["MAIN ST"]
    assert town.ask("speeds", "name", area=in_degrees(shapely.box(-5, 20, 5, 30))) == ["ELM ST"]


def test_turns_are_told_by_approach(town):
    from_west = (0, -50, -2), (5, 0, -2)
    town.tracks(
        track("through", *from_west, (10, 50, -2)),
        track("through too", (20, -50, -2), (30, 50, -2), step_s=0.1),
        track("left", *from_west, (10, 0, 48)),
        track("back", *from_west, (6, 0, 2), (11, -50, 2)),
        track("right", (0, 1, -50), (5, 1, -2), (10, 50, -2)),
        track("lost", *from_west),
    )

    assert town.ask("turns", "name approach movement to_street n_vehicles") == [
        ("ELM ST & MAIN ST", *row)
        for row in (
            ("eastbound", "left", "ELM ST", 1),
            ("eastbound", "through", "MAIN ST", 2),
            ("eastbound", "u-turn", "MAIN ST", 1),
            ("eastbound", "unknown", None, 1),
            ("northbound", "right", "MAIN ST", 1),
        )
    ]


def test_speeds_weigh_each_vehicle_once_and_leave_out_standing(town):
    town.tracks(
        drives_east("slow", 0, m_per_s=2),  # with five times as many rows
        drives_east("medium", 0, m_per_s=5),
        drives_east("fast", 0, m_per_s=20),
        track("back", (0, 150, 2), (5, 100, 2), (60, 100, 2), (65, 50, 2)),
        stands("parked", 60, CURB_LANE, 0, 60),
    )

    assert town.ask("speeds", "direction n_vehicles median_m_per_s p85_m_per_s") == [
        ("eastbound", 3, approx(5), approx(5 + 0.7 * 15)),
        ("westbound", 1, approx(10), approx(10)),
    ]


def test_a_journey_runs_from_one_camera_to_the_next(town):
    def seen_twice(name, gap_s):
        yield track(name, (0, -150, -2), (5, -100, -2), camera="west")
        yield track(name, (5 + gap_s, 100, -2), (10 + gap_s, 150, -2), camera="east")

    town.zones(("between", "count line", "LINESTRING(-50 7, -50 -7)"))
    town.tracks(*seen_twice("a", 20), *seen_twice("b", 40), drives_east("c", 0, camera="east"))

    assert town.ask("journeys", "track from_place to_place travel_s distance_m median_s") == [
        ("a", "west", "east", 20, approx(200), 30),
        ("b", "west", "east", 40, approx(200), 30),
    ]
    assert town.ask("counts", "n_vehicles", AT_GATE) == []


def test_a_journey_runs_from_one_count_line_to_the_next(town):
    town.zones(GATE, ("first", "count line", "LINESTRING(63 7, 63 -7)"))
    town.tracks(drives_east("a", 0))

    assert town.ask("journeys", "track from_place to_place travel_s") == [
        ("a", "first", "gate", approx(3.7))
    ]
