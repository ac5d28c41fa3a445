import json
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.stored import read_photos
from nyc3dgeo.web.context import camera_json
from tests.street import one

pytestmark = pytest.mark.slow
PHOTO = "pole-south_0076.jpg"


@pytest.fixture
def photo_id(demo):
    return one(demo, "SELECT id FROM photo WHERE name = %s", PHOTO)


@pytest.fixture
def tab(visit, photo_id):
    return visit("label", photo_id)


def poses(conn):
    query = "SELECT ST_X(geom), ST_Y(geom), heading_deg FROM labels WHERE geom IS NOT NULL"
    return np.array(conn.execute(query).fetchall())


def on_ground(conn, xy):
    return np.append(xy, Geography(conn, map_crs(conn)).ground_m(np.array([xy])))


def test_a_dragged_vehicle_lands_on_its_target_and_outlasts_a_restart(
    tab, demo, site, visit, truth, photo_id
):
    label = truth.query("photo == @PHOTO and track == 'wrong-way'").iloc[0]
    crs, (camera,) = map_crs(demo), read_photos(demo, [photo_id]).cameras
    target = on_ground(demo, crs.from_lonlat((label.lon, label.lat)))
    yaw = crs.yaw(target[:2], label.heading_deg)
    start = camera.project(on_ground(demo, target[:2] + np.array([-4, 1.5])))

    tab.page.mouse.move(*tab.on_screen("view", start))
    tab.press("a")
    middle = np.array(tab.js("view.camera.project(desk.work.selected.pose.position)"))
    hold = np.array([0, -12])  # on its body, above its footprint
    tab.drag("view", middle + hold, camera.project(target) + hold)
    tab.press("z")
    handle = tab.js("(await import('./static/label/drawing.js')).handleOf(desk.work.selected.pose)")
    tab.drag("plan", handle[:2], target[:2] + 5 * np.array([np.cos(yaw), np.sin(yaw)]))
    tab.until_saved()

    ((x, y, heading_deg),) = saved = poses(demo)
    assert np.hypot(x - target[0], y - target[1]) < 0.1
    assert angle_between_deg(heading_deg, label.heading_deg) < 1
    assert one(demo, "SELECT elevation_m FROM labels") == pytest.approx(label.elevation_m, abs=0.05)
    tab.page.reload()
    tab.wait()
    assert tab.js("desk.work.sheet.labels[0].pose.position")[:2] == [x, y]
    assert site.stop() == 0
    site.start()
    assert visit("label", photo_id).js("desk.work.sheet.labels[0].pose.position")[:2] == [x, y]
    assert (poses(demo) == saved).all()


def test_a_suggestion_is_a_label_only_once_accepted_and_then_feeds_evaluate(tab, demo, cli):
    n_offered = tab.js("desk.work.offered.length")
    tab.press(".", "Space")
    expect(tab.page.locator("#toast")).to_contain_text(f"delete {n_offered} suggestions first")
    assert one(demo, "SELECT count(*) FROM labels") == 0

    tab.press("Enter", "Delete", "q")
    tab.until_saved()
    found = demo.execute("SELECT origin, is_adjusted FROM labels ORDER BY id").fetchall()
    assert found == [("suggestion", False), ("suggestion", True)]
    assert "mark photos as done" in cli("evaluate", "--db", demo.info.dbname, status=1).stderr

    tab.press("Shift+Enter", "Space")
    expect(tab.page.locator("#photo-name")).not_to_have_text(PHOTO)
    expect(tab.page.locator("#counts")).to_have_text("1 of 24 done")
    assert one(demo, "SELECT count(*) FROM labels") == n_offered - 1
    (figures,) = json.loads(cli("evaluate", "--db", demo.info.dbname, "--format=json").stdout)
    assert figures["ap"] > 0.8


def test_keys_edit_a_label_and_undo_takes_each_step_back(tab, demo):
    tab.press("a")
    tab.until_saved()
    ((x, y, heading_deg),) = first = poses(demo)
    row = "SELECT class, occlusion, is_occlusion_suggested, is_box_corrected, x1 FROM labels"

    tab.press("Shift+ArrowUp", "e", "Shift+E", "6", "o", "o", "b")
    tab.until_saved()
    left = demo.execute(row).fetchone()[-1]
    tab.press("ArrowLeft", "ArrowLeft")
    tab.until_saved()

    ((new_x, new_y, new_deg),) = poses(demo)
    assert np.hypot(new_x - x, new_y - y) == pytest.approx(1)
    assert (new_deg - heading_deg) % 360 == pytest.approx(5.5, abs=0.01)
    assert demo.execute(row).fetchone() == ("van", 1, False, True, pytest.approx(left - 2, abs=0.5))
    tab.press(*8 * ["Control+z"])
    tab.until_saved()
    assert poses(demo) == pytest.approx(first)
    tab.press("Control+z")
    tab.until_saved()
    assert not len(poses(demo))
    tab.press("Control+y")
    tab.until_saved()
    assert poses(demo) == pytest.approx(first)


