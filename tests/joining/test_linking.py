"""Who is who, on simulated sightings whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulation import busy_street, passages, sighted
from nyc3dgeo.match.joining import linking
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.habits import leaps_back
from nyc3dgeo.match.joining.linking import ACCEPTED, Told, join
from nyc3dgeo.match.joining.links import Links
from nyc3dgeo.match.joining.rivals import Conflicts
from nyc3dgeo.match.joining.second_look import N_VIEWS, SecondLook
from nyc3dgeo.match.joining.strays import strays

DAY_S = 86_400
TEN_S = np.arange(0, 10, 0.5)


def driving(vehicle, time_s, x_at_0, m_per_s=8.0, y=0.0, **options):
    x = x_at_0 + m_per_s * np.asarray(time_s)
    return passages(vehicle, time_s, np.column_stack([x, np.full(len(x), y)]), **options)


def vehicles_in(true, groups):
    """For each group, the true vehicles that it holds."""
    return sorted(sorted(set(true.vehicle[groups.members(g)].tolist())) for g in range(len(groups)))


def matcher_that_sees(true, asked=None, n_looks=100):
    def compare(questions):
        if asked is not None:
            asked.extend(questions)
        return np.array(
            [0.998 if true.look[a[0]] == true.look[b[0]] else 0.01 for a, b in questions]
        )

    return SecondLook(compare, n_looks)


def test_two_sightings_in_one_photo_are_never_one_vehicle():
    true, seen = sighted([passages(k, TEN_S, (0, 0), look=0) for k in range(2)])
    first_photo = np.array([[0, 1]])

    groups, _ = join(seen, matcher_that_sees(true), Told(same=first_photo))

    assert len(set(zip(groups.of_row, seen.photo, strict=True))) == len(seen)


def test_a_look_alike_in_the_next_parking_space_is_another_vehicle():
    """No photo shows both, so only their places tell them apart."""
    true, seen = sighted(
        [passages(0, TEN_S, (0, 0), look=0), passages(1, TEN_S + 10, (6, 0), look=0)]
    )

    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == [[0], [1]]


@pytest.mark.parametrize(("second", "expected"), [(1, [[0], [1]]), (0, [[0]])])
def test_a_day_later_only_the_same_car_in_the_space_is_the_same_vehicle(second, expected):
    true, seen = sighted([passages(0, TEN_S, (0, 0)), passages(second, TEN_S + DAY_S, (0, 0))])

    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == expected


@pytest.mark.parametrize("times_s", [TEN_S, np.arange(0, 8 * 3600, 120)])
def test_a_day_later_a_like_embedding_is_not_enough_however_long_the_car_stood(times_s):
    true, seen = sighted([passages(k, times_s + k * DAY_S, (0, 0), look=0) for k in range(2)])

    assert vehicles_in(true, join(seen)[0]) == [[0], [1]]


@pytest.mark.parametrize("gap_s", [300, DAY_S])
def test_a_car_that_comes_back_does_not_swallow_the_one_that_stood_there_meanwhile(gap_s):
    visits = [passages(k % 2, TEN_S + k * gap_s, (0, 0), (k, -20)) for k in range(3)]
    true, seen = sighted(visits)

    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == [[0], [1]]


def test_a_photo_with_no_time_does_not_bridge_a_day():
    days = [passages(k, TEN_S + k * DAY_S, (0, 0), look=0) for k in range(2)]
    _, seen = sighted([*days, passages(0, [9 * DAY_S], (0, 0))])

    groups, _ = join(replace(seen, time_s=np.where(seen.time_s > 2 * DAY_S, np.nan, seen.time_s)))

    assert groups.of_row[0] != groups.of_row[-2]


def test_every_car_of_an_hourly_time_lapse_gets_its_second_look():
    true, seen = sighted([passages(k, np.arange(24) * 3600, (6.5 * k - 20, 0)) for k in range(7)])

    groups, _ = join(seen, matcher_that_sees(true, n_looks=4))

    assert vehicles_in(true, groups) == [[k] for k in range(7)]


def test_photos_with_no_time_join_only_as_stationary():
    times_s = np.arange(5)
    true, seen = sighted([passages(0, times_s, (0, 5)), driving(1, times_s, -16)])
    assert vehicles_in(true, join(seen)[0]) == [[0], [1]]

    groups, links = join(replace(seen, time_s=seen.time_s * np.nan))

    assert vehicles_in(true, groups) == [[0], [1], [1], [1], [1], [1]]
    assert "motion" not in links.decided_by


def test_a_photo_with_no_time_joins_a_parked_car_but_not_one_that_drove_through_its_place():
    parts = [passages(0, TEN_S, (0, 8)), driving(1, TEN_S, -40)]
    true, seen = sighted([*parts, passages(0, [99], (0, 8)), passages(1, [99], (0, 0))])

    groups, _ = join(replace(seen, time_s=np.where(seen.time_s == 99, np.nan, seen.time_s)))

    assert vehicles_in(true, groups) == [[0], [1], [1]]


def test_identical_cabs_keep_their_places_in_a_queue_that_stops_and_leaves():
    times_s, parts = np.arange(0, 60.0), []
    for place in range(4):
        stops_s, leaves_s = 12 + 2 * place, 40 + 1.5 * place
        x = 0.6 * ((times_s - leaves_s).clip(0) ** 2 - (stops_s - times_s).clip(0) ** 2) - 7 * place
        queued = passages(place, times_s, np.column_stack([x, 0 * x]), (-10, -20), look=0)
        parts.append(queued.take(np.abs(x + 10) < 35))
    true, seen = sighted(parts)

    assert vehicles_in(true, join(seen)[0]) == [[0], [1], [2], [3]]


def arrives_and_leaves(vehicle, stops_s, leaves_s, **options):
    times_s = np.arange(stops_s - 6, leaves_s + 6, 0.5)
    x = 0.8 * ((times_s - leaves_s).clip(0) ** 2 - (stops_s - times_s).clip(0) ** 2)
    return passages(vehicle, times_s, np.column_stack([x, 0 * x]), **options)


def test_in_a_video_a_vehicle_that_is_hidden_for_most_of_its_stop_stays_one():
    visit, parked = arrives_and_leaves(0, 10, 90), passages(1, np.arange(0, 99, 0.5), (0, 12))
    true, seen = sighted([visit.take((visit.time_s < 14) | (visit.time_s > 86)), parked])

    assert vehicles_in(true, join(seen)[0]) == [[0], [1]]


def test_a_twin_that_is_seen_to_take_the_place_is_another_vehicle():
    visits = [arrives_and_leaves(k, 10 + 30 * k, 25 + 30 * k, look=0) for k in range(2)]
    true, seen = sighted([*visits, passages(2, np.arange(0, 70, 0.5), (0, 12))])

    assert vehicles_in(true, join(seen)[0]) == [[0], [1], [2]]


def test_a_twin_further_down_the_line_is_not_one_that_has_just_driven_out_of_view():
    true, seen = sighted([driving(k, TEN_S + 22 * k, -40 - 176 * k, look=0) for k in range(2)])
    twins, both = Groups(true.vehicle), np.array([[0, 1]])

    assert leaps_back(seen, twins, both).all()
    assert not leaps_back(seen, Groups(1 * (true.time_s > 5)), both).any()
    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == [[0], [1]]


def test_fast_traffic_is_followed_at_one_photo_a_second():
    parts = [driving(k, np.arange(4) + k, -36 - 25 * k, 25, y=3.5 * (k % 2)) for k in range(8)]
    true, seen = sighted(parts)

    assert vehicles_in(true, join(seen)[0]) == [[k] for k in range(8)]


def test_cameras_that_overlap_share_their_vehicles():
    eyes = [(0, -20), (25, 15)]
    true, seen = sighted(
        [driving(k, TEN_S[:8], -10 * k, eye=eye) for k in range(3) for eye in eyes]
    )

    assert vehicles_in(true, join(seen)[0]) == [[0], [1], [2]]


def two_cameras(arrivals):
    """Vehicle 0 leaves one camera at time 0. The others reach one 400 m on, each at its time."""
    passing_s = np.arange(-2, 2.5, 0.5)
    parts = [driving(0, passing_s, 0)]
    for vehicle, (at_s, look) in enumerate(arrivals, 1):
        parts.append(driving(vehicle, passing_s + at_s, 400 - 8 * at_s, eye=(400, -20), look=look))
    return sighted(parts)


@pytest.mark.parametrize(
    ("arrivals", "expected"),
    [
        ([(40, 1), (55, 0), (70, 3)], [[0, 2], [1], [3]]),
        ([(55, 1)], [[0], [1]]),
        ([(8, 0)], [[0], [1]]),
        ([(3600, 0)], [[0], [1]]),
    ],
    ids=["both agree", "it looks different", "too soon", "too late"],
)
def test_cameras_that_do_not_overlap_join_when_appearance_and_travel_time_agree(arrivals, expected):
    true, seen = two_cameras(arrivals)

    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == expected


@pytest.mark.parametrize("later_s", [52, 62])
def test_of_two_twins_that_both_arrive_in_time_neither_is_chosen(later_s):
    true, seen = two_cameras([(50, 0), (later_s, 0)])

    assert vehicles_in(true, join(seen, matcher_that_sees(true))[0]) == [[0], [1], [2]]


def test_each_link_keeps_its_probability_and_its_reason():
    true, seen = two_cameras([(55, 0)])

    groups, links = join(seen, matcher_that_sees(true))

    is_journey = np.ptp(seen.camera[links.rows], axis=1) > 0
    assert len(links) == len(seen) - len(groups)
    assert links.decided_by[is_journey].tolist() == ["matcher"]
    assert set(links.decided_by[~is_journey]) == {"motion"}
    assert ACCEPTED <= links.probability[is_journey] < np.median(links.probability) <= 1


def test_the_matcher_gets_only_doubtful_links_and_a_few_views_of_each():
    true, seen = sighted([passages(0, TEN_S, (0, 5)), driving(1, TEN_S, -40)])
    join(seen, SecondLook(lambda _: pytest.fail("nothing is in doubt"), 100))

    asked = []
    true, seen = sighted([passages(k, TEN_S[:4] + 9 * k, (5, 5)) for k in range(6)])
    join(seen, matcher_that_sees(true, asked, n_looks=8))

    assert max(len(side) for question in asked for side in question) == N_VIEWS
    assert 0 < len({row for question in asked for side in question for row in side}) <= 8


@pytest.mark.parametrize(("n_shared", "expected"), [(1, [(1, 1.0)]), (10, [])])
def test_one_second_box_on_a_vehicle_is_a_stray_but_many_are_a_neighbour(n_shared, expected):
    later_s = np.concatenate([TEN_S[2 : 2 + n_shared], TEN_S + 10])
    true, seen = sighted([passages(0, TEN_S, (0, 0)), passages(1, later_s, (0, 0), look=0)])
    halves = Groups(true.vehicle)
    lost = strays(seen, halves, np.array([[0, 1]]), Conflicts(halves, seen.photo, Told().different))

    assert list(zip(true.vehicle[lost], true.time_s[lost], strict=True)) == expected


def test_links_through_a_sighting_that_leaves_are_joined_around_it():
    links = Links(np.array([[0, 1], [1, 2], [3, 1]]), np.array([0.8, 0.9, 0.5]), np.array([*"abc"]))

    left = links.without(np.array([1]))

    assert left.rows.tolist() == [[0, 2], [3, 2]]
    assert left.probability == pytest.approx([0.72, 0.45])


def test_a_persons_word_overrules_the_evidence():
    _, seen = sighted([passages(0, [0, 1], (0, 0)), passages(1, [DAY_S], (30, 0))])

    groups, links = join(seen, told=Told(np.array([[1, 2]]), different=np.array([[0, 1]])))

    assert groups.of_row[0] != groups.of_row[1] == groups.of_row[2]
    assert links.decided_by.tolist() == ["correction"]


def test_the_pairs_that_are_weighed_grow_only_as_the_sightings_do(monkeypatch):
    weigh, counts = linking.weigh, []

    def counted(seen, groups, pairs):
        counts[-1] += len(pairs) / len(seen)
        return weigh(seen, groups, pairs)

    monkeypatch.setattr(linking, "weigh", counted)
    for n_sightings in (800, 3200):
        true, seen = sighted(busy_street(n_sightings))
        counts.append(0)
        assert len(join(seen)[0]) == pytest.approx(len(set(true.vehicle)), rel=0.03)

    assert counts[1] < 1.25 * counts[0] < 60
