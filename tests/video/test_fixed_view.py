import numpy as np

from nyc3dgeo.detect.detector import Detections
from nyc3dgeo.detect.fixed_view import StandingVehicles, StreetChanges
from nyc3dgeo.detect.heads import load_heads
from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.detect.windows import Outlook, plan_brisk_search, plan_search
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles

DETR = DetectorSettings([[1], [2], []], True, True, 800, 1333, None)
PARKED, PASSING = np.array([40.0, 60, 140, 120]), np.array([200.0, 70, 300, 130])


def frame(seed, passing_red=200):
    image = np.full((360, 640, 3), 110.0)
    image[60:120, 40:140], image[70:130, 200:300] = (20, 40, 160), (passing_red, 30, 30)
    noise = np.random.default_rng(seed).normal(0, 4, image.shape)
    return (image + noise).clip(0, 255).astype(np.uint8)


def test_noise_is_no_change_but_a_small_vehicle_is():
    changes, whole, with_car = StreetChanges(), np.array([0, 0, 640, 360]), frame(2)
    with_car[200:210, 400:414] = 80

    verdicts = [changes.has_changed(each, whole) for each in (frame(0), frame(1), with_car)]

    assert verdicts == [True, False, True]


def test_only_a_vehicle_whose_pixels_stay_keeps_its_box_and_description():
    standing, heads = StandingVehicles(), load_heads()

    def describe(image, boxes):
        found = Detections(np.array(boxes), np.ones(2), np.array([[1.0, 0, 0]] * 2))
        return standing.describe(heads, image, found)

    _, before = describe(frame(0), [PARKED, PASSING])
    found, after = describe(frame(1, passing_red=60), [PASSING + 2, PARKED + 2])

    assert found.boxes.tolist() == [list(PASSING + 2), list(PARKED)]
    assert np.array_equal(after.embedding[1], before.embedding[0])
    assert np.abs(after.paint[0] - before.paint[1]).max() > 20


def test_a_search_is_brisk_only_where_the_cars_are_large_enough():
    def searches(height_m, pitch_deg):
        camera = Camera(
            Lens.centred(1280, 720, 1000), np.zeros(3), rotation_from_angles(0, pitch_deg, 0)
        )
        outlook = Outlook(camera, height_m, 0, 0.3, is_fixed_video=True)
        return plan_brisk_search(DETR, outlook), plan_search(DETR, outlook), outlook

    brisk, full, outlook = searches(7, -12)
    assert np.prod(brisk.street.input_px) < np.prod(full.street.input_px) / 2.5
    assert outlook.is_served_by(brisk.street.box, brisk.street.scale)
    brisk, full, _ = searches(80, -70)
    assert brisk == full
