import pytest
import shapely

from nyc3dgeo.db.settings import configure
from tests.street import car_at, load, one, write_osm, write_vector

EASTWARD = [(-100, 0), (0, 0), (100, 0)]
NORTHWARD = [(0, -100), (0, 0), (0, 100)]
ONE_WAY = {"highway": "residential", "oneway": "yes"}


def lawful(conn, x, y):
    query = "SELECT traffic_deviation(%s::geometry, %s)"
    return [h for h in (0, 90, 180, 270) if one(conn, query, car_at(x, y), h) < 1]


@pytest.mark.parametrize(
    ("tags", "headings"),
    [
        ({}, [90, 270]),
        ({"oneway": "yes"}, [90]),
        ({"oneway": "true"}, [90]),
        ({"oneway": "1"}, [90]),
        ({"oneway": "-1"}, [270]),
        ({"oneway": "reversible"}, [90, 270]),
        ({"oneway": "alternating"}, [90, 270]),
        ({"oneway:bicycle": "yes"}, [90, 270]),
        ({"junction": "roundabout"}, [90]),
        ({"junction": "circular"}, [90]),
        ({"highway": "motorway"}, [90]),
        ({"highway": "motorway", "oneway": "no"}, [90, 270]),
        ({"highway": "motorway_link"}, [90, 270]),
    ],
)
def test_osm_tags_give_the_directions(conn, tmp_path, tags, headings):
    load(conn, "osm", write_osm(tmp_path / "map.osm", (EASTWARD, {"highway": "primary"} | tags)))

    assert lawful(conn, 50, 1) == headings


def test_centreline_and_lion_codes_agree(conn, tmp_path):
    codes = {"FT": [90], "w": [90], "TF": [270], "A": [270], "TW": [90, 270], "T": [90, 270]}
    lines = [f"LINESTRING(0 {30 * row}, 100 {30 * row})" for row in range(len(codes))]
    load(conn, "centerline", write_vector(tmp_path / "c.shp", lines, TrafDir=list(codes)))

    assert [lawful(conn, 50, 30 * row) for row in range(len(codes))] == list(codes.values())


def test_each_part_of_a_line_keeps_its_direction(conn, tmp_path):
    line = "MULTILINESTRING((10 0, 0 0), (10 0, 20 0), (20 0, 30 0))"
    load(conn, "centerline", write_vector(tmp_path / "c.gpkg", [line], trafdir=["FT"]))

    assert (lawful(conn, 2, 0), lawful(conn, 25, 0)) == ([270], [90])


def test_an_intersection_carries_all_of_its_directions(conn, tmp_path):
    load(conn, "osm", write_osm(tmp_path / "map.osm", (EASTWARD, ONE_WAY), (NORTHWARD, ONE_WAY)))

    assert lawful(conn, 1, 1) == [0, 90]
    assert (lawful(conn, 30, 1), lawful(conn, 1, 30)) == ([90], [0])


def test_the_citys_intersection_polygon_carries_them_to_its_corners(conn, tmp_path):
    load(conn, "osm", write_osm(tmp_path / "map.osm", (EASTWARD, ONE_WAY), (NORTHWARD, ONE_WAY)))
    square = [shapely.box(-15, -15, 15, 15)]
    load(conn, "roadbed", write_vector(tmp_path / "r.gpkg", square, SUB_FEATURE_CODE=[350010]))

    assert lawful(conn, 13, 9) == [0, 90]


def test_direction_belongs_to_the_place_and_not_to_the_whole_polygon(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "r.gpkg", [shapely.box(0, -10, 100, 100)]))
    load(conn, "osm", write_osm(tmp_path / "m.osm", ([(0, 0), (90, 0), (90, 100)], ONE_WAY)))

    assert (lawful(conn, 40, 7), lawful(conn, 83, 60)) == ([90], [0])


def test_a_car_takes_the_street_and_not_a_nearer_cycleway_tunnel_or_bridge(conn, tmp_path):
    def westward(y, **tags):
        return [(100, y), (-100, y)], ONE_WAY | tags

    ways = [
        westward(1, highway="cycleway"),
        westward(2, tunnel="yes"),
        westward(3, bridge="yes", layer="1"),
        ([(-100, 5), (100, 5)], ONE_WAY | {"tunnel": "no"}),
    ]
    load(conn, "osm", write_osm(tmp_path / "map.osm", *ways))

    assert lawful(conn, 0, 0) == [90]


@pytest.mark.parametrize(("zone", "heading"), [("America/New_York", 270), ("Australia/Perth", 90)])
def test_the_driving_side_says_which_heading_to_expect(conn, tmp_path, zone, heading):
    configure(conn, timezone=zone)
    load(conn, "osm", write_osm(tmp_path / "map.osm", (EASTWARD, {"highway": "primary"})))
    query = "SELECT heading_deg FROM expected_headings(ARRAY[%s::geometry]) WHERE keeps_side"

    assert one(conn, query, car_at(50, 2)) == pytest.approx(heading, abs=0.1)


def test_headings_are_from_true_north(conn, tmp_path):
    line = "LINESTRING(85628 272, 85628 372)"  # along grid north, in Manhattan
    load(conn, "centerline", write_vector(tmp_path / "c.gpkg", [line], trafdir=["FT"]))
    query = "SELECT traffic_deviation(%s::geometry, 0)"

    assert one(conn, query, car_at(85628, 322)) == pytest.approx(0.662, abs=0.001)
    assert one(conn, query, car_at(0, 0)) is None
