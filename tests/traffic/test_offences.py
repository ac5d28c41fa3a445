"""wrong-way, double-parked, on-sidewalk and blocked."""

import pytest
import shapely
from pytest import approx  # noqa: PT013

from nyc3dgeo.pipeline.query_needs import what_is_missing
from tests.traffic.town import (
    CURB_LANE,
    SECOND_LANE,
    ask,
    at,
    drives_east,
    load_town,
    load_tracks,
    load_zones,
    noisy,
    stands,
    stops_by,
    track,
)

TRAFFIC = [drives_east(f"passes {second}", second) for second in (10, 18, 26)]
BIKE_LANE = ("Main's lane", "bike lane", shapely.box(20, -4.5, 180, -3))


def parked(x=100):
    return stands(f"parked at {x}", x, CURB_LANE, 0, 400)


def test_driving_against_a_one_way_street_is_one_offence_over_all_its_blocks(town):
    town.tracks(
        track("against", (0, 0, 100), (20, 0, -100)),
        track("with", (0, 0, -100), (20, 0, 100)),
        track("front taken for rear", (0, 0, -100), (20, 0, 100), heading_deg=180),
        track("overtakes", (0, 150, -2), (10, 50, -2)),
        track("crosses", (0, -50, -2), (10, 50, -2)),
        track("in a yard", (0, 7, 100), (5, 7, 50)),
        track("backs in", (0, 3, 60), (8, 3, 52), heading_deg=0),
        track("uncertain", (0, 0, 100), (1, 0, 93), error_m=4),
        stands("faces against", 3, 80, 0, 20, heading_deg=180),
    )

    assert town.ask("wrong-way", "track street since duration_s distance_m") == [
        ("against", "ELM ST", at(0), 20, approx(200))
    ]


def test_facing_the_wrong_way_is_listed_on_request_if_the_front_is_certain(town):
    town.tracks(
        stands("against", 3, 80, 0, 20, heading_deg=180),
        stands("doubtful", 3, 90, 0, 20, heading_deg=180, heading_error_deg=180),
        stands("with", 3, 100, 0, 20, heading_deg=0),
    )

    assert town.ask("wrong-way", "track", standing=True) == ["against"]


@pytest.mark.parametrize(
    ("stood_s", "others", "is_flagged"),
    [
        (60, [parked()], True),
        (59, [parked()], False),
        (30, [parked(), *TRAFFIC], True),
        (70, TRAFFIC, True),
        (30, TRAFFIC, False),
        (300, [parked(120)], False),
    ],
)
def test_double_parking_is_a_minute_beside_a_parked_car_or_while_traffic_passes(
    town, stood_s, others, is_flagged
):
    town.tracks(stops_by("van", 100, SECOND_LANE, 10, 10 + stood_s), *others)

    rows = town.ask("double-parked", "track since duration_s")

    assert rows == [("van", at(10), stood_s)] * is_flagged


def test_the_thresholds_are_parameters(town):
    town.tracks(stops_by("van", 100, SECOND_LANE, 10, 40), parked())

    assert town.ask("double-parked", "track", min_s=30) == ["van"]
    assert town.ask("double-parked", "track", min_s=30, curb_lane_m=4) == []


@pytest.mark.parametrize(
    "queue",
    [
        [stops_by("alone at the light", -18, SECOND_LANE, 10, 100)],
        [stops_by(n, 100 - 7 * n, SECOND_LANE, 10 + 4 * n, 100 + 2 * n) for n in range(4)],
        [stops_by(n, 100 - 7 * n, SECOND_LANE, 10 + 4 * n, 300 + 2 * n) for n in range(3)],
        [stands(n, 100 - 7 * n, SECOND_LANE, 0, 90) for n in range(2)],
        [*(stands(n, 130 - 11 * n, SECOND_LANE, 0, 90) for n in range(5)), *TRAFFIC],
        [
            stops_by("waits to turn", -18, SECOND_LANE, 10, 100),
            *(t.assign(x=t.x - 100) for t in TRAFFIC),
        ],
        [track("crawls", (0, 40, SECOND_LANE), (300, 160, SECOND_LANE))],
    ],
    ids=[
        "one car",
        "no junction",
        "a jam",
        "the view ends",
        "one lane moves",
        "turning",
        "a crawl",
    ],
)
def test_a_queue_is_not_double_parking(town, queue):
    town.tracks(*queue, *map(parked, (-18, 79, 86, 93, 100)))

    assert town.ask("double-parked", "track") == []


def test_standing_before_a_light_for_longer_than_it_lasts_is_double_parking(town):
    town.tracks(stops_by("van", -18, SECOND_LANE, 10, 300), parked(-18))

    assert town.ask("double-parked", "track duration_s") == [("van", 290)]


def test_those_that_a_double_parker_holds_up_do_not_make_it_a_queue(town):
    held_up = [stops_by(n, 100 - 7 * n, SECOND_LANE, 150, 160 + n) for n in (1, 2)]
    town.tracks(stops_by("van", 100, SECOND_LANE, 10, 160), parked(), *held_up)

    assert town.ask("double-parked", "track") == ["van"]


