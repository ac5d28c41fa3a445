"""NYC Open Data in each form in which it downloads."""

import json
import tracemalloc
from functools import partial

import numpy as np
import pytest
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.maps.centerline import read_centerline
from nyc3dgeo.load.maps.features import BATCH
from nyc3dgeo.load.maps.options import OsmSource, VectorSource
from nyc3dgeo.load.maps.osm import read_osm
from nyc3dgeo.load.maps.surfaces import read_buildings, read_median, read_roadbed
from tests.maps import writers
from tests.maps.writers import FOOT_M, MIDTOWN, frame_of
from tests.street import car_at, load, lonlat, one, write_osm, write_vector

FORMS = [
    *(writers.geojson, writers.zipped_shapefile, writers.zipped_geodatabase),
    *(writers.wkt_csv, writers.socrata_api, writers.socrata_rows),
]
TRIANGLE = "POLYGON((-73.9857 40.7484, -73.9847 40.7484, -73.9847 40.7494, -73.9857 40.7484))"


@pytest.fixture(params=FORMS)
def download(request, tmp_path):
    """Writes a frame under the name that its layer has in the city's geodatabase."""

    def write(layer, frame):
        form = request.param
        form = partial(form, layer=layer) if form is writers.zipped_geodatabase else form
        (tmp_path / layer).mkdir()
        return form(tmp_path / layer, frame)

    return write


def read(reader, path, **options):
    (layer,) = reader(VectorSource(path=path, **options))
    return layer


def bbox_of(west, south, east, north):
    corners = MIDTOWN + np.array([[west, south], [east, north]])
    return [*lonlat(*corners[0]), *lonlat(*corners[1])]


def test_each_form_gives_the_same_street(conn, download):
    roads = [shapely.box(0, -10, 100, 10), shapely.box(100, -10, 120, 10)]
    roadbed = frame_of(roads, FEATURE_CODE=3500, SUB_FEATURE_CODE=[350000, 350010])
    islands = [shapely.box(10, 0, 30, 3), shapely.box(60, 0, 80, 3)]
    medians = frame_of(islands, FEATURE_CODE=3600, SUB_FEATURE_CODE=[360010, 360020])
    line = frame_of(["LINESTRING(0 0, 100 0)"], TRAFDIR="TF", RW_TYPE=1, ST_WIDTH=[34])

    load(conn, "roadbed", download("ROADBED", roadbed))
    load(conn, "median", download("MEDIAN", medians))
    load(conn, "centerline", download("lion", line))

    painted, raised, curbside = (car_at(*MIDTOWN + xy) for xy in [(20, 1), (70, 0), (50, 10.5)])
    coverage = partial(one, conn, "SELECT road_coverage(%s::geometry)")
    assert list(map(coverage, (painted, raised, curbside))) == pytest.approx([1, 0.5, 0.25], 0.01)
    assert one(conn, "SELECT array_agg(is_intersection ORDER BY id) FROM roadbed") == [False, True]
    assert one(conn, "SELECT traffic_deviation(%s::geometry, 270)", painted) < 1
    assert one(conn, "SELECT width_m FROM street") == pytest.approx(34 * FOOT_M)


def test_each_form_gives_only_the_part_within_the_bbox(download):
    squares = [shapely.box(x, 0, x + 10, 10) for x in (0, 195, 1000)]
    path = download("MEDIAN", frame_of(squares, SUB_FEATURE_CODE=[360010, 360020, 360010]))

    assert read(read_median, path, bbox=bbox_of(-50, -50, 200, 50)).columns[
        "is_raised"
    ].tolist() == [False, True]
    with pytest.raises(InputError, match=r"nothing within --bbox.*lon -73.98.*lat 40.74"):
        read(read_median, path, bbox="40.74,-73.99,40.75,-73.98")


