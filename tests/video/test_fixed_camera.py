from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from PIL import Image

from nyc3dgeo.cli.calibrate import calibrate
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.load.name_times import time_in_name
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.pipeline.problems import find_problems
from tests.street import load, lonlat, one, write_cameras, write_photo
from tests.video.clips import write_clip

LENS = Lens.centred(320, 200, 400)
_RANDOM = np.random.default_rng(0)
WALL = cv2.resize(_RANDOM.integers(0, 255, (90, 140, 3), np.uint8), (840, 540), None, 0, 0, 2)


def view(number, heading_deg=0, pitch_deg=0, zoom=1):
    """A wall in changing light, with a bus that passes and a caption that stays."""
    pixels = np.stack(np.meshgrid(np.arange(320) + 0.5, np.arange(200) + 0.5), axis=-1)
    lens = Lens.centred(320, 200, 400 * zoom)
    rays = Camera(lens, np.zeros(3), rotation_from_angles(heading_deg, pitch_deg, 0)).rays(pixels)
    on_wall = rays[..., [0, 2]] / rays[..., 1:2] * (400, -400) + (420, 270)
    image = cv2.remap(WALL, on_wall.astype(np.float32), None, cv2.INTER_LINEAR)
    image[110:180, 8 * number :][:, :140] = WALL[:70, :140]
    image[:32] = WALL[-32:, :320]
    return (image * (1 - 0.3 * (number % 2))).astype(np.uint8)


def headings(conn):
    rows = conn.execute("SELECT heading_deg FROM photos ORDER BY taken_at").fetchall()
    return (np.ravel(rows) + 180) % 360 - 180


@pytest.fixture
def load_views(conn, tmp_path):
    def loader(views, cameras=None):
        clip = write_clip(tmp_path / "a.mp4", views, range(len(views)))
        return load(conn, "video", clip, cameras=cameras or write_cameras(tmp_path / "c.csv", "*"))

    return loader


def test_traffic_and_light_raise_no_alarm(conn, load_views):
    assert load_views([view(number) for number in range(10)]).count == 10
    assert not find_problems(conn)
    assert one(conn, "SELECT count(*) FROM camera") == 1


@pytest.mark.parametrize("knock_deg", [0.6, 9])
def test_a_knocked_camera_is_named_and_followed(conn, load_views, capsys, knock_deg):
    turns_deg = [0, 0, 0, knock_deg, knock_deg, 0]

    load_views([view(number, turn_deg) for number, turn_deg in enumerate(turns_deg)])

    (problem,) = find_problems(conn)
    assert (problem.name, problem.count) == ("camera_moved", 2)
    assert "has moved at a.mp4/00h00m03s000" in problem.message
    assert problem.message in capsys.readouterr().err
    assert headings(conn) == pytest.approx(turns_deg, abs=0.1)
    assert one(conn, "SELECT count(*) FROM camera") == 2


@pytest.mark.parametrize("other", [view(9, zoom=1.2), view(0)[::-1].copy(), 0 * view(0)])
def test_frames_that_no_turn_explains_are_left_out(conn, load_views, other):
    assert load_views([view(0), view(2), other, other, view(4)]).count == 3

    (problem,) = find_problems(conn)
    assert "a.mp4/00h00m02s000. Left out 2 frames" in problem.message
    assert one(conn, "SELECT count(*) FROM photos") == 3


