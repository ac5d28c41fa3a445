import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.load.maps.options import ElevationSource
from nyc3dgeo.load.maps.spot_heights import read_spot_heights
from nyc3dgeo.pipeline.given_boxes import GIVEN
from nyc3dgeo.pipeline.place import place_photos
from tests.maps import writers
from tests.maps.writers import FOOT_M, MIDTOWN, frame_of, write_cloud, write_dem
from tests.place.scenery import LENS, camera, described, seen
from tests.street import CRS, ORIGIN, load, lonlat, one, write_photo, write_raster

PLACES = np.array([(0.0, 0.0), (12.3, -7.7), (-20.1, 18.4)])
CORNERS = [(-40, -40), (40, -40), (40, 40), (-40, 40)]


def slope_m(x, y):
    return 30.48 + 0.02 * x + 0.05 * y


def ground(conn, places=PLACES):
    return [writers.ground(conn, *(MIDTOWN + place)) for place in places]


def on_the_slope(tolerance_m=0.005):
    return pytest.approx(slope_m(*PLACES.T), abs=tolerance_m)


def forget_elevation(conn):
    conn.execute("DELETE FROM source WHERE kind = 'elevation'")


def test_a_raster_in_any_crs_and_unit_gives_the_same_vehicles(conn, tmp_path):
    lon, lat = lonlat(*MIDTOWN)
    write_photo(tmp_path / "photos/a.jpg", (LENS.width_px, LENS.height_px))
    (tmp_path / "cameras.csv").write_text(
        "photo,lon,lat,elevation_m,heading_deg,pitch_deg,roll_deg,focal_px\n"
        f"a.jpg,{lon},{lat},{slope_m(0, 0) + 3},0.662,0,0,{LENS.focal_x_px}"
    )
    load(conn, "photos", tmp_path / "photos", cameras=tmp_path / "cameras.csv")
    cars = np.array([(-3, 12), (4, 18), (1, 27)])
    shown = [seen(camera(3), x, y, 70, z=slope_m(x, y) - slope_m(0, 0)) for x, y in cars]
    boxes, appearance = described(shown)
    columns = dict(zip(("x1", "y1", "x2", "y2"), boxes.T, strict=True))
    columns |= appearance
    columns |= {"photo_id": one(conn, "SELECT id FROM photo"), "score": 0.95}
    copy_columns(conn, "detection", columns)
    conn.execute("UPDATE photo SET detector = %s, detect_fingerprint = content_hash", [GIVEN])

    def vehicles(crs, cell, unit_m=1.0, band_unit=None, **options):
        path = write_dem(tmp_path / "dem.tif", slope_m, crs, cell, unit_m, band_unit)
        load(conn, "elevation", path, **options)
        assert ground(conn) == on_the_slope(), crs
        assert place_photos(conn) == 1
        query = "SELECT ST_X(geom), ST_Y(geom), elevation_m FROM sighting ORDER BY detection_id"
        return np.array(conn.execute(query).fetchall()) - (*ORIGIN + MIDTOWN, 0)

    in_metres = vehicles(CRS, 1)

    assert in_metres[:, :2] == pytest.approx(cars, abs=1)
    for found in (
        vehicles("EPSG:2263", 3, FOOT_M),
        vehicles("EPSG:2263", 3, unit="m"),
        vehicles("EPSG:32618+6360", 1, FOOT_M),
        vehicles("EPSG:32118", 1, FOOT_M, band_unit="ft"),
        vehicles("EPSG:3857", 2, FOOT_M, unit="ft"),
        vehicles("EPSG:4326", 1e-5),
    ):
        assert found == pytest.approx(in_metres, abs=0.01)


def test_a_nodata_mark_that_the_file_does_not_declare_is_a_hole(conn, tmp_path):
    def holed_m(x, y):
        return np.where(np.hypot(x - 30, y - 30) < 6, -9999, slope_m(x, y))

    load(conn, "elevation", write_dem(tmp_path / "dem.tif", holed_m, "EPSG:32118", 1))

    edge = [(x, 30) for x in np.arange(20, 30, 0.25)]
    known = [z for z in ground(conn, edge) if z is not None]
    assert 10 < len(known) < 20
    assert known == pytest.approx([slope_m(22, 30)] * len(known), abs=0.1)


def test_a_raster_too_large_for_the_database_loads_by_bbox(conn, tmp_path):
    size, path = 40_000, tmp_path / "city.tif"
    west, north = ORIGIN + MIDTOWN + (-60, 60)
    grid = Affine(1, 0, west, 0, -1, north)
    options = {"tiled": True, "sparse_ok": True, "BIGTIFF": "NO", "compress": "deflate"}
    with rasterio.open(path, "w", "GTiff", size, size, 1, CRS, grid, "int16", **options) as dem:
        dem.write(np.full((256, 256), 7), 1, window=((0, 256), (0, 256)))
    with pytest.raises(InputError, match=r"city.tif covers 40 by 40 km.*--bbox"):
        load(conn, "elevation", path)

    load(conn, "elevation", path, bbox=[*lonlat(*MIDTOWN - 30), *lonlat(*MIDTOWN + 30)])

    assert ground(conn, [(0, 0), (150, 0)]) == [7, None]


