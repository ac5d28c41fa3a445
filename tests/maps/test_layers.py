import shutil

import geopandas
import pytest
import shapely

from nyc3dgeo.errors import InputError
from tests.street import CRS, ORIGIN, load, load_photos, one, write_vector

SQUARE = shapely.box(0, 0, 10, 10)
AREA = "SELECT sum(ST_Area(geom)) FROM roadbed"


@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", 2263), ("a.shp", 3857), ("a.geojson", 4326), ("a.fgb", 32118)]
)
def test_any_format_and_crs_lands_in_the_same_place(conn, tmp_path, name, crs):
    load(conn, "roadbed", write_vector(tmp_path / name, [SQUARE], crs=crs))

    corner = one(conn, "SELECT ARRAY[ST_XMin(geom), ST_YMax(geom)] FROM roadbed")
    assert corner == pytest.approx([500_000, 4_511_010], abs=0.001)


@pytest.mark.parametrize(
    ("wkt", "area"),
    [
        ("POLYGON((0 0, 10 10, 10 0, 0 10, 0 0))", 50),
        ("POLYGON((0 0, 10 0, 10 10, 15 15, 10 10, 0 10, 0 0))", 100),
        ("GEOMETRYCOLLECTION(POINT(0 0), MULTIPOLYGON(((0 0, 4 0, 0 4, 0 0))))", 8),
    ],
)
def test_broken_and_mixed_geometries_keep_their_area(conn, tmp_path, wkt, area):
    load(conn, "roadbed", write_vector(tmp_path / "a.gpkg", [wkt]))

    assert one(conn, AREA) == pytest.approx(area)


def test_loading_a_file_again_replaces_its_rows_and_no_others(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "a.geojson", [SQUARE]))
    load(conn, "roadbed", write_vector(tmp_path / "b.geojson", [shapely.box(20, 0, 21, 1)]))

    load(conn, "roadbed", write_vector(tmp_path / "a.geojson", [shapely.box(0, 0, 2, 2)]))

    assert one(conn, AREA) == pytest.approx(5)
    assert one(conn, "SELECT sum(ST_Area(geom)) FROM road_surface") == pytest.approx(5)


def test_a_moved_file_is_the_same_source(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "a.geojson", [SQUARE]))

    load(conn, "roadbed", shutil.move(tmp_path / "a.geojson", tmp_path / "b.geojson"))

    assert one(conn, "SELECT count(*) FROM roadbed") == 1


def test_a_failed_reload_keeps_the_old_rows(conn, tmp_path):
    path = write_vector(tmp_path / "a.geojson", [SQUARE])
    load(conn, "roadbed", path)
    path.write_text(path.read_text()[:-40])

    with pytest.raises(InputError, match=r"a.geojson cannot be read"):
        load(conn, "roadbed", path)

    assert one(conn, AREA) == pytest.approx(100)


def test_a_shapefile_without_its_prj_needs_a_crs(conn, tmp_path):
    path = write_vector(tmp_path / "a.shp", [SQUARE], crs=2263)
    path.with_suffix(".prj").unlink()

    with pytest.raises(InputError, match=r"a.shp declares no coordinate system.*--crs"):
        load(conn, "roadbed", path)
    assert one(conn, "SELECT count(*) FROM source") == 0

    load(conn, "roadbed", path, crs="EPSG:2263")
    assert one(conn, AREA) == pytest.approx(100)


def test_a_file_with_several_layers_needs_one_named(conn, tmp_path):
    write_vector(tmp_path / "city.gpkg", [shapely.box(0, 0, 1, 1)], layer="parks")
    path = write_vector(tmp_path / "city.gpkg", [SQUARE], layer="roads")

    with pytest.raises(InputError, match=r"--layer.*parks, roads"):
        load(conn, "roadbed", path)

    load(conn, "roadbed", path, layer="Roads")
    assert one(conn, AREA) == pytest.approx(100)


def test_lines_are_refused_as_roadbed(conn, tmp_path):
    with pytest.raises(InputError, match="holds no polygons"):
        load(conn, "roadbed", write_vector(tmp_path / "a.gpkg", ["LINESTRING(0 0, 1 1)"]))