def test_the_follow_up_steps_and_the_cameras_height(tab, demo, visit):
    tab.press("Enter", "Enter", "Escape")
    pixel = "view.camera.project(desk.work.sheet.labels[0].pose.position)"
    before = tab.js(pixel)
    tab.page.get_by_text("Mark one unlabelled").click()
    tab.click("view", (640, 300))
    tab.press("]", "]", "d", "d", "x", "Shift+X", "j")
    tab.page.keyboard.type("<img src=x onerror=alert(1)> blur\n")
    tab.until_saved()

    said = "SELECT state, light, has_bad_ground, has_no_ground, defect, camera_raise_m"
    assert demo.execute(f"{said} FROM labelling WHERE photo = %s", [PHOTO]).fetchone() == (
        *("flagged", "night", True, True, "<img src=x onerror=alert(1)> blur", 0.1),
    )
    assert tab.js(pixel) == pytest.approx(before, abs=0.1)
    query = "SELECT (x1 + x2) / 2, (y1 + y2) / 2 FROM labels WHERE class = 'ignore'"
    assert demo.execute(query).fetchone() == pytest.approx((640, 300), abs=1)
    expect(visit("statistics").page.locator("#charts li[title='night: 1']")).to_be_visible()


def test_a_failed_save_shows_and_is_retried(tab, demo):
    tab.page.route("**/sheet?*", lambda route: route.abort())
    tab.press("a")
    expect(tab.page.locator("#banners")).to_contain_text(f"The changes to {PHOTO} are not saved")
    assert not len(poses(demo))

    tab.page.unroute("**/sheet?*")

    tab.until_saved()
    assert len(poses(demo)) == 1


def test_work_done_while_the_server_is_dead_is_saved_by_the_next(tab, demo, site, visit, photo_id):
    site.stop(signal.SIGKILL)
    tab.press("a")
    expect(tab.page.locator("#status")).to_have_text("Not saved")
    site.start()
    expect(tab.page.locator("#banners")).to_contain_text("Open the address")

    visit("label", photo_id).until_saved()

    assert len(poses(demo)) == 1


@pytest.mark.parametrize(("choice", "kind"), [("Take theirs", "bus"), ("with mine", "van")])
def test_two_people_on_one_photo_must_choose(tab, demo, visit, photo_id, choice, kind):
    other = visit("label", photo_id, "other")
    other.press("8", "a")
    other.until_saved()

    tab.press("6", "a")
    expect(tab.page.locator("#banners")).to_contain_text("Someone else has changed")
    assert one(demo, "SELECT class FROM labels") == "bus"
    tab.page.reload()
    tab.wait()
    tab.page.get_by_text(choice).click()

    tab.until_saved()
    tab.page.wait_for_timeout(500)
    tab.press("d")
    tab.until_saved()
    assert one(demo, "SELECT string_agg(class, ' ') FROM labels") == kind


def test_a_photos_name_is_shown_as_text(demo, visit, photo_id):
    demo.execute("UPDATE photo SET name = '<b id=made>x</b>' WHERE id = %s", [photo_id])

    page = visit("label", photo_id).page

    expect(page.locator("#photos [aria-current=true]")).to_have_text("<b id=made>x</b>")
    assert not page.locator("#made").count()


def test_the_pages_camera_is_the_pipelines(tab):
    random = np.random.default_rng(0)
    position, rotation = np.array([585628.4, 4511322.4, 30]), rotation_from_angles(40, -20, 7)
    points = position + random.normal(0, 30, (300, 3))
    pixels = random.random((100, 2)) * (1280, 720)
    terms = (-0.3, 0.1, 0.002, -0.001, -0.01, 0.02, 0.003, 0.001)
    for distortion, is_fisheye in [((0,) * 8, False), (terms, False), (np.divide(terms, 5), True)]:
        lens = Lens(1280, 720, 900, 910, 630, 370, tuple(distortion), is_fisheye)
        camera = Camera(lens, position, rotation)

        projected, rays = tab.js(
            """((camera) => [it.points.map((each) => camera.project(each)),
                             it.pixels.map((each) => camera.ray(each))]
               )(new view.camera.constructor(it.camera))""",
            {"camera": camera_json(camera), "points": points.tolist(), "pixels": pixels.tolist()},
        )

        assert np.array(projected) == pytest.approx(camera.project(points), abs=1e-4, nan_ok=True)
        assert np.array(rays) == pytest.approx(camera.rays(pixels), abs=1e-7)
