"""Where the detector looks, and what it then finds."""

import numpy as np
import pytest
import shapely

from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.detect.windows import Outlook, plan_search
from nyc3dgeo.errors import ModelError
from nyc3dgeo.geometry.boxes import area, iou
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.freshness import count_stale
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles
from tests.street import load, load_photos, one

DETR = DetectorSettings([[1], [2], []], True, True, 800, 1333, None)
DASHCAM, PHONE = Lens.centred(1280, 720, 900), Lens.centred(4000, 3000, 3000)


def outlook(lens, height_m=1.6, pitch_deg=0, roll_deg=0, rise_deg=0, tilt_accuracy_deg=0.3):
    camera = Camera(lens, np.array([0, 0, height_m]), rotation_from_angles(0, pitch_deg, roll_deg))
    return Outlook(camera, height_m, rise_deg, tilt_accuracy_deg)


def photograph(camera, *vehicles):
    rendering = render_vehicles(camera, vehicles)
    image = np.full(rendering.colour.shape, 110, np.uint8)
    image[: camera.lens.height_px // 2] = (170, 195, 225)
    image[rendering.instance >= 0] = rendering.colour[rendering.instance >= 0]
    corners = [np.argwhere(rendering.instance == i)[:, ::-1] for i in range(len(vehicles))]
    return image, np.array([[*each.min(axis=0), *each.max(axis=0) + 1] for each in corners])


def test_the_sky_is_skipped_unless_a_hill_or_a_doubtful_pitch_may_put_a_street_there():
    level, hilly, doubtful = (
        plan_search(DETR, outlook(DASHCAM, **how)).street.box
        for how in ({}, {"rise_deg": 12}, {"tilt_accuracy_deg": 10})
    )

    assert 150 < level[1] < 360 - 900 * np.tan(np.radians(3))
    assert hilly[1] < 360 - 900 * np.tan(np.radians(12))
    assert doubtful == (0, 0, 1280, 720)


@pytest.mark.parametrize(
    "lens", [DASHCAM, PHONE, Lens.centred(352, 240, 400), Lens.centred(9, 4000, 500)]
)
@pytest.mark.parametrize(
    ("pitch_deg", "roll_deg"), [(0, 0), (15, 0), (-30, 25), (0, 180), (-90, 0), (90, 0)]
)
def test_the_streets_window_holds_all_the_ground_and_stays_in_the_photo(lens, pitch_deg, roll_deg):
    view = outlook(lens, 8, pitch_deg, roll_deg)
    pixels = np.random.default_rng(0).random((2000, 2)) * (lens.width_px, lens.height_px)

    search = plan_search(DETR, view)

    ground = shapely.points(pixels[view.camera.rays(pixels)[:, 2] < 0])
    assert shapely.covers(shapely.box(*search.street.box), ground).all()
    frame = shapely.box(0, 0, lens.width_px, lens.height_px)
    assert all(frame.covers(shapely.box(*each.box)) for each in (search.street, *search.tiles))


def test_tiles_cover_a_large_photos_horizon_and_all_of_a_drones_but_none_of_a_dashcams():
    def tiled(view):
        return shapely.union_all([shapely.box(*tile.box) for tile in plan_search(DETR, view).tiles])

    assert tiled(outlook(PHONE)).covers(shapely.box(0, 1450, 4000, 1600))
    assert tiled(outlook(PHONE)).area < 0.2 * 4000 * 3000
    assert tiled(outlook(PHONE, 100, -90)).area == 4000 * 3000
    assert tiled(outlook(DASHCAM)).is_empty


def test_a_large_photo_keeps_its_distant_vehicles_and_boxes_each_once(detector):
    view = outlook(PHONE)
    places = [(-58, 110), (-35, 120), (0, 12), (35, 115), (55, 105)]
    cars = [
        PosedShape(shape_named("compact_suv"), [*xy, 0], 0.3, paint=(170, 30, 30)) for xy in places
    ]
    image, boxes = photograph(view.camera, *cars)

    found = detector.detect(image, plan_search(detector.settings, view))

    # With no shadow or street beneath them, these cars are boxed a few pixels too low.
    matches = iou(boxes, found.boxes[found.scores > 0.7]) > 0.5
    assert matches.sum(axis=1).tolist() == [1] * len(cars)
    assert (iou(boxes, detector.detect(image).boxes).max(axis=1) > 0.5).sum() < len(cars)


def test_a_near_bus_that_reaches_into_the_sky_is_boxed_whole(detector):
    view = outlook(DASHCAM)
    image, (box,) = photograph(view.camera, PosedShape(shape_named("bus"), [0, 11, 0], 0.6))
    search = plan_search(detector.settings, view)

    found = detector.detect(image, search)

    assert box[1] < search.street.box[1] - 30
    assert found.boxes[0] == pytest.approx(box, abs=0.06 * area(box) ** 0.5)


def test_only_a_correction_that_turns_sky_to_street_runs_the_detector_again(conn, tmp_path):
    load_photos(conn, tmp_path)
    cameras = tmp_path / "cameras.csv"
    level = cameras.read_text()
    assert detect_photos(conn).n_photos == 1
    assert one(conn, "SELECT searched_box[2] FROM photo") > 50

    def searched_after_pitching(pitch_deg):
        place_photos(conn)
        cameras.write_text(level.replace(",0,0,0,400", f",0,{pitch_deg},0,400"))
        load(conn, "photos", tmp_path / "photos", cameras=cameras)
        return detect_photos(conn).n_photos

    assert [searched_after_pitching(pitch_deg) for pitch_deg in (-2, -25, -25)] == [0, 1, 0]


def test_placing_in_between_does_not_cancel_the_new_search(conn, tmp_path):
    load_photos(conn, tmp_path)
    cameras = tmp_path / "cameras.csv"
    detect_photos(conn)
    cameras.write_text(cameras.read_text().replace(",0,0,0,400", ",0,-25,0,400"))
    load(conn, "photos", tmp_path / "photos", cameras=cameras)

    place_photos(conn)

    assert count_stale(conn) == (1, 0)
    assert detect_photos(conn).n_photos == 1


def test_a_drone_found_to_be_higher_calls_for_another_search():
    low, high, higher = (outlook(PHONE, height_m, -90) for height_m in (2, 100, 110))

    def serves(planned, actual):
        search = plan_search(DETR, planned)
        return actual.is_served_by(search.street.box, search.sufficient_scale)

    assert not serves(low, high)
    assert serves(high, higher)
    assert serves(high, low)


def test_a_model_that_fails_to_load_is_tried_once(monkeypatch):
    attempts = []

    def fail(*_):
        attempts.append(1)
        raise ModelError("no network")

    monkeypatch.setattr("nyc3dgeo.detect.models.load_heads", fail)
    models = Models()

    for _ in range(3):
        with pytest.raises(ModelError, match="no network"):
            models.heads()
    assert len(attempts) == 1
