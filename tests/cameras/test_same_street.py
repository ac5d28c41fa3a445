"""From each camera format to vehicles on the map, with the boxes of known vehicles."""

import numpy as np
import pytest

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.pipeline.given_boxes import GIVEN
from nyc3dgeo.pipeline.place import place_photos
from tests.cameras.writers import LENS, P_UTM, Shot
from tests.place.scenery import described, seen
from tests.street import CRS, ORIGIN, one

VEHICLES = np.array([[3, 11, 60], [12, 14, 240], [14, 26, 60]])  # metres from P, and yaw
STORED = {
    "as taken": {},
    "turned left": {"size": (1200, 1600), "orientation": 6},
    "turned right and halved": {"size": (600, 800), "orientation": 8},
    "upside down": {"orientation": 3},
}
FORMATS = [
    *("fixed_camera", "colmap", "colmap_binary_rig", "colmap_in_feet", "colmap_earth_centred"),
    *("colmap_local", "opensfm", "opendronemap", "bundler", "kitti_drive", "kitti_plane"),
]
RECORD_NO_SIZE = ("bundler", "kitti_plane")


@pytest.fixture
def place(conn, shot, load_shot, load_ground):
    """Gives each vehicle's x and y from P, and its error_m."""
    load_ground()

    def place_them(options, **stored):
        scale = load_shot(options, **stored).lens.width_px / LENS.width_px
        eye = Camera(LENS, np.append(ORIGIN, shot.height_m), shot.in_crs(CRS)[0])
        boxes, appearance = described(seen(eye, *v) for v in VEHICLES)
        columns = dict(zip(("x1", "y1", "x2", "y2"), boxes.T * scale, strict=True))
        columns |= appearance | {"score": 0.95}
        conn.execute("DELETE FROM detection")
        copy_columns(conn, "detection", columns | {"photo_id": one(conn, "SELECT id FROM photo")})
        conn.execute("UPDATE photo SET detector = %s, detect_fingerprint = content_hash", [GIVEN])
        place_photos(conn, again=True)
        query = "SELECT ST_X(geom), ST_Y(geom), error_m FROM sighting ORDER BY detection_id"
        rows = np.array(conn.execute(query).fetchall())
        return rows[:, :2] - P_UTM, rows[:, 2]

    return place_them


def apart_m(a, b):
    return np.linalg.norm(a - b, axis=1)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_vehicles_however_the_photo_is_stored(shot, place, name):
    expected, _ = place(shot.csv())
    assert apart_m(expected, VEHICLES[:, :2]).max() < 0.5

    for how, stored in STORED.items():
        options = getattr(shot, name)()
        if "halved" in how and name in RECORD_NO_SIZE:
            with pytest.raises(InputError, match=r"original photo|size that it was solved on"):
                place(options, **stored)
        else:
            assert apart_m(place(options, **stored)[0], expected).max() < 0.01, how


@pytest.mark.parametrize(
    ("name", "height_m", "tilt_deg"),
    [("mapillary", 0.5, 2), ("dji", 10, 1.5), ("dji_rtk", 0.1, 1.5), ("phone", 0.5, 10)],
)
def test_a_rough_source_gives_the_vehicles_of_a_csv_as_rough(shot, place, name, height_m, tilt_deg):
    """Doubt about height and tilt lets a vehicle's size count for more against the ground."""
    if name == "phone":
        shot.angles_deg = (30.0, 0.0, 0.0)
    expected, _ = place(shot.csv(height_accuracy_m=height_m, tilt_accuracy_deg=tilt_deg))

    for how, stored in STORED.items():
        assert apart_m(place(getattr(shot, name)(), **stored)[0], expected).max() < 0.05, how


def test_a_phone_does_not_look_like_a_survey(shot, place):
    _, surveyed_m = place(shot.csv())

    found, error_m = place(shot.phone())

    assert (surveyed_m < 3).all()
    assert (error_m > 2.146 * 5).all()
    assert (apart_m(found, VEHICLES[:, :2]) < error_m).all()


@pytest.mark.parametrize(
    ("write", "least_m"),
    [
        (lambda shot: shot.csv(position_accuracy_m=3), 3),
        (lambda shot: shot.csv(accuracy_m=3), 3),
        (lambda shot: shot.csv(heading_accuracy_deg=10, tilt_accuracy_deg=0.3), 1.9),
        (lambda shot: shot.colmap() | {"position_accuracy_m": 3}, 3),
        (lambda shot: shot.opensfm(gps_dop=4), 4),
        (Shot.colmap_local, 1),
        (Shot.mapillary, 2.5),
        (Shot.dji, 5),
    ],
)
def test_a_sources_accuracy_reaches_error_m(shot, place, write, least_m):
    _, surveyed_m = place(shot.csv())

    _, error_m = place(write(shot))

    assert (error_m > np.maximum(surveyed_m, 2.146 * least_m)).all()


@pytest.mark.parametrize("doubt", [{"pitch_deg": ""}, {"height_accuracy_m": 0.9}])
def test_doubt_about_pitch_or_height_widens_error_m(shot, place, doubt):
    shot.angles_deg = (30.0, 0.0, 0.0)
    _, surveyed_m = place(shot.csv())

    _, error_m = place(shot.csv(**doubt))

    assert (error_m > surveyed_m).all()