def test_noise_is_neither_driving_nor_a_heading(town):
    def parks(n):
        y = 40 + 20 * n
        rows = track(
            n, (0, 2.9, y - 30), (3, 2.9, y), (300, 2.9, y), (303, 2.9, y + 30), error_m=1.5
        )
        return noisy(rows, 0.7, seed=n)

    spike = track("spike", (0, 0, 20), (15, 0, 170))
    spike.loc[7, "y"] -= 40
    town.zones(("lane", "bike lane", shapely.box(0, 20, 1.5, 180)))
    town.tracks(*map(parks, range(5)), spike)

    assert town.ask("wrong-way", "track") == town.ask("on-sidewalk", "track") == []
    assert town.ask("blocked", "blocked_share doubtful_share") == [(0, 0)]
    sessions = town.ask("occupancy", "total_sessions average_dwell_time", "total_sessions > 0")
    assert sessions == [(5, approx(297 / 60, abs=0.03))]


def test_a_curb_zone_says_nothing_of_the_other_curb(town):
    town.zones(("west side", "curb", shapely.box(-4, 20, -1.8, 180)))
    passing = [track(n, (10 * n, 0, 50), (10 * n + 10, 0, 150)) for n in range(4)]
    town.tracks(stands("east side", 2.9, 100, 0, 200, heading_deg=0), *passing)

    assert town.ask("double-parked", "track") == []


def test_a_row_of_cars_parked_away_from_the_curb_is_a_parking_lane(town):
    town.tracks(*(stands(x, x, SECOND_LANE, 0, 400) for x in (94, 100, 106)), *TRAFFIC)

    assert town.ask("double-parked", "track") == []


def test_a_vehicle_that_may_be_at_the_curb_is_not_double_parked(town):
    town.tracks(stands("van", 100, SECOND_LANE, 0, 90, error_m=2.4), parked())

    assert town.ask("double-parked", "track") == []


def test_a_widened_centreline_is_no_curb_but_a_drawn_one_is(conn, tmp_path):
    load_town(conn, tmp_path, ["centerline"])
    pavement = stands("off the road", 60, -9, 0, 90)
    load_tracks(conn, tmp_path, stands("van", 100, SECOND_LANE, 0, 200), parked(), pavement)

    assert ask(conn, "double-parked", "track") == ask(conn, "on-sidewalk", "track") == []
    assert "real curbs" in what_is_missing(conn, "double-parked")

    load_zones(conn, tmp_path, ("south", "curb", "LINESTRING(20 -7, 180 -7)"))

    assert ask(conn, "double-parked", "track curb_m") == [("van", approx(3.7))]


def test_a_vehicle_is_on_the_sidewalk_if_it_would_be_anywhere_within_its_error(town):
    town.tracks(
        stands("wholly", 30, -9, 0, 90),
        stands("two wheels", 40, -7.2, 5, 90),
        stands("two wheels, perhaps", 50, -7.2, 0, 90, error_m=1),
        stands("touches the curb", 60, -6.2, 0, 90),
        stands("seen once", 70, -9, 0, 0),
        track("uses a driveway", (0, 80, -2), (2, 80, -9), (7, 80, -9), (10, 80, -20)),
    )

    assert town.ask("on-sidewalk", "track duration_s sidewalk_share") == [
        ("wholly", 90, approx(1)),
        ("two wheels", 85, approx(1.1 / 1.8, abs=1e-3)),
    ]


def test_blocked_time_counts_once_however_many_vehicles_block(town):
    town.zones(BIKE_LANE, ("out of sight", "bus stop", shapely.box(-90, -7, -60, -4)))
    town.tracks(
        stops_by("first", 60, SECOND_LANE, 20, 120),
        stops_by("second", 120, SECOND_LANE, 100, 140),
        stands("perhaps", 160, -2.6, 200, 240, error_m=1),
        drives_east("drives along it", 300, y=SECOND_LANE),
        parked(),
        watched=(0, -20, 100 + 100, 20),
    )

    shares = "name blocked_s observed_s blocked_share doubtful_share n_events"
    assert town.ask("blocked", shares, "unit == 'zone'") == [
        ("Main's lane", 120, 400, 0.3, 0.1, 2),
        ("out of sight", None, None, None, None, None),
    ]
    assert town.ask("blocked", "track since duration_s", "unit == 'event'") == [
        ("first", at(20), 100),
        ("second", at(100), 40),
    ]
    by_interval = town.ask("blocked", "blocked_share", "observed_s > 0", every="100 s")
    assert by_interval == [0.8, 0.4, 0, 0]


def test_a_bus_does_not_block_its_stop(town):
    town.zones(("stop", "bus stop", shapely.box(80, -7, 110, -4)))
    bus = stops_by("bus", 95, -5.5, 10, 40, **{"class": "bus"})
    town.tracks(bus, stops_by("taxi", 95, -5.5, 60, 90))

    assert town.ask("blocked", "track", "unit == 'event'") == ["taxi"]