def test_an_unknown_direction_code_is_refused(conn, tmp_path):
    path = write_vector(tmp_path / "a.gpkg", ["LINESTRING(0 0, 9 9)"], trafdir=["east"])

    with pytest.raises(InputError, match=r"unknown TRAFDIR 'EAST'.*Use FT"):
        load(conn, "centerline", path)


@pytest.mark.parametrize("map_first", [True, False])
def test_a_map_and_cameras_that_do_not_meet_are_refused(conn, tmp_path, map_first):
    path = write_vector(tmp_path / "far.gpkg", [shapely.box(3000, 0, 3010, 10)])
    steps = [lambda: load_photos(conn, tmp_path), lambda: load(conn, "roadbed", path)]
    first, second = steps[::-1] if map_first else steps
    first()

    with pytest.raises(InputError, match=r"far.gpkg does not overlap the cameras.*3.0 km"):
        second()

    assert one(conn, "SELECT count(*) FROM source") == 1


def test_building_heights_are_feet_and_zero_is_unknown(conn, tmp_path):
    path = tmp_path / "a.geojson"
    write_vector(path, [SQUARE] * 3, crs=4326, height_roof=["71.08", "0", "1,250"])

    load(conn, "buildings", path)

    heights = one(conn, "SELECT array_agg(height_m ORDER BY id) FROM building")
    assert heights == [pytest.approx(21.665, abs=1e-3), None, pytest.approx(381, abs=1e-2)]


@pytest.mark.parametrize(("east_m", "srid"), [(85_000, 32118), (0, 32618)])
def test_the_first_data_chooses_the_crs(blank, tmp_path, east_m, srid):
    load(
        blank, "roadbed", write_vector(tmp_path / "a.gpkg", [shapely.box(east_m, 0, east_m + 9, 9)])
    )

    assert one(blank, "SELECT ST_SRID(geom) FROM roadbed") == srid


def test_plain_multi_and_3d_polygons_share_a_layer(conn, tmp_path):
    rows = [
        "POLYGON((0 0, 4 0, 0 4, 0 0))",
        "MULTIPOLYGON(((9 0, 13 0, 9 4, 9 0)), ((20 0, 24 0, 20 4, 20 0)))",
        "POLYGON Z((30 0 5, 34 0 5, 30 4 6, 30 0 5))",
    ]
    shapes = [shapely.affinity.translate(shapely.from_wkt(wkt), *ORIGIN) for wkt in rows]
    (tmp_path / "a.csv").write_text("wkt,id\n" + "".join(f'"{each}",1\n' for each in shapes))

    load(conn, "roadbed", tmp_path / "a.csv", crs=CRS)

    assert one(conn, "SELECT array_agg(ST_Area(geom) ORDER BY id) FROM roadbed") == [8, 16, 8]


def test_an_arc_keeps_its_length(conn, tmp_path):
    arc = "MULTICURVE(CIRCULARSTRING(500000 4511000, 500010 4511010, 500020 4511000))"
    (tmp_path / "a.csv").write_text(f'wkt,trafdir\n"{arc}",TW\n')

    load(conn, "centerline", tmp_path / "a.csv", crs=CRS)

    assert one(conn, "SELECT ST_Length(geom) FROM street") == pytest.approx(31.41, abs=0.01)


def test_road_is_counted_once_where_only_some_polygons_overlap(conn, tmp_path):
    boxes = [shapely.box(x, 0, x + 150, 10) for x in (0, 150, 290, 290)]

    load(conn, "roadbed", write_vector(tmp_path / "a.gpkg", boxes))

    assert one(conn, "SELECT sum(ST_Area(geom)) FROM road_surface") == pytest.approx(4400)


@pytest.mark.parametrize("crs", [2263, 4326])
def test_geoparquet_loads(conn, tmp_path, crs):
    frame = geopandas.read_file(write_vector(tmp_path / "a.gpkg", [SQUARE], crs=crs))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_wkb().to_parquet(tmp_path / "plain.parquet")

    load(conn, "roadbed", tmp_path / "a.parquet")

    assert one(conn, AREA) == pytest.approx(100)
    with pytest.raises(InputError, match="not GeoParquet"):
        load(conn, "roadbed", tmp_path / "plain.parquet")
