"""What `status` finds between files that each load well."""

import numpy as np
import pytest
import shapely

from nyc3dgeo.pipeline.status import status
from tests.maps.writers import FOOT_M, MIDTOWN
from tests.street import load, lonlat, write_photo, write_raster, write_vector

ROAD = shapely.box(-50, -10, 50, 10)


@pytest.fixture
def load_cameras(conn, tmp_path):
    """Each camera is its metres east of the origin, and its elevation."""

    def load_them(*cameras, pitch_deg=0):
        rows = ["photo,lon,lat,elevation_m,heading_deg,pitch_deg,roll_deg,focal_px"]
        for n, (east_m, elevation_m) in enumerate(cameras):
            write_photo(tmp_path / f"photos/{n}.jpg", seed=n)
            lon, lat = lonlat(east_m, 0)
            rows.append(f"{n}.jpg,{lon},{lat},{elevation_m},0,{pitch_deg},0,400")
        (tmp_path / "cameras.csv").write_text("\n".join(rows))
        load(conn, "photos", tmp_path / "photos", cameras=tmp_path / "cameras.csv")

    return load_them


@pytest.fixture
def load_ground(conn, tmp_path):
    def load_it(height, name="dem.tif", at=(0, 0), **options):
        path = write_raster(tmp_path / name, np.full((10, 10), height), at[0] - 50, at[1] + 50, 10)
        load(conn, "elevation", path, **options)

    return load_it


def problems(conn):
    rows = status(conn)
    start = [row["item"] for row in rows].index("problems")
    assert rows[start]["value"] == len(rows[start + 1 :])
    return {row["item"]: row["note"] for row in rows[start + 1 :]}


def test_an_empty_database_and_a_sound_one_have_none(conn, tmp_path, load_cameras, load_ground):
    assert problems(conn) == {}

    load_cameras((0, 101.7), (9, 107))
    load_ground(100)
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))

    assert problems(conn) == {}


def test_one_camera_off_the_map_is_named(conn, tmp_path, load_cameras):
    load_cameras((0, 2), (70, 2), (1250, 2))
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))

    assert "1 photo taken outside the roadbed, 2.jpg by 1.2 km" in problems(conn)["cameras_off_map"]


def test_single_cameras_under_and_far_above_the_ground_are_named(conn, load_cameras, load_ground):
    load_cameras((0, 102), (5, 102), (10, 102), (15, 96), (20, 160))
    load_ground(100)

    found = problems(conn)

    assert list(found) == ["cameras_underground", "cameras_aloft"]
    assert "under the ground, 3.jpg by 4.0 m" in found["cameras_underground"]
    assert "above the ground, 4.jpg by 60.0 m" in found["cameras_aloft"]


def test_a_drone_may_be_high(conn, load_cameras, load_ground):
    load_cameras((0, 200), (9, 200), pitch_deg=-90)
    load_ground(100)

    assert problems(conn) == {}


def test_another_datum_is_not_taken_for_feet(conn, load_cameras, load_ground):
    load_cameras((0, -20), (9, -20))
    load_ground(10.3)

    found = problems(conn)

    assert list(found) == ["cameras_underground"]
    assert "by 30.3 m. They are stood at street level" in found["cameras_underground"]


def test_layers_that_do_not_overlap_are_named(conn, tmp_path, load_ground):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))
    load_ground(100, at=(3200, 0))
    assert "road.gpkg do not overlap: they are 3." in problems(conn)["layers_apart"]

    load_ground(100, "next tile.tif")
    assert problems(conn) == {}


def test_the_cameras_show_a_raster_in_feet(conn, load_cameras, load_ground):
    load_cameras((0, 12), (9, 12.5))
    load_ground(10 / FOOT_M)
    assert "dem.tif look like feet" in problems(conn)["height_unit"]

    load_ground(10 / FOOT_M, unit="ft")
    assert problems(conn) == {}


def test_the_buildings_show_metres_that_were_read_as_feet(conn, tmp_path, load_ground):
    path = write_vector(tmp_path / "b.gpkg", [shapely.box(0, 0, 9, 9)], ground_elevation=[66])
    load(conn, "buildings", path)
    load_ground(20, unit="ft")

    assert "load it again with --unit m " in problems(conn)["height_unit"]


def test_of_two_rasters_the_one_in_feet_is_named(conn, load_ground):
    load_ground(20 / FOOT_M, "feet.tif")
    load_ground(20, "metres.tif", at=(30, 0))

    assert "feet.tif look like feet" in problems(conn)["height_unit"]
    assert status(conn)[-2] == {"item": "problems", "value": 1, "note": ""}


def test_new_york_has_no_ground_so_high(conn, load_ground):
    load_ground(180, at=MIDTOWN)

    assert "180 m, higher than any ground in New York City" in problems(conn)["height_unit"]
