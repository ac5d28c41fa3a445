"""Label images against geometry on paper, and against OpenCV's lens models."""

import cv2
import numpy as np
import pytest
import shapely
from PIL import Image

from benchmarks.overlay import agreement, load_demo
from nyc3dgeo.geometry.camera import rotation_from_angles
from nyc3dgeo.load.zones import WIDTHS_M
from nyc3dgeo.overlay.choices import Layer
from nyc3dgeo.overlay.classes import CLASSES
from nyc3dgeo.overlay.plan import Plan
from tests.overlay.scene import near, read, span
from tests.street import load, write_osm, write_raster

ROAD = (-4, -100, 4, 100)  # half of it is behind the camera


def test_each_surface_lies_where_the_camera_projects_it(scene):
    scene.photo().layer("roadbed", ROAD).layer("sidewalk", (4, -100, 6, 100))
    scene.layer("median", (-1, 10, 0, 30), (1, 10, 2, 30), SUB_FEATURE_CODE=[360020, 360010])

    labels = scene.labels()

    assert labels.shape == (300, 400)
    row = labels[190]  # its centre is 19.75 m away, where a metre is 20.25 px
    assert np.flatnonzero(row == "roadbed")[[0, -1]].tolist() == [119, 280]
    assert span(row, "sidewalk") == near(281, 321.5)
    assert span(row, "raised median") == (180, 200)
    assert span(row, "painted median") == near(220, 240.5)
    assert span(labels[:, 201], "sky") == (0, 150)
    assert span(labels[:, 201], "ground") == (150, 158)
    assert span(labels[:, 201], "roadbed") == (158, 300)


def test_zones_lie_over_the_road_and_a_small_one_over_a_large_one(scene):
    lane = shapely.LineString([(-3, -20), (-3, 50)])
    kinds = ["bus stop", "bus lane", "bike lane", "count line"]
    shapes = (2, 15, 4, 25), (1, -9, 4, 50), lane, shapely.LineString([(-4, 19.75), (4, 19.75)])
    scene.photo().layer("roadbed", ROAD).layer("zones", *shapes, kind=kinds, name=kinds)

    row = scene.labels()[190]

    assert span(row, "bus lane") == near(220, 240.5)
    assert span(row, "bus stop") == near(240.5, 281)
    half_px = 20.25 * WIDTHS_M["bike lane"] / 2
    assert span(row, "bike lane") == near(139.25 - half_px, 139.25 + half_px)
    assert row[200] == "roadbed"  # a line has no pixels of its own
    assert set(WIDTHS_M) - set(CLASSES) == {"count line"}


def test_a_building_rises_to_its_height_and_hides_the_road(scene):
    scene.photo().layer("roadbed", ROAD)
    scene.layer("buildings", (-2, 20, 2, 30), (-20, 40, -12, 41), height_m=[6, None])

    labels = scene.labels()

    assert span(labels[:, 200], "building") == (70, 190)
    assert span(labels[170, 100:], "building") == (60, 140)
    assert span(labels[:, 40], "building") == (20, 170)  # 15 m for want of a height
    without = scene.labels(layers=set(Layer) - {"buildings"})
    assert span(without[:, 200], "roadbed") == (158, 300)


def test_a_wall_that_passes_the_camera_fills_its_side_of_the_photo(scene):
    labels = scene.photo().layer("buildings", (5, -50, 9, 50), height_m=[100]).labels()

    assert span(labels[100], "building") == (240, 400)
    assert span(labels[:, 300], "building") == (0, 190)


def test_a_camera_in_a_window_sees_out_of_its_building(scene):
    labels = scene.photo().layer("buildings", (-5, -9, 5, 0.3), height_m=[20]).labels()

    assert set(labels.ravel()) == {"sky", "ground"}


@pytest.mark.parametrize("has_hole", [False, True])
def test_the_road_climbs_with_the_raster_and_a_building_stands_on_it(scene, has_hole):
    north_m = np.arange(59.5, -20, -1)[:, None].repeat(80, axis=1)
    heights = np.where(has_hole & (abs(north_m - 20) < 5), -9999, 30 + 0.1 * north_m)
    load(scene.conn, "elevation", write_raster(scene.folder / "z.tif", heights, -40, 60))
    scene.photo().layer("roadbed", (-4, 10, 4, 20))
    scene.layer("buildings", (8, 40, 12, 44), height_m=[8])

    labels = scene.labels()

    assert span(labels[:, 200], "roadbed") == (150, 190)  # from z = 2 down to z = 1
    assert span(labels[:, 300], "building") == (50, 130)  # from z = 12 down to z = 4


def test_a_crest_hides_the_road_behind_it(scene):
    north_m = np.arange(99.5, -20, -1)[:, None].repeat(40, axis=1)
    heights = np.maximum(3 - 0.3 * abs(north_m - 20), 0)
    load(scene.conn, "elevation", write_raster(scene.folder / "z.tif", heights, -20, 100))

    labels = scene.photo().layer("roadbed", (-4, 25, 4, 90)).labels()

    assert "roadbed" not in labels


