import numpy as np
import pytest
import rasterio

from nyc3dgeo.errors import InputError
from tests.street import ewkt, load, load_photos, one, write_raster


def ground(conn, x, y):
    return one(conn, "SELECT ground_height(%s::geometry)", ewkt(f"POINT({x} {y})"))


def test_interpolation_runs_across_the_edges_of_tiles(conn, tmp_path):
    x, y = np.meshgrid(np.arange(100) + 0.5, -np.arange(70) - 0.5)
    load(conn, "elevation", write_raster(tmp_path / "dem.tif", 10 * x + y + 100))
    places = [(x, y) for x in (29.75, 30, 30.25, 60, 71.3) for y in (-29.9, -30, -45.2)]

    found = [ground(conn, *place) for place in places]

    assert found == pytest.approx([10 * x + y + 100 for x, y in places], abs=1e-3)


@pytest.mark.parametrize(("hole", "nodata"), [(-9999, -9999), (np.nan, -9999), (np.nan, None)])
def test_holes_and_the_outside_are_null(conn, tmp_path, hole, nodata):
    heights = np.full((10, 10), 7.0)
    heights[4:6, 4:6] = hole
    load(conn, "elevation", write_raster(tmp_path / "dem.tif", heights, nodata=nodata))

    assert [ground(conn, x, -5) for x in (3.9, 5, 9.9, 12, -1)] == [7, None, 7, None, None]


def test_the_finer_raster_wins_and_the_coarser_fills_in(conn, tmp_path):
    load(conn, "elevation", write_raster(tmp_path / "fine.tif", np.full((10, 10), 1)))
    load(conn, "elevation", write_raster(tmp_path / "coarse.tif", np.full((10, 10), 2), cell_m=10))

    assert (ground(conn, 5, -5), ground(conn, 15, -5)) == (1, 2)


def test_a_metre_grid_may_hold_feet(conn, tmp_path):
    path = write_raster(tmp_path / "dem.tif", np.full((4, 4), 100))
    load(conn, "elevation", path, unit="ft")
    assert ground(conn, 2, -2) == pytest.approx(30.48, abs=1e-3)

    with rasterio.open(path, "r+") as raster:
        raster.units, raster.scales = ["US survey foot"], [0.5]
    load(conn, "elevation", path)
    assert ground(conn, 2, -2) == pytest.approx(15.24, abs=1e-3)


def test_a_raster_in_feet_with_a_wrong_crs_needs_the_override(blank, shared_data):
    folder = shared_data / "maps/morningside"
    load(blank, "buildings", folder / "04_Polygon_BldgFootprints.shp")
    with pytest.raises(InputError, match=r"01_Raster_Elevation.tif does not overlap.*--crs"):
        load(blank, "elevation", folder / "01_Raster_Elevation.tif")

    load(blank, "elevation", folder / "01_Raster_Elevation.tif", crs="EPSG:2263")

    query = "SELECT ground_height(ST_Point(-73.96077, 40.80918, 4326))"
    assert one(blank, query) == pytest.approx(37.572, abs=0.1)


def test_a_camera_just_off_the_raster_gets_the_nearest_ground(conn, tmp_path):
    load_photos(conn, tmp_path, at=(-20, -5))
    load(conn, "elevation", write_raster(tmp_path / "dem.tif", np.full((10, 10), 7)))

    assert one(conn, "SELECT ground_near(geom) FROM photos") == 7
