import numpy as np
import pytest

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.load.points import Points
from nyc3dgeo.pipeline import freshness
from nyc3dgeo.pipeline.calibrate import solve_points
from nyc3dgeo.pipeline.labelling.standpoint import read_standpoint
from nyc3dgeo.pipeline.recalibration import count_frames, replace_camera
from tests.street import ORIGIN, load, load_photos, lonlat, one
from tests.web.test_sheets import save, van

HEADINGS = "SELECT array_agg(round(heading_deg) ORDER BY photo) FROM photos"


@pytest.fixture
def solved(conn, tmp_path):
    """The two photos' camera was loaded as heading north, and truly heads 20°."""
    load_photos(conn, tmp_path, ("a.jpg", "b.jpg"))
    true = Camera(Lens.centred(400, 300, 400), np.array([0, 0, 5]), rotation_from_angles(20, -9, 0))
    xy = np.array([(0, 15), (9, 14), (2, 40), (22, 35), (7, 22), (15, 20)])
    pixels, places = true.project(np.c_[xy, np.zeros(6)]), np.array([lonlat(*each) for each in xy])
    points = Points(np.arange(6).astype(str), pixels, places, np.full(6, np.nan), np.zeros(6))
    return solve_points(conn, points, (400, 300), 400)


def test_it_outlasts_a_load_by_a_newer_version_but_not_a_new_row(
    conn, solved, tmp_path, monkeypatch, capsys
):
    cameras = tmp_path / "cameras.csv"
    replace_camera(conn, 1, solved, [])
    monkeypatch.setattr(freshness, "__version__", "99")

    load(conn, "photos", tmp_path / "photos", cameras=cameras)
    assert one(conn, HEADINGS) == [20, 20]
    cameras.write_text(cameras.read_text().replace(",0,0,0,400", ",30,0,0,400"))
    load(conn, "photos", tmp_path / "photos", cameras=cameras)

    assert one(conn, HEADINGS) == [30, 30]
    assert "no longer applies" in capsys.readouterr().err


def test_the_frames_after_a_knock_keep_their_turn(conn, solved, tmp_path):
    cameras = tmp_path / "cameras.csv"
    cameras.write_text(",3,0,0,400".join(cameras.read_text().rsplit(",0,0,0,400", 1)))
    load(conn, "photos", tmp_path / "photos", cameras=cameras)
    conn.execute("UPDATE photo SET shift_px = 0")
    assert count_frames(conn, 1) == 2

    replace_camera(conn, 1, solved, [])

    assert one(conn, HEADINGS) == [20, 23]
    assert read_standpoint(conn, 2).camera.position[:2] == pytest.approx(ORIGIN, abs=0.1)


def test_labels_that_were_made_through_the_old_camera_are_no_longer_done(conn, solved):
    save(conn, read_standpoint(conn, 1), van("a", 0, 11), is_done=True)
    save(conn, read_standpoint(conn, 2), is_done=True)

    assert replace_camera(conn, 1, solved, []) == 1
    assert one(conn, "SELECT array_agg(state ORDER BY id) FROM labelling") == ["started", "done"]
