"""The written files are read here as any other program would read them."""

import tomllib

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from PIL import ExifTags, Image

from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.stations import STATIONS
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.crs import US_FOOT_M, MapCRS
from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.shapes.catalogue import all_shapes

FEET = MapCRS(2263)
PHOTO = "pole-south_0076.jpg"
BOX = ["x1", "y1", "x2", "y2"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("demo"), STATIONS[:1], [76]).parent


@pytest.fixture(scope="module")
def labels(folder):
    table = pd.read_csv(folder / "labels.csv", index_col="track")
    return table.assign(point=shapely.points(FEET.from_lonlat(table[["lon", "lat"]])))


def layer(folder, kind):
    return geopandas.read_file(folder / "map" / f"{kind}.gpkg")


def ground_m(folder, lonlat):
    with rasterio.open(folder / "map" / "elevation.tif") as raster:
        return np.concatenate(list(raster.sample(FEET.from_lonlat(lonlat)))) * US_FOOT_M


def test_the_scene_file_says_it_is_synthetic_and_names_files_that_exist(folder):
    scene = tomllib.loads((folder / "scene.toml").read_text())

    assert "synthetic" in scene.pop("title")
    assert scene.pop("timezone") == "America/New_York"
    assert " ".join(scene) == "photos roadbed sidewalk median buildings centerline elevation labels"
    assert all((folder / path).exists() for table in scene.values() for path in table.values())


def test_a_photo_carries_its_time_and_says_it_is_synthetic(folder):
    with Image.open(folder / "photos" / PHOTO) as image:
        assert image.size == (1280, 720)
        exif = image.getexif()

    assert exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] == "2025:06:17 15:31:16"
    assert "Synthetic" in exif[ExifTags.Base.ImageDescription]


@pytest.mark.parametrize("kind", ["roadbed", "sidewalk", "median", "buildings", "centerline"])
def test_a_layer_is_valid_and_in_state_plane_feet(folder, kind):
    frame = layer(folder, kind)

    assert frame.crs.to_epsg() == 2263
    assert frame.is_valid.all()
    # The map is a square of 260 m, or 853 ft, a side, turned by 29°.
    assert 740 < np.ptp(frame.total_bounds[1::2]) < 853 * 2**0.5


def test_the_one_intersection_holds_the_point_where_the_centrelines_meet(folder):
    roadbed = layer(folder, "roadbed")
    meeting = shapely.intersection_all(layer(folder, "centerline").geometry)

    assert sorted(roadbed.SUB_FEATURE_CODE) == [350000] * 4 + [350010]
    assert roadbed[roadbed.contains(meeting)].SUB_FEATURE_CODE.tolist() == [350010]


def test_roadbed_runs_under_the_painted_median_and_not_the_raised_one(folder):
    medians = layer(folder, "median").set_index("SUB_FEATURE_CODE")

    paved = medians.intersection(layer(folder, "roadbed").union_all()).area / medians.area

    assert paved.to_dict() == pytest.approx({360010: 1, 360020: 0}, abs=1e-6)


def test_street_width_is_the_roadbeds_width_in_feet(folder):
    curbs = layer(folder, "sidewalk").union_all()
    lines = layer(folder, "centerline")

    widths_ft = 2 * lines.centroid.distance(curbs)

    assert lines.STREETWIDTH.tolist() == widths_ft.round().tolist() == [72, 72, 42, 42]


def test_buildings_stand_on_the_elevation_raster_and_are_measured_in_feet(folder):
    buildings = layer(folder, "buildings")
    centres = FEET.to_lonlat(buildings.centroid.get_coordinates())

    ground_ft = ground_m(folder, centres) / US_FOOT_M

    assert buildings.GROUND_ELEVATION.to_numpy() == pytest.approx(ground_ft, abs=1)
    assert buildings.HEIGHT_ROOF.min() == pytest.approx(39.5, abs=0.1)  # shops and two storeys


def test_labels_stand_on_the_elevation_raster(folder, labels):
    ground = ground_m(folder, labels[["lon", "lat"]])

    assert labels.elevation_m.to_numpy() == pytest.approx(ground, abs=0.02)


def test_only_the_sidewalk_car_is_off_the_roadbed(folder, labels):
    on_road = shapely.contains(layer(folder, "roadbed").union_all(), labels.point)

    assert labels.index[~on_road].tolist() == ["on-sidewalk"]


def test_only_the_wrong_way_car_opposes_the_one_way_centrelines(folder, labels):
    lines = layer(folder, "centerline").query("TRAFDIR != 'TW'")
    for line, direction in zip(lines.geometry, lines.TRAFDIR, strict=True):
        start, end = np.array(line.coords)[:: 1 if direction == "FT" else -1]
        lawful_deg = FEET.heading_deg(start, np.arctan2(*(end - start)[::-1]))
        assert lawful_deg == pytest.approx(119, abs=0.01)

    on_street = labels[shapely.dwithin(lines.union_all(), labels.point, 21)]
    deviation_deg = angle_between_deg(on_street.heading_deg, 119).round()

    assert (deviation_deg == 0).sum() >= 3
    assert on_street.index[deviation_deg > 0].tolist() == ["wrong-way"]


def test_labels_reproject_into_their_boxes_on_another_grid(folder, labels):
    utm = MapCRS(32618)  # its north is 0.66° from true north here
    row = pd.read_csv(folder / "cameras.csv").set_index("photo").loc[PHOTO]
    xy = utm.from_lonlat([row.lon, row.lat])
    z = ground_m(folder, [[row.lon, row.lat]])[0] + row.height_above_ground_m
    grid_heading_deg = 90 - np.degrees(utm.yaw(xy, row.heading_deg))
    rotation = rotation_from_angles(grid_heading_deg, row.pitch_deg, row.roll_deg)
    camera = Camera(Lens.centred(1280, 720, row.focal_px), np.array([*xy, z]), rotation)
    shape_of_size = {tuple(shape.size_m): shape for shape in all_shapes()}
    whole = labels[labels.truncated == 0]

    assert len(whole) >= 10
    for _, label in whole.iterrows():
        at = utm.from_lonlat([label.lon, label.lat])
        shape = shape_of_size[label.length_m, label.width_m, label.height_m]
        pixels = camera.project(
            shape.posed([*at, label.elevation_m], utm.yaw(at, label.heading_deg))
        )
        # The vehicles lean with the street, which the labels do not record.
        assert [*pixels.min(axis=0), *pixels.max(axis=0)] == pytest.approx(list(label[BOX]), abs=2)
        assert label.range_m == pytest.approx(np.linalg.norm(at - xy), abs=0.06)


def test_a_label_is_truncated_when_its_box_meets_the_frame(labels):
    at_frame = (labels[BOX] == [0, 0, 1280, 720]).any(axis=1)

    assert at_frame.any()
    assert labels.truncated.tolist() == at_frame.tolist()


@pytest.mark.parametrize(
    ("track", "kind", "paint"),
    [
        ("wrong-way", "car", "red"),
        ("on-sidewalk", "car", "blue"),
        ("double-parked", "van", "white"),
    ],
)
def test_each_offender_is_in_plain_view_inside_its_box(folder, labels, track, kind, paint):
    label = labels.loc[track]
    with Image.open(folder / "photos" / PHOTO) as image:
        red, green, blue = np.asarray(image.crop(tuple(label[BOX])), dtype=int).T
    painted = {"red": red > green + 60, "blue": blue > red + 60, "white": blue > 170}[paint]

    assert (label["class"], label.occlusion, label.truncated) == (kind, 0, 0)
    assert painted.mean() > 0.25