def test_outside_the_bbox_is_unmapped_and_not_off_the_road(conn, tmp_path):
    squares = [shapely.box(x, -10, x + 100, 10) for x in range(0, 1000, 100)]
    path = writers.geojson(tmp_path, frame_of(squares, FEATURE_CODE=[3500] * 10))

    load(conn, "roadbed", path, bbox=bbox_of(-50, -50, 290, 50))

    query = "SELECT road_coverage(%s::geometry)"
    cars = [car_at(*MIDTOWN + xy) for xy in [(280, 0), (150, 15), (310, 0)]]
    assert [one(conn, query, car) for car in cars] == [pytest.approx(1), 0, None]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_bytes(n_rows):
        path = tmp_path / f"{n_rows}.csv"
        path.write_text("the_geom,sub_code\n" + f'"{TRIANGLE}",350000\n' * n_rows)
        tracemalloc.start()
        assert sum(len(each.geometries) for each in read_roadbed(VectorSource(path=path))) == n_rows
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_bytes(5 * BATCH) < 1.3 * peak_bytes(2 * BATCH)


def test_a_csv_field_may_be_longer_than_the_csv_module_allows(tmp_path):
    circle = shapely.Point(-73.9857, 40.7484).buffer(0.001, quad_segs=1500)
    (tmp_path / "a.csv").write_text(f'id,the_geom\n1,"{circle.wkt}"\n')

    layer = read(read_roadbed, tmp_path / "a.csv")

    assert len(circle.wkt) > 131_072
    assert (layer.crs.to_epsg(), layer.geometries[0].area) == (4326, pytest.approx(circle.area))


def test_a_csv_in_feet_needs_its_crs(blank, tmp_path):
    square = shapely.box(988212.24, 211939.28, 1_000_000, 211949.28)
    (tmp_path / "a.csv").write_text(f'WKT,id\n"{square.wkt}",1\n')
    with pytest.raises(InputError, match=r"a.csv declares no coordinate system.*--crs"):
        load(blank, "roadbed", tmp_path / "a.csv")

    load(blank, "roadbed", tmp_path / "a.csv", crs="EPSG:2263")

    # The survey foot: the international one would give 304,800.00.
    assert one(blank, "SELECT ST_XMax(geom) FROM roadbed") == pytest.approx(304_800.61, abs=0.005)


def test_longitude_comes_first(conn, tmp_path):
    (tmp_path / "a.csv").write_text(f'the_geom,id\n"{TRIANGLE}",1\n')

    load(conn, "roadbed", tmp_path / "a.csv")

    corner = one(conn, "SELECT ARRAY[ST_XMin(geom), ST_YMin(geom)] FROM roadbed")
    assert corner == pytest.approx([585_628.41, 4_511_322.45], abs=0.01)


@pytest.mark.parametrize(
    ("stray", "cause"),
    [
        ("40.7484 -73.9857, 40.749 -73.9857, 40.749 -73.985, 40.7484 -73.9857", "swapped"),
        ("0 0, 0.001 0, 0 0.001, 0 0", "Part of .*a.csv lies at lon 0.00"),
    ],
)
def test_one_stray_row_among_good_ones_is_refused(blank, tmp_path, stray, cause):
    rows = [f'"{wkt}",1' for wkt in [TRIANGLE] * 5 + [f"POLYGON(({stray}))"]]
    (tmp_path / "a.csv").write_text("\n".join(["the_geom,id", *rows]))

    with pytest.raises(InputError, match=cause):
        load(blank, "roadbed", tmp_path / "a.csv")
    assert one(blank, "SELECT count(*) FROM roadbed") == 0


@pytest.mark.parametrize(("n_rows", "warns"), [(999, False), (1000, True)])
def test_exactly_one_page_of_the_api_gets_a_warning(tmp_path, capsys, n_rows, warns):
    (tmp_path / "a.json").write_text(json.dumps([{"the_geom": TRIANGLE}] * n_rows))

    assert len(read(read_roadbed, tmp_path / "a.json").geometries) == n_rows
    assert ("exactly 1,000 rows" in capsys.readouterr().err) == warns


def test_a_long_id_stays_whole_and_a_measure_must_be_a_number(tmp_path):
    line = "LINESTRING(0 0, 9 9)"
    path = write_vector(tmp_path / "a.gpkg", [line], physicalid=[12350000592.0], trafdir="TW")
    assert read(read_centerline, path).columns["source_key"].tolist() == ["12350000592"]

    path = write_vector(tmp_path / "b.gpkg", [line], streetwidth=["wide"], trafdir="TW")
    with pytest.raises(InputError, match="'wide' under streetwidth, which is not a number"):
        read(read_centerline, path)


