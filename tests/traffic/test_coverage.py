"""What cameras see. They stand at the origin and look north, with 90 degrees of view."""

import numpy as np
import pytest
import shapely
from pytest import approx  # noqa: PT013

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.place.view_cone import view_cone
from tests.street import ORIGIN, load, load_photos, one, write_osm, write_photo, write_vector
from tests.street import lonlat as in_degrees
from tests.traffic.town import ask, at


def camera(pitch_deg):
    return Camera(Lens.centred(800, 600, 400), np.zeros(3), rotation_from_angles(0, pitch_deg, 0))


def look(conn, folder, seconds, height_m=3):
    """Photos that show no vehicle."""
    for second in seconds:
        time = f"{at(second):%Y:%m:%d %H:%M:%S}"
        write_photo(folder / "photos" / f"{second}.jpg", (800, 600), second, DateTimeOriginal=time)
    lon, lat = in_degrees(0, 0)
    (folder / "camera.csv").write_text(
        "photo,lon,lat,height_above_ground_m,heading_deg,pitch_deg,roll_deg,focal_px\n"
        f"*,{lon},{lat},{height_m},0,0,0,400\n"
    )
    load(conn, "photos", folder / "photos", cameras=folder / "camera.csv")
    conn.execute("UPDATE photo SET place_fingerprint = 'placed'")
    match_sightings(conn)


def sees(conn, *places):
    (ground,) = set(ask(conn, "coverage", "geometry"))
    return [ground.contains(shapely.Point(ORIGIN + place)) for place in places]


def test_straight_down_the_cone_is_a_rectangle():
    assert view_cone(camera(-90), 10, None).equals_exact(
        shapely.box(-10, -7.5, 10, 7.5), 0.1, normalize=True
    )


def test_a_mask_takes_its_ground_out():
    cone = view_cone(camera(-90), 10, shapely.box(0, 0, 400, 600))

    assert cone.bounds == approx((0, -7.5, 10, 7.5), abs=0.01)


def test_coverage_runs_from_the_foot_of_the_photo_to_where_a_car_is_too_small(conn, tmp_path):
    look(conn, tmp_path, [0, 1, 2, 600, 601])

    # The photo's foot is 3 m * 400 / 300 away, and a car is 18 px tall at 36 m.
    places = (0, 3.8), (0, 4.2), (0, 35), (0, 37), (19, 20), (21, 20)
    assert sees(conn, *places) == [False, True, True, False, True, False]
    assert ask(conn, "coverage", "since until n_looks is_continuous") == [
        (at(0), at(2), 3, True),
        (at(600), at(601), 2, True),
    ]


@pytest.mark.parametrize(("height_m", "is_seen_behind"), [(30, False), (1, True)])
def test_a_building_hides_the_ground_behind_it(conn, tmp_path, height_m, is_seen_behind):
    look(conn, tmp_path, [0])
    hut = write_vector(
        tmp_path / "a.gpkg", [shapely.box(0, 10, 5, 12)], height_roof=[height_m / 0.3048]
    )
    load(conn, "buildings", hut)

    # From 3 m up, a roof of 1 m hides the ground out to 12 m * 3 / 2.
    assert sees(conn, (2, 9), (2, 11), (2, 17), (2, 19), (-1, 30), (16, 30)) == [
        *(True, False, False, is_seen_behind, True, True)
    ]


def test_the_buildings_of_openstreetmap_hide_ground_but_its_open_roofs_do_not(conn, tmp_path):
    look(conn, tmp_path, [0])
    house, canopy = (list(shapely.box(x, 10, x + 5, 12).exterior.coords) for x in (0, -6))
    ways = [
        ([(-50, 20), (50, 20)], {"highway": "residential"}),
        (house, {"building": "house", "building:levels": "2"}),
        (canopy, {"building": "roof"}),
    ]
    load(conn, "osm", write_osm(tmp_path / "map.osm", *ways))

    assert sees(conn, (2, 20), (-4, 20)) == [False, True]
    assert one(conn, "SELECT height_m FROM building") == 6


def test_photos_with_no_time_are_looks_in_no_window(conn, tmp_path):
    load_photos(conn, tmp_path, ["a.jpg", "b.jpg"])
    conn.execute("UPDATE photo SET place_fingerprint = 'placed'")
    match_sightings(conn)

    assert ask(conn, "coverage", "interval_start since n_looks") == [(None, None, 2)]
    assert set(ask(conn, "density", "n_looks")) == {2}
    assert ask(conn, "density", "n_looks", since=at(0)) == ask(conn, "by-hour", "hour") == []
    assert ask(conn, "coverage", "n_looks", every="1h") == []


def test_snapshots_are_looks_for_density_but_count_no_traffic(conn, tmp_path):
    street = write_vector(tmp_path / "a.gpkg", ["LINESTRING(-50 20, 50 20)"])
    load(conn, "centerline", street)
    look(conn, tmp_path, [0, 600, 1200])

    density = ask(conn, "density", "per_100_m n_looks seen_share", "unit == 'street'")
    assert density == [(0, 3, approx(0.4, abs=0.01))]
    assert ask(conn, "density", "n_looks", "unit == 'street'", since=at(500), until=at(700)) == [1]
    assert ask(conn, "counts", "n_vehicles") == []