def test_without_roadbed_the_road_is_the_widened_centreline(scene):
    street = ([(0, -50), (0, 100)], {"highway": "residential", "width": "8"})
    load(scene.conn, "osm", write_osm(scene.folder / "map.osm", street))

    assert span(scene.photo().labels()[190], "roadbed") == near(119, 281)


def test_a_drone_looking_down_sees_roofs_and_courtyards(scene):
    block = shapely.box(5, -5, 15, 5) - shapely.box(6, -2, 14, 2)
    scene.photo(height_above_ground_m=100, pitch_deg=-90).layer("roadbed", ROAD)

    labels = scene.layer("buildings", block, height_m=[20]).labels()

    assert span(labels[150], "roadbed") == (184, 216)
    assert span(labels[:, 200], "roadbed") == (0, 300)
    # The wall's foot is at 4 px a metre, and the roof at 5.
    assert span(labels[135], "building") == (220, 275)
    assert span(labels[150, 220:270], "ground") == (10, 36)


def test_a_photo_stored_on_its_side_is_labelled_as_displayed(scene):
    scene.photo("a.jpg", size=(300, 400), orientation=6).layer("roadbed", ROAD)

    assert span(scene.labels()[190], "roadbed") == (119, 281)
    (picture,) = scene.draw(out=scene.folder / "a.png", layers=[]).files
    stored = read(scene.folder / "photos" / "a.jpg")
    assert np.array_equal(read(picture), np.rot90(stored, -1))


@pytest.mark.parametrize(
    "lens",
    [
        {"focal_px": 220, "k1": -0.3, "k2": 0.08, "p1": 0.004, "p2": -0.003},
        {"focal_px": 120, "k1": -0.03, "k2": 0.004, "is_fisheye": True},
    ],
    ids=["barrel", "fisheye"],
)
def test_long_edges_bend_with_the_lens(scene, lens):
    scene.photo(pitch_deg=-25, roll_deg=8, heading_deg=20, height_above_ground_m=6, **lens)
    scene.layer("roadbed", ROAD).layer("buildings", (8, -60, 20, 60), height_m=[9])

    labels = scene.labels()

    def shown_at(x, z):
        points = np.array([(x, y, z - 6) for y in np.arange(-3, 14, 0.25)])
        points = points @ rotation_from_angles(20, -25, 8).T
        points = points[points[:, 2] > 0.3 * np.linalg.norm(points, axis=1), None]
        matrix = np.array([[lens["focal_px"], 0, 200], [0, lens["focal_px"], 150], [0, 0, 1.0]])
        terms = np.array([lens.get(name, 0.0) for name in ("k1", "k2", "p1", "p2")])
        model = cv2.fisheye if "is_fisheye" in lens else cv2
        pixels = model.projectPoints(points, np.zeros(3), np.zeros(3), matrix, terms)[0][:, 0]
        columns, rows = pixels[((pixels > 0) & (pixels < (400, 300))).all(axis=1)].astype(int).T
        assert len(rows) > 10
        return set(labels[rows, columns])

    assert shown_at(3.8, 0) == shown_at(-3.8, 0) == {"roadbed"}
    assert shown_at(4.2, 0) == shown_at(-4.2, 0) == shown_at(7.7, 0) == {"ground"}
    assert shown_at(8, 0.3) == shown_at(8, 8.8) == {"building"}
    assert shown_at(8, 9.2) == {"sky"}


def test_a_fisheye_sees_behind_itself_and_nothing_in_its_corners(scene):
    scene.photo(focal_px=100, is_fisheye=True).layer("buildings", (9, -50, 10, -2), height_m=[9])

    labels = scene.labels()

    # The wall starts at atan2(10, -2) = 1.768 radians from the axis.
    assert span(labels[149], "building") == near(377, 400)
    assert labels[0, 0] == labels[-1, -1] == "unknown"


def test_nothing_is_drawn_on_a_cameras_mask(scene):
    mask = np.full((300, 400), 255, np.uint8)
    mask[250:] = 0
    Image.fromarray(mask).save(scene.folder / "mask.png")

    labels = scene.photo(mask="mask.png").layer("roadbed", ROAD).labels()

    assert span(labels[:, 200], "unknown") == near(250, 300)


def test_the_plan_agrees_with_the_polygons_at_every_point():
    rng = np.random.default_rng(0)
    lines = shapely.linestrings(rng.uniform(0, 60, (12, 3, 2)))
    areas = shapely.buffer(lines, rng.uniform(0.02, 3, 12))
    x, y = rng.uniform(0, 60, (2, 100_000))
    expected = np.full(len(x), -1)
    for index, area in enumerate(areas):
        expected[shapely.intersects_xy(area, x, y)] = index

    plan = Plan(list(areas), shapely.box(-600, -600, 600, 600))

    assert np.array_equal(plan.area_at(x, y), expected)


@pytest.mark.slow
def test_the_labels_agree_with_the_demos_own_rendering(blank, tmp_path):
    load_demo(blank, tmp_path)

    for name, iou in agreement(blank, tmp_path).items():
        assert iou > 0.95, name