def test_a_decimal_comma_in_one_cell_settles_the_whole_column(tmp_path):
    rows = [f'"{TRIANGLE}";{height}' for height in ("71,08", "71,080")]
    (tmp_path / "a.csv").write_text("\n".join(["the_geom;Height Roof", *rows]))

    heights_m = read(read_buildings, tmp_path / "a.csv").columns["height_m"]

    assert heights_m == pytest.approx([21.665, 21.665], abs=1e-3)


@pytest.mark.parametrize(
    "columns",
    [
        {"TRAFDIR": ["TW", "NV"]},
        {"TrafDir": ["T", "P"]},
        {"TrafDir": ["T", " "]},
        {"TRAFDIR": "TW", "RW_TYPE": [" 1", "14"]},
        {"TRAFDIR": "TW", "STATUS": [2, 5]},
        {"TrafDir": "T", "FeatureTyp": ["0", "1"]},
        {"TrafDir": "T", "RB_Layer": ["R", "G"]},
    ],
)
def test_a_line_that_carries_no_cars_is_left_out(tmp_path, columns):
    lines = ["LINESTRING(0 0, 9 0)", "LINESTRING(0 9, 9 9)"]
    path = write_vector(tmp_path / "a.gpkg", lines, Street=["kept", "left out"], **columns)

    assert read(read_centerline, path).columns["name"].tolist() == ["kept"]


@pytest.mark.parametrize(
    ("start", "end", "codes"),
    [
        ("FROM_LEVEL_CODE", "TO_LEVEL_CODE", ["9", "13", "17", "99"]),
        ("FRM_LVL_CO", "TO_LVL_CO", ["I", "M", "Q", "*"]),
        ("NodeLevelF", "NodeLevelT", ["I", "M", "Q", "*"]),
    ],
)
def test_levels_may_be_numbers_or_letters(tmp_path, start, end, codes):
    lines = [f"LINESTRING(0 {y}, 9 {y})" for y in range(4)]
    path = write_vector(tmp_path / "a.gpkg", lines, trafdir="TW", **{start: codes, end: codes})

    assert read(read_centerline, path).columns["level"].tolist() == [-1, 0, 1, 0]


@pytest.mark.parametrize("column", [{"feat_code": ["3800"]}, {"sub_code": [380000]}])
def test_another_layer_is_known_by_its_code(tmp_path, column):
    path = write_vector(tmp_path / "a.gpkg", [shapely.box(0, 0, 9, 9)], **column)

    with pytest.raises(InputError, match=r"holds sidewalks.*Use `load sidewalk`"):
        read(read_roadbed, path)


@pytest.mark.parametrize("form", [writers.zipped_shapefile, writers.geojson, writers.socrata_rows])
def test_a_download_cut_short_is_refused(tmp_path, form):
    path = tmp_path / form(tmp_path, frame_of([shapely.box(0, 0, 9, 9)] * 9, id=range(9)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    with pytest.raises(InputError, match=rf"{path.name}.*Download it again"):
        read(read_roadbed, path)


@pytest.mark.parametrize("name", ["MAP.OSM", "map"])
def test_an_osm_export_may_have_any_name_and_be_cut_to_a_bbox(tmp_path, name):
    ways = [([(x, 0), (x + 9, 0)], {"highway": "primary"}) for x in (0, 1000)]
    bbox = [*lonlat(900, -50), *lonlat(1100, 50)]

    (layer,) = read_osm(OsmSource(path=write_osm(tmp_path / name, *ways), bbox=bbox))

    assert layer.columns["source_key"].tolist() == ["2"]


def test_canopies_and_skybridges_are_no_buildings(tmp_path):
    columns = {"feature_code": [2100, 2110, 1001], "ground_elevation": [100, 1, 1]}
    path = write_vector(tmp_path / "a.gpkg", [shapely.box(0, 0, 9, 9)] * 3, **columns)

    assert read(read_buildings, path).columns["ground_elevation_m"] == pytest.approx([30.48], 1e-4)
