"""Files as people downloaded them."""

import shutil

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.maps.options import OsmSource
from nyc3dgeo.load.maps.osm import read_osm
from tests.maps.writers import FOOT_M
from tests.street import load, one

HEIGHTS = "SELECT v FROM elevation_tile, unnest(ST_DumpValues(rast, 1)) v WHERE v IS NOT NULL"


def heights_at(conn, xy):
    query = "SELECT ground_heights(%s, %s)"
    return np.array(one(conn, query, *np.transpose(xy).tolist()), dtype=float)


def test_the_portals_layers_load_whole(blank, shared_data):
    expected = {
        "empire-state/roadbed.geojson": ("roadbed", 8),
        "empire-state/sidewalk.geojson": ("sidewalk", 2),
        "noho/roadbed.json": ("roadbed", 23),
        "noho/sidewalk.json": ("sidewalk", 13),
        "noho/building-footprints.json": ("buildings", 52),
    }
    for name, (kind, count) in expected.items():
        assert load(blank, kind, shared_data / "maps" / name).count == count

    noho = "(SELECT id FROM source WHERE path LIKE '%noho/roadbed.json')"
    crossings = f"SELECT count(*) FROM roadbed WHERE is_intersection AND source_id = {noho}"
    assert one(blank, crossings) == 6
    assert one(blank, "SELECT max(height_m) FROM building") == pytest.approx(221 * FOOT_M)


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("roadbed", "empire-state/pavement-edge.geojson", "pavement edges.*leave them out"),
        ("roadbed", "noho/building-footprints.json", "Use `load buildings`"),
        ("roadbed", "osm/perth_peanut_roundabout.osm", "Use `load osm`"),
        ("elevation", "morningside/01_Raster_Elevation.tif", "lon -71.49.*--crs EPSG:2263"),
        ("elevation", "morningside/01_Raster_Elevation.tfw", r"Give .*Elevation\.tif\.$"),
        ("centerline", "morningside/03_Line_StreetCL.dbf", r"Give .*StreetCL\.shp"),
    ],
)
def test_a_refusal_names_the_cause_and_the_remedy(blank, shared_data, kind, name, cause):
    with pytest.raises(InputError, match=cause):
        load(blank, kind, shared_data / "maps" / name)


def test_footprints_without_their_prj_load_once_given_a_crs(blank, shared_data, tmp_path):
    for suffix in ("shp", "shx", "dbf"):
        original = shared_data / f"maps/morningside/04_Polygon_BldgFootprints.{suffix}"
        shutil.copy(original, tmp_path / f"a.{suffix}")
    with pytest.raises(InputError, match="--crs"):
        load(blank, "buildings", tmp_path / "a.shp")

    # Four of them share a BIN.
    assert load(blank, "buildings", tmp_path / "a.shp", crs="EPSG:2263").count == 570
    first_m2 = one(blank, "SELECT ST_Area(geom) FROM building ORDER BY id LIMIT 1")
    assert first_m2 == pytest.approx(135.5, abs=0.05)


def test_the_ground_runs_through_the_spot_heights_and_under_the_roofs(blank, shared_data, capsys):
    path = shared_data / "maps/morningside/02_Point_Elevations.shp"
    points = geopandas.read_file(path).to_crs(32118)
    is_ground = points.SUB_TYPE == "SPOT_ELEV"

    load(blank, "elevation", path)

    above_m = points.ELEVATION * FOOT_M - heights_at(
        blank, shapely.get_coordinates(points.geometry)
    )
    assert "325 of 865" in capsys.readouterr().err
    assert above_m[is_ground].abs().median() < 0.05
    assert above_m[~is_ground].median() > 10


def test_nodata_and_nan_cells_are_no_heights(blank, shared_data):
    for name, mean_m in [
        ("scenes/karlsruhe-0005/ground.tif", 113.048),
        ("cameras/drone/odm_dem/dsm.tif", None),
    ]:
        with rasterio.open(shared_data / name) as raster, blank.transaction(force_rollback=True):
            load(blank, "elevation", shared_data / name)
            found_m = one(blank, f"SELECT avg(v) FROM ({HEIGHTS}) cells")
            assert found_m == pytest.approx(mean_m or np.nanmean(raster.read(1)), abs=0.05)


def test_lidar_gives_the_ground_under_the_labelled_cars(blank, shared_data):
    scene = shared_data / "scenes/karlsruhe-0005"
    labels = pd.read_csv(scene / "labels.csv").query("range_m < 30")
    places = geopandas.points_from_xy(labels.lon, labels.lat, crs=4326).to_crs(32632)

    load(blank, "elevation", scene / "lidar.laz")

    error_m = labels.elevation_m - heights_at(blank, shapely.get_coordinates(places))
    assert error_m.notna().mean() > 0.9
    assert error_m.abs().median() < 0.15


def test_reversible_ways_allow_both_and_perths_roundabout_runs_clockwise(shared_data):
    def way(name, way_id):
        (layer,) = read_osm(OsmSource(path=shared_data / name))
        return layer.where(layer.columns["source_key"] == way_id)

    roundabout = way("maps/osm/perth_peanut_roundabout.osm", "45913252")

    assert way("scenes/times-square/map.osm", "5669566").columns["two_way"].tolist() == [True]
    assert roundabout.columns["two_way"].tolist() == [False]
    assert not shapely.LinearRing(roundabout.geometries[0].coords).is_ccw


def test_lion_gives_each_real_segment_once_with_its_direction(blank, shared_data):
    load(blank, "centerline", shared_data / "maps/morningside/03_Line_StreetCL.shp")
    heading = """SELECT avg((r.heading_deg + 360)::numeric %% 360)::float FROM road_segment r
                 JOIN street s ON s.id = r.street_id WHERE source_key = %s"""

    assert one(blank, "SELECT count(*) FROM street") == 178
    assert one(blank, heading, "0133360") == pytest.approx(28.4, abs=0.3)
    assert one(blank, heading, "0133361") == pytest.approx(208.5, abs=0.3)


def test_a_pbf_loads_only_the_ways_that_carry_vehicles(blank, shared_data):
    loaded = load(blank, "osm", shared_data / "maps/osm/ny-access-restriction.osm.pbf")

    assert 190 <= loaded.count <= 465 - 255
