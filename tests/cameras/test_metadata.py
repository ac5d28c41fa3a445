"""The camera in a photo's own EXIF and XMP."""

import time
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import angles_from_rotation, rotation_from_angles
from nyc3dgeo.load.cameras.metadata import pose_from_tags
from nyc3dgeo.load.photos import inspect_photo, photo_hash
from tests.cameras.writers import GPS_AT_P, P_UTM, PHONE, P, tagged_photo
from tests.street import load, one

EMPTY = (IFDRational(0, 0),) * 3
DRONE = {"GimbalYawDegree": 30, "GimbalPitchDegree": -90, "RelativeAltitude": 80}


@pytest.fixture
def read(tmp_path):
    """The pose and the lens of a phone's photo with these changes."""

    def read_it(name="a.jpg", **changes):
        photo = inspect_photo(tagged_photo(tmp_path / name, **PHONE | changes))
        pose = pose_from_tags(photo)
        return pose, pose.optics.camera_of(photo, pose.cam_from_enu).lens

    return read_it


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_west_and_below_the_sea_are_negative(read, name):
    pose, _ = read(name, GPSAltitude=20, GPSAltitudeRef=b"\x01")

    assert (pose.lon, pose.lat, pose.elevation_m) == pytest.approx((*P, -20), abs=1e-9)


@pytest.mark.parametrize(
    ("size", "orientation"), [((4000, 3000), 1), ((3000, 4000), 1), ((4000, 3000), 6)]
)
def test_a_35_mm_focal_length_scales_by_the_diagonal(read, size, orientation):
    assert read(size=size, orientation=orientation)[1].focal_x_px == pytest.approx(3004.6, abs=0.05)


def test_the_focal_length_follows_from_the_sensor_for_the_decoded_size(read):
    sensor = {"FocalPlaneXResolution": 2000, "FocalPlaneResolutionUnit": 3, "FocalLength": 18}

    _, lens = read(FocalLengthIn35mmFilm=0, ExifImageWidth=4000, ExifImageHeight=3000, **sensor)

    assert lens.focal_x_px == pytest.approx(360)


@pytest.mark.parametrize(("north", "true_deg"), [("M", 87.5), ("T", 100)])
def test_a_magnetic_heading_is_made_true(read, north, true_deg):
    pose, _ = read(GPSImgDirectionRef=north, DateTimeOriginal="2025:07:01 12:00:00")

    assert angles_from_rotation(pose.cam_from_enu)[0] == pytest.approx(true_deg, abs=0.06)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"GPSImgDirection": None}, "no heading.*calibrate.*reconstruct"),
        ({"GPSImgDirection": EMPTY[0]}, "no heading"),
        ({"GPSLatitude": EMPTY, "GPSLongitude": EMPTY}, "no position"),
        ({"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)}, "no position"),
        (dict.fromkeys(GPS_AT_P) | {"GPSVersionID": b"\2\2\0\0"}, "no position"),
        ({"GPSLongitudeRef": None}, "no position"),
        ({"GPSStatus": "V"}, "no position"),
        ({"FocalLengthIn35mmFilm": 0, "FocalLength": 4.2}, "no focal length"),
        ({"ExifImageWidth": 4000, "ExifImageHeight": 2250}, "400×300.*4000×2250.*cropped"),
        ({"dji": {"RelativeAltitude": 80, "FlightYawDegree": 50}}, "no gimbal heading"),
    ],
)
def test_what_a_photo_lacks_is_never_invented(read, changes, cause):
    with pytest.raises(InputError, match=cause):
        read(**changes)


@pytest.mark.parametrize(
    ("changes", "accuracies"),
    [
        ({}, (5, 10, 10)),
        ({"GPSHPositioningError": 30}, (30, 10, 10)),
        ({"dji": DRONE}, (5, 3, 1.5)),
        ({"dji": DRONE | {"RtkFlag": 50, "RtkStdLon": 0.02}}, (0.1, 3, 1.5)),
    ],
)
def test_each_device_has_its_own_accuracy(read, changes, accuracies):
    pose, _ = read(**changes)

    assert (pose.position_accuracy_m, pose.angle_accuracy_deg, pose.tilt_accuracy_deg) == accuracies


def test_a_gimbal_that_looks_straight_down_keeps_its_roll(read):
    turned = {"GimbalYawDegree": -150, "GimbalRollDegree": 180, "FlightYawDegree": 75}

    pose, _ = read(dji=DRONE | turned)

    assert pose.cam_from_enu == pytest.approx(rotation_from_angles(30, -90, 0))
    assert pose.cam_from_enu[2] == pytest.approx([0, 0, -1])


def test_a_compass_heading_goes_onto_the_grid_and_back(conn, load_shot):
    camera = load_shot({"tags": PHONE | {"GPSImgDirection": 0}})

    assert camera.position[:2] == pytest.approx((585628.41, 4511322.45), abs=0.005)
    assert camera.position[:2] == pytest.approx(P_UTM, abs=0.001)
    assert angles_from_rotation(camera.cam_from_world)[0] == pytest.approx(359.338, abs=0.001)
    assert one(conn, "SELECT cosd(heading_deg) FROM photos") == pytest.approx(1, abs=1e-12)


def test_times_hold_across_a_change_of_the_clocks(conn, tmp_path, monkeypatch, capsys):
    times = {"a": "01:59:59", "b": "03:00:01", "c": "02:30:00"}
    for name, clock in times.items():
        tags = {"DateTimeOriginal": f"2024:03:10 {clock}", "OffsetTime": "+09:00"}
        tagged_photo(tmp_path / f"{name}.jpg", **PHONE | tags)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        load(conn, "photos", tmp_path)
    time.tzset()

    before, after, _ = one(conn, "SELECT array_agg(taken_at ORDER BY photo) FROM photos")
    assert before == datetime(2024, 3, 10, 6, 59, 59, tzinfo=UTC)
    assert after.timestamp() - before.timestamp() == 2
    assert "c.jpg, is in an hour that the clocks repeat or skip" in capsys.readouterr().err


def test_a_time_without_a_zone_is_left_out(blank, tmp_path, capsys):
    in_spain = PHONE | {"GPSLongitude": (3, 42, 0)}
    tagged_photo(tmp_path / "a.jpg", **in_spain, DateTimeOriginal="2024:07:01 12:00:00")

    load(blank, "photos", tmp_path)

    assert one(blank, "SELECT taken_at FROM photos") is None
    assert "--timezone" in capsys.readouterr().err


def test_a_png_is_not_decoded_for_its_metadata(tmp_path, monkeypatch):
    Image.new("L", (40, 30)).save(tmp_path / "a.png")
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load", lambda _: pytest.fail("decoded"))

    assert inspect_photo(tmp_path / "a.png").width_px == 40


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp"])
def test_an_edit_in_the_middle_of_a_large_photo_changes_its_hash(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    pixels = np.random.default_rng(0).integers(0, 255, (900, 900), dtype=np.uint8)
    Image.fromarray(pixels).save(path)
    before = photo_hash(path)

    pixels[440:460, 440:460] = 0
    Image.fromarray(pixels).save(path)

    assert photo_hash(path) != before


def test_an_iphones_own_format_is_named(tmp_path):
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(100))

    with pytest.raises(InputError, match=r"is HEIC.*Export it as JPEG"):
        inspect_photo(tmp_path / "a.HEIC")
