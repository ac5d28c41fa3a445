import numpy as np
import pytest
import shapely

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.pipeline.geography import Geography
from tests.street import ORIGIN, car_at, ewkt, load, one, write_osm, write_vector

COVERAGE = "SELECT road_coverage(%s::geometry)"
ROAD = shapely.box(0, -10, 100, 10)


def test_coverage_agrees_with_shapely_on_random_footprints(conn, tmp_path):
    random = np.random.default_rng(1)
    # Overlapping and curved, and across the 100 m cells in which the union is built.
    roads = shapely.buffer(shapely.linestrings(random.uniform(-130, 130, (25, 3, 2))), 5)
    islands = shapely.buffer(shapely.points(random.uniform(-100, 100, (40, 2))), 4)
    load(conn, "roadbed", write_vector(tmp_path / "roads.gpkg", roads))
    load(conn, "sidewalk", write_vector(tmp_path / "walks.gpkg", islands[:20]))
    load(conn, "median", write_vector(tmp_path / "medians.gpkg", islands[20:]))
    n = 600
    corners = footprint_corners(
        random.uniform(-90, 90, (n, 2)), random.uniform(0, 7, n), random.uniform(1.5, 9, (n, 2))
    )
    footprints = shapely.polygons(corners)
    surface = shapely.union_all(roads) - shapely.union_all(islands)
    expected = shapely.area(footprints & surface) / shapely.area(footprints)

    singly = [one(conn, COVERAGE, ewkt(footprint)) for footprint in footprints]
    batch = Geography(conn, map_crs(conn)).score(corners + ORIGIN, *np.ones((4, n)))

    assert ((expected > 0.05) & (expected < 0.95)).sum() > 100
    assert singly == pytest.approx(expected, abs=1e-6)
    assert batch.coverage == pytest.approx(expected, abs=1e-6)


def test_coverage_holds_where_a_footprints_sides_run_along_the_curbs(conn, tmp_path):
    random = np.random.default_rng(2)
    triangles = shapely.polygons(
        random.integers(0, 4, (60, 3, 2)) + random.integers(0, 12, (60, 1, 2))
    )
    cells = random.integers(0, 14, (50, 2))
    squares = shapely.box(*cells.T, *(cells + 1).T)
    surface = shapely.union_all([*triangles[shapely.area(triangles) > 0], *squares])
    load(conn, "roadbed", write_vector(tmp_path / "roads.gpkg", shapely.get_parts(surface)))
    low = random.integers(0, 12, (1000, 2))
    footprints = shapely.box(*low.T, *(low + random.integers(1, 5, low.shape)).T)

    found = [one(conn, COVERAGE, ewkt(footprint)) for footprint in footprints]

    expected = shapely.area(footprints & surface) / shapely.area(footprints)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("footprint", "expected"),
    [
        (shapely.Point(50, 10).buffer(3), 0.5),
        (shapely.Polygon([(40, 8), (44, 8), (40, 12)]), 0.75),
        (shapely.box(40, 0, 44, 2) | shapely.box(40, 12, 44, 14), 0.5),
        (shapely.box(40, 6, 44, 14) - shapely.box(41, 7, 43, 9), 12 / 28),
        (shapely.box(40, 8, 44, 10), 1),
        (shapely.box(40, 10, 44, 12), 0),
        (shapely.box(-10, -20, 110, 20), 2000 / 4800),
        (shapely.Point(50, 0), None),
        (shapely.Polygon(), None),
    ],
)
def test_a_footprint_of_any_shape_gets_its_share(conn, tmp_path, footprint, expected):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))

    assert one(conn, COVERAGE, ewkt(footprint)) == pytest.approx(expected, abs=1e-6)


def test_a_raised_median_is_not_road_and_a_painted_one_is(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))
    medians = [shapely.box(10, 0, 30, 3), shapely.box(60, 0, 80, 3)]
    load(
        conn, "median", write_vector(tmp_path / "m.gpkg", medians, sub_code=["360020", "360010.0"])
    )

    assert one(conn, COVERAGE, car_at(20, 0)) == pytest.approx(0.5)
    assert one(conn, COVERAGE, car_at(70, 0)) == 1


def test_off_the_road_differs_from_unmapped(conn, tmp_path):
    assert one(conn, COVERAGE, car_at(50, 0)) is None

    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))

    assert one(conn, COVERAGE, car_at(50, 13)) == 0
    assert one(conn, COVERAGE, car_at(50, 300)) is None


def test_without_roadbed_a_street_is_as_wide_as_its_lanes(conn, tmp_path):
    way = ([(0, 0), (100, 0)], {"highway": "primary", "lanes": "4"})  # 4 * 3.25 + 3 = 16 m
    load(conn, "osm", write_osm(tmp_path / "map.osm", way))

    assert one(conn, COVERAGE, car_at(50, 8)) == pytest.approx(0.5, abs=0.01)


def test_a_footprint_may_be_in_longitude_and_latitude(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))
    query = "SELECT road_coverage(ST_Transform(%s::geometry, 4326))"

    assert one(conn, query, car_at(50, 10)) == pytest.approx(0.5, abs=1e-6)


def test_the_functions_need_no_search_path(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [ROAD]))
    conn.execute("SET search_path = public")

    assert one(conn, "SELECT nyc3dgeo.road_coverage(%s::geometry)", car_at(50, 0)) == 1
