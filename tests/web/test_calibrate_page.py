import shutil

import numpy as np
import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.load.scene import read_scene
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.load import load_scene
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.pipeline.stored import read_photos
from tests.street import one

pytestmark = pytest.mark.slow
PHOTO = "pole-south_0076.jpg"
PLACES = """SELECT ST_X(geom), ST_Y(geom) FROM sightings
            WHERE photo LIKE 'pole-south%' AND y2 - y1 > 60 ORDER BY photo, x1"""


@pytest.fixture
def photo_id(demo):
    return one(demo, "SELECT id FROM photo WHERE name = %s", PHOTO)


def on_ground(conn, xy):
    return np.column_stack([xy, Geography(conn, map_crs(conn)).ground_m(np.array(xy))])


def bearings_off_deg(conn, camera, rightly):
    """Ranges would differ anyway, since placement weighs a camera by its stated accuracy."""
    now, then = (
        (np.array(xy) - camera.position[:2]) @ (1, 1j)
        for xy in (conn.execute(PLACES).fetchall(), rightly)
    )
    return np.abs(np.angle(now / then, deg=True)).mean()


def corners_in_view(conn, camera):
    """Of curbs and buildings, far apart in the photo."""
    query = "SELECT ST_AsBinary(ST_Simplify(geom, 0.05)) FROM {}"
    walks = [row for each in ("median", "building") for row in conn.execute(query.format(each))]
    places = on_ground(conn, shapely.get_coordinates(shapely.from_wkb([w for (w,) in walks])))
    pixels = camera.project(places)
    is_shown = ((pixels > 10) & (pixels < (1270, 710))).all(axis=1)
    is_shown &= np.linalg.norm(places - camera.position, axis=1) < 120
    places, pixels, chosen = places[is_shown], pixels[is_shown], [0]
    while len(chosen) < 6:
        chosen.append(np.linalg.norm(pixels[:, None] - pixels[chosen], axis=2).min(axis=1).argmax())
    return pixels[chosen], places[chosen]


def test_clicked_pairs_mend_a_camera_and_its_frames_are_placed_again(
    visit, demo, scene, photo_id, tmp_path
):
    (true,), rightly = read_photos(demo, [photo_id]).cameras, demo.execute(PLACES).fetchall()
    file = shutil.copytree(scene, tmp_path / "scene") / "scene.toml"
    cameras = pd.read_csv(file.with_name("cameras.csv"))
    cameras.loc[cameras.photo.str.startswith("pole-south"), "heading_deg"] += 6
    cameras.to_csv(file.with_name("cameras.csv"), index=False)
    load_scene(demo, file, read_scene(file))
    place_photos(demo)
    match_sightings(demo)
    assert bearings_off_deg(demo, true, rightly) > 5
    tab, (pixels, places) = visit("calibrate", photo_id), corners_in_view(demo, true)
    rows = tab.page.locator("#pairs tr")

    for number, (pixel, place) in enumerate(zip(pixels, places, strict=True), 1):
        tab.click("view", pixel)
        expect(rows).to_have_count(number)
        if number < len(pixels):
            tab.js("plan.fit([it], 1, 30)", place[:2].tolist())
            tab.click("plan", place[:2] + 0.03)
        else:
            lon, lat = map_crs(demo).to_lonlat(place[:2])
            rows.last.get_by_label("Longitude").press_sequentially(f"{lon:.8f}")
            tab.press("Tab", *f"{lat:.8f}", "Enter")
        expect(tab.page.locator("#hint")).to_contain_text("Click a point in the photo")
        if number >= 4:
            expect(rows.last).to_contain_text(" px")
    assert np.abs(tab.js("view.camera.position") - true.position).max() < 0.15
    tab.page.get_by_text("Save for 6 photos").click()
    tab.until_saved()

    (clicked,) = one(demo, "SELECT array_agg(points) FROM recalibration")
    assert [pair["xy"] for pair in clicked[:5]] == places[:5, :2].tolist()
    assert bearings_off_deg(demo, true, rightly) < 0.3
    assert one(demo, "SELECT count(*) FROM vehicles") > 10
    load_scene(demo, file, read_scene(file))
    (kept,) = read_photos(demo, [photo_id]).cameras
    assert kept.cam_from_world == pytest.approx(true.cam_from_world, abs=0.005)


def test_zones_are_drawn_on_the_photo_or_the_map(visit, demo, photo_id):
    (camera,), tab = read_photos(demo, [photo_id]).cameras, visit("calibrate", photo_id)
    ends = shapely.get_coordinates(
        shapely.from_wkb(
            one(demo, "SELECT ST_AsBinary(path) FROM vehicle v JOIN wrong_way ON v.id = vehicle_id")
        )
    )[[0, -1]]
    middle, across = (0.2, 0.8) @ ends, np.diff(ends, axis=0)[0, ::-1] * (1, -1)
    line = middle + np.outer([-1.5, 1.5], across / np.linalg.norm(across))
    tab.press("z")

    tab.page.select_option("#zone-kind", "count line")
    tab.page.fill("#zone-name", "<i>north</i>")
    for pixel in camera.project(on_ground(demo, line)):
        tab.click("view", pixel)
    tab.press("Enter")
    expect(tab.page.locator("#zones")).to_contain_text("<i>north</i>")
    tab.page.select_option("#zone-kind", "loading zone")
    tab.page.select_option("#zone-shape", "area")
    for offset in [(0, 0), (6, 0), (6, 5), (9, 9)]:
        tab.click("plan", middle + offset)
    tab.press("Backspace", "Enter")
    expect(tab.page.locator("#zones").get_by_text("Delete")).to_have_count(2)

    drawn = one(demo, "SELECT ST_AsBinary(geom) FROM zone WHERE name = '<i>north</i>'")
    assert shapely.get_coordinates(shapely.from_wkb(drawn)) == pytest.approx(line, abs=0.15)
    assert one(demo, "SELECT ST_Area(area) FROM zone ORDER BY id DESC LIMIT 1") == pytest.approx(
        15, rel=0.1
    )
    assert one(
        demo, "SELECT count(*) FROM crossing JOIN zone z ON z.id = zone_id WHERE name LIKE '<i>%%'"
    )
    tab.page.locator("#zones li", has_text="<i>north</i>").get_by_text("Delete").click()
    expect(tab.page.locator("#zones")).not_to_contain_text("north</i>")
    assert not one(demo, "SELECT count(*) FROM zone WHERE name LIKE '<i>%%'")
