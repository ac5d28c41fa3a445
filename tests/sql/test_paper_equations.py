"""NYC3DCars, equations 3 to 7, against values worked out on paper.

An eastbound street lies between y = -5 and y = 5, on ground at 10 m.
"""

import math

import numpy as np
import pytest
import shapely

from tests.street import car_at, load, one, write_raster, write_vector


@pytest.fixture
def street(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [shapely.box(0, -5, 100, 5)]))
    line = write_vector(tmp_path / "line.gpkg", ["LINESTRING(0 0, 100 0)"], trafdir=["FT"])
    load(conn, "centerline", line)
    load(conn, "elevation", write_raster(tmp_path / "dem.tif", np.full((40, 100), 10), north=20))
    return conn


def scores(conn, x=50, y=0, heading_deg=90.0, elevation_m=10.0, visual=1.0, assumed_m=None):
    cursor = conn.execute(
        """SELECT * FROM score_hypotheses(ARRAY[%s::geometry], ARRAY[%s::float8],
                                          ARRAY[%s::float8], ARRAY[%s::float8],
                                          ARRAY[%s::float8])""",
        [car_at(x, y), heading_deg, elevation_m, visual, assumed_m],
    )
    return dict(zip([column.name for column in cursor.description], cursor.fetchone(), strict=True))


def test_equation_3_is_a_gaussian_of_half_a_metre(street):
    expected = {10: 1, 10.5: 0.6065307, 9.5: 0.6065307, 11: 0.1353353, 8.5: 0.0111090, 500: 0}

    found = {height: scores(street, elevation_m=height)["elevation_score"] for height in expected}

    assert found == pytest.approx(expected, abs=1e-7)


def test_equation_4_is_the_share_of_the_footprint_on_the_road(street):
    expected = {(50, 0): 1, (50, 4.5): 0.75, (50, 5): 0.5, (101, 5): 0.125, (50, 8): 0}

    found = {place: scores(street, *place)["coverage_score"] for place in expected}

    assert found == pytest.approx(expected)


def test_equation_5_is_the_angle_to_the_lawful_direction(street):
    expected = {90: 0, 100: 10, 0: 90, 350: 100, 270: 180, -90: 180, 450: 0}
    query = "SELECT traffic_deviation(%s::geometry, %s)"

    found = {heading: one(street, query, car_at(50, 0), heading) for heading in expected}

    assert found == pytest.approx(expected, abs=0.01)


def test_equation_6_steps_at_half_a_bin_and_at_one_and_a_half(street):
    expected = {90: 1, 101.2: 1, 101.3: 0.5, 78.7: 0.5, 123.7: 0.5, 123.8: 0, 56.2: 0, 270: 0}

    found = {h: scores(street, heading_deg=h)["orientation_score"] for h in expected}

    assert found == expected


def test_equation_7_is_the_product(street):
    found = scores(street, y=4.5, heading_deg=110, elevation_m=10.5, visual=0.8)

    assert found["paper_score"] == pytest.approx(math.exp(-0.5) * 0.75 * 0.5 * 0.8)


def test_every_cue_is_neutral_off_the_map(street):
    found = scores(street, x=5000, heading_deg=270, elevation_m=99, visual=0.8)

    assert found["ground_m"] is None
    assert found["paper_score"] == 0.8


def test_the_assumed_ground_stands_in_only_where_the_raster_ends(street):
    outside = scores(street, x=5000, elevation_m=10, assumed_m=11)
    inside = scores(street, elevation_m=10, assumed_m=11)

    assert outside["elevation_score"] == pytest.approx(math.exp(-2))
    assert inside["elevation_score"] == 1