def test_the_pose_is_that_of_the_frame_that_was_calibrated(conn, db, tmp_path, load_views):
    views = [view(0, 3, -20), view(1, 3, -20), view(2, 0, -20), view(3, 0, -20)]
    clip = write_clip(tmp_path / "a.mp4", views, range(4))
    camera = Camera(LENS, np.array([0, 0, 6.0]), rotation_from_angles(0, -20, 0))
    places = [(-3, 11, 0), (3, 12, 0), (-6, 25, 0), (7, 28, 0), (0, 16, 0), (1, 35, 0)]
    rows = [(*camera.project(place), *lonlat(*place[:2])) for place in places]
    np.savetxt(tmp_path / "p.csv", rows, "%.9f", ",", header="x_px,y_px,lon,lat", comments="")

    calibrate(clip, out=tmp_path / "c.csv", at=2.5)
    calibrate(clip, tmp_path / "p.csv", tmp_path / "c.csv", at=2.5, db=db)
    load_views(views, tmp_path / "c.csv")

    assert np.array_equal(read_pixels(tmp_path / "a-2s.png"), read_pixels(clip, 1, 2))
    assert headings(conn) == pytest.approx([3, 3, 0, 0], abs=0.2)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2025-06-17_15-30-07.250000.jpg", "2025-06-17 15:30:07.25"),
        ("cam12_20250617_153007.jpg", "2025-06-17 15:30:07"),
        ("192.168.1.64_01_20250617153007250_TIMING.jpg", "2025-06-17 15:30:07.25"),
        ("20250617T193007Z.jpg", "2025-06-17 19:30:07Z"),
        ("2025-06-17T15:30:07-04:00.jpg", "2025-06-17 19:30:07Z"),
        ("north 2025-06-17 15.30.07.png", "2025-06-17 15:30:07"),
        ("Screenshot 2025-06-17 at 3.30.07\u202fPM.png", "2025-06-17 15:30:07"),
        ("vlcsnap-2025-06-17-15h30m07s250.png", "2025-06-17 15:30:07.25"),
        ("2025_06_17_15_30_07_250.jpg", "2025-06-17 15:30:07.25"),
        ("2025/06/17/153007.jpg", "2025-06-17 15:30:07"),
        ("2025-06-17/15-30.jpg", "2025-06-17 15:30"),
        ("PXL_20250617_193007250.jpg", "2025-06-17 19:30:07.25Z"),
        ("cam3-1750188607.jpg", "2025-06-17 19:30:07Z"),
        ("1750188607250.jpg", "2025-06-17 19:30:07.25Z"),
        ("0000000012.jpg", None),
        ("06-07-2025_15-30-07.jpg", None),
    ],
)
def test_times_are_read_from_names(name, time):
    assert time_in_name(name) == (time and datetime.fromisoformat(time))


@pytest.mark.parametrize("kind", ["video", "photos"])
def test_a_real_camera_is_steady_through_day_night_and_snow(conn, tmp_path, shared_data, kind):
    folder = shared_data / "cameras" / "nyc-dot" / "images"

    assert load(conn, kind, folder, cameras=write_cameras(tmp_path / "c.csv", "*")).count == 62
    assert not find_problems(conn)
    first = datetime(2017, 12, 15, 17, 37, 25, 579394, UTC)
    assert one(conn, "SELECT min(taken_at) FROM photos") == first


def test_a_real_camera_that_pans_under_its_caption_is_caught(conn, tmp_path, shared_data):
    paths = sorted((shared_data / "cameras" / "nyc-dot" / "images").glob("*.jpg"))
    for number, path in enumerate(paths):
        image = read_pixels(path).copy()
        image[24:] = np.roll(image[24:], -20 * (number >= 30), axis=1)
        Image.fromarray(image).save(tmp_path / path.name, quality=90)

    load(conn, "video", tmp_path, cameras=write_cameras(tmp_path / "c.csv", "*"))

    assert f"has moved at {paths[30].name}" in find_problems(conn)[0].message
    assert headings(conn) == pytest.approx([0] * 30 + [2.7] * 32, abs=0.4)


def test_snapshots_are_sampled_and_need_their_times(conn, tmp_path):
    for number, name in enumerate([*(f"2025-06-17_15-30-0{s}" for s in range(5)), "logo"]):
        write_photo(tmp_path / "all" / f"{name}.jpg", (64, 48), seed=number)
    cameras = write_cameras(tmp_path / "c.csv", "*")

    (skipped,) = load(conn, "video", tmp_path / "all", cameras=cameras).skipped
    load(conn, "video", tmp_path / "all", cameras=cameras, fps=0.5)

    assert "logo.jpg has no time" in skipped
    assert one(conn, "SELECT array_agg(extract(second FROM taken_at) ORDER BY id) FROM photos") == [
        0,
        2,
        4,
    ]
    with pytest.raises(InputError, match="--start does not apply"):
        load(conn, "video", tmp_path / "all", cameras=cameras, start="2025-06-17 15:30")