def test_neighbouring_rasters_leave_no_seam(conn, tmp_path):
    for name, west in (("west.tif", 0), ("east.tif", 20)):
        load(conn, "elevation", write_raster(tmp_path / name, np.full((9, 20), 7), west))

    assert [writers.ground(conn, x, -5) for x in (19.6, 19.99, 20, 20.01, 20.4)] == [7] * 5


def test_a_picture_is_not_elevation(conn, tmp_path):
    with pytest.raises(InputError, match="not one georeferenced band of heights"):
        load(conn, "elevation", write_photo(tmp_path / "aerial.tif"))


@pytest.mark.parametrize("form", [writers.zipped_shapefile, writers.wkt_csv, writers.socrata_api])
def test_spot_heights_are_feet_and_leave_out_roofs_bridges_and_water(conn, tmp_path, form):
    frame = frame_of(
        shapely.points([*CORNERS, *PLACES]),
        FEATURE_CODE=[3000] * 4 + [3020, 3000, 3010],
        SUB_FEATURE_CODE=[300000] * 4 + [302000, 300020, 301000],
        ELEVATION=[slope_m(*corner) / FOOT_M for corner in CORNERS] + [1250, 140, 1],
    )

    load(conn, "elevation", form(tmp_path, frame))

    assert ground(conn) == on_the_slope()


@pytest.mark.parametrize(
    "text",
    [
        "lon,lat,elevation_m\n-73.9857,40.7484,3.048\n",
        "\ufeffSurvey of May\r\n\r\nLatitude;Longitude;Elevation (m)\r\n40,7484;-73,9857;3,048\r\n",
        "x\ty\tz_ft\n-73.9857\t40.7484\t10\n",
        "the_geom,elevation_m\nPOINT (-73.9857 40.7484),3.048\n",
    ],
)
def test_spot_heights_may_come_from_a_spreadsheet(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)

    points, _ = read_spot_heights(ElevationSource(path=tmp_path / "a.csv"), lambda *_: MapCRS(CRS))

    assert points[0] == pytest.approx([585_628.41, 4_511_322.45, 3.048], abs=0.005)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lon,lat,elevation\n-73.9857,40.7484,100\n", "metres or.*feet.*--unit"),
        ("lon,lat,level\n-73.9857,40.7484,100\n", "no column of heights"),
        ("lon,lat,elevation_m\n40.7484,-73.9857,30\n", "swapped"),
        ("lon,lat,elevation_m\n-73.9857,40.7484,30\n-73.985,40.748,30\n", "needs three points"),
    ],
)
def test_spot_heights_that_cannot_be_read_are_refused(conn, tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)

    with pytest.raises(InputError, match=cause):
        load(conn, "elevation", tmp_path / "a.csv")


def street_cloud():
    """Returns from the slope, and from a car and a roof that hide two of PLACES."""
    x, y = np.random.default_rng(0).uniform(-40, 40, (2, 20_000))
    on_car = (abs(x) < 2.2) & (abs(y) < 1)
    on_roof = (abs(x - 12) < 6) & (abs(y + 8) < 6)
    return np.c_[x, y, slope_m(x, y) + 1.4 * on_car + 12 * on_roof], on_car | on_roof


def test_lidar_in_any_unit_gives_the_ground_returns(conn, tmp_path):
    points, is_object = street_cloud()
    for name, written, options in [
        ("metres.laz", {}, {}),
        ("feet.las", {"crs": "EPSG:2263", "unit_m": FOOT_M, "version": "1.2"}, {}),
        ("heights in feet.laz", {"crs": "EPSG:32618+6360", "unit_m": FOOT_M}, {}),
        ("bare.laz", {"declared": False, "unit_m": FOOT_M}, {"crs": CRS, "unit": "ft"}),
    ]:
        forget_elevation(conn)
        path = write_cloud(tmp_path / name, points, np.where(is_object, 6, 2), **written)

        load(conn, "elevation", path, **options)

        assert ground(conn) == on_the_slope(), name


def test_unclassified_lidar_loses_its_cars_and_roofs_and_may_be_cut_to_a_bbox(conn, tmp_path):
    path = write_cloud(tmp_path / "a.laz", street_cloud()[0], classes=1)
    load(conn, "elevation", path)
    assert ground(conn) == on_the_slope(0.02)

    load(conn, "elevation", path, bbox=[*lonlat(*MIDTOWN - 30), *lonlat(*MIDTOWN + 5)])
    assert ground(conn) == [pytest.approx(slope_m(0, 0), abs=0.02), None, None]


def test_lidar_without_a_crs_or_cut_short_is_refused(conn, tmp_path):
    path = write_cloud(tmp_path / "a.las", street_cloud()[0], classes=2, declared=False)
    with pytest.raises(InputError, match=r"a.las declares no coordinate system.*--crs"):
        load(conn, "elevation", path)

    path.write_bytes(path.read_bytes()[:90_000])
    with pytest.raises(InputError, match=r"a.las cannot be read.*Download it again"):
        load(conn, "elevation", path, crs=CRS)
