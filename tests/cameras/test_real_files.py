"""Cameras as other people's tools wrote them."""

import json
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
from psycopg.rows import namedtuple_row
from pyproj import Proj
from scipy.spatial.transform import Rotation

from nyc3dgeo.db.settings import configure
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens, angles_from_rotation
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.load.cameras.bundler import read_bundle
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.photos import inspect_photo
from nyc3dgeo.pipeline.stored import read_photos
from tests.cameras.writers import tagged_photo
from tests.street import load

TAIWAN = Proj("EPSG:32651")


@pytest.fixture
def real(shared_data):
    return shared_data / "cameras"


def photos(conn):
    rows = conn.cursor(row_factory=namedtuple_row).execute("SELECT * FROM photos ORDER BY photo")
    return rows.fetchall()


def cameras(conn, rows):
    return [read_photos(conn, [row.id]).cameras[0] for row in rows]


@pytest.mark.parametrize(
    ("folder", "given", "cause"),
    [
        ("lund", None, "01.jpg has a position but no heading.*calibrate.*reconstruct"),
        ("berlin-opensfm", None, "no heading.*--cameras .*reconstruction.json"),
        ("nyc-dot", None, "no position.*calibrate.*one fixed camera"),
        ("times-square-unposed", None, "no position.*calibrate"),
        ("roadside-rope3d", None, "no position.*--cameras .*calib.txt"),
        ("roadside-rope3d", "roadside-rope3d", "no georeference.*--origin"),
        ("lund", "bundler", "no georeference.*--origin"),
        ("lund", "mapillary", "none of the photos.*1624887455022621"),
        ("bundler", None, "holds no photos"),
    ],
)
def test_what_cannot_load_gives_its_cause_and_the_fix(blank, real, folder, given, cause):
    with pytest.raises(InputError, match=cause):
        load(blank, "photos", real / folder, cameras=given and real / given)


def test_an_invalid_orientation_is_upright(real):
    photo = inspect_photo(next((real / "times-square-unposed").glob("*.jpg")))

    assert (photo.quarter_turns, photo.mirrored) == (0, False)


def test_a_colmap_centre_is_minus_r_transposed_t(blank, shared_data):
    scene = shared_data / "scenes/karlsruhe-0005"
    load(blank, "photos", scene / "photos", cameras=scene / "colmap", crs="EPSG:32632")
    rows = photos(blank)
    (first,) = cameras(blank, rows[:1])

    assert len(rows) == 154
    assert first.position == pytest.approx((457798.041, 5428861.586, 113.558), abs=1e-3)
    assert angles_from_rotation(first.cam_from_world)[0] == pytest.approx(160.397, abs=1e-3)


def test_opensfm_is_normalised_and_topocentric(blank, real):
    load(blank, "photos", real / "berlin-opensfm/images", cameras=real / "berlin-opensfm")
    first = photos(blank)[0]

    assert (first.lon, first.lat) == pytest.approx((13.4003335, 52.5189218), abs=1e-7)
    found = (first.elevation_m, first.heading_deg, first.focal_px)
    assert found == pytest.approx((31.04, 34.40, 2838.59), abs=0.005)


def test_opendronemap_is_on_the_utm_grid_and_keeps_local_time(blank, real, tmp_path):
    configure(blank, None, "Asia/Taipei")
    tagged_photo(tmp_path / "100_0005_0018.jpg", (1368, 912))

    load(blank, "photos", tmp_path, cameras=real / "drone")

    (shot,) = photos(blank)
    assert TAIWAN(shot.lon, shot.lat) == pytest.approx((292746.19, 2731093.47), abs=0.01)
    assert shot.taken_at == datetime(2019, 4, 11, 3, 1, 21, tzinfo=UTC)


def test_a_drone_has_its_gimbals_heading_and_its_absolute_altitude(blank, real):
    load(blank, "photos", real / "drone/images")
    load(blank, "elevation", real / "drone/odm_dem/dsm.tif")
    rows = photos(blank)
    first = cameras(blank, rows)[0]

    assert rows[2].heading_deg == pytest.approx(269.7)
    assert first.position == pytest.approx((292746.19, 2731093.47, 186.57), abs=0.02)
    # OpenDroneMap solves 911.7 px for the quarter-size copy.
    assert (first.lens.width_px, first.lens.focal_x_px) == pytest.approx((1368, 911.7), rel=0.005)


def test_bundlers_features_reproject(real):
    path = real / "bundler/bundle.out"
    model, focals = read_bundle(path)
    eyes = {
        int(name): Camera(Lens(0, 0, o.focal_px, o.focal_px, 0, 0, o.distortion), centre, rotation)
        for name, o, centre, rotation in zip(
            model.names, model.optics, model.centres, model.cam_from_world, strict=True
        )
    }
    points = [np.array(line.split(), float) for line in path.read_text().splitlines()[57:]]
    misses_px = [
        np.linalg.norm(eyes[camera].project(point) - (x, -y))
        for point, views in zip(points[::3], points[2::3], strict=True)
        for camera, _, x, y in views[1:].reshape(-1, 4)
    ]

    assert eyes[0].cam_from_world[2] == pytest.approx((0.090, 0.295, -0.951), abs=1e-3)
    assert (len(misses_px), np.mean(misses_px)) == pytest.approx((2039, 0.30), abs=0.005)
    assert np.flatnonzero(focals == 0).tolist() == [4, 6]


def test_bundlers_unposed_cameras_keep_their_places_in_the_list(real, tmp_path):
    path = tmp_path / "bundle.out"
    shutil.copyfile(real / "bundler/bundle.out", path)
    with pytest.raises(InputError, match=r"list\.txt.*11 lines"):
        read_cameras(path, origin=Origin(8, 49, 0))
    (tmp_path / "list.txt").write_text("".join(f"{n}.jpg\n" for n in range(11)))

    poses = read_cameras(path, origin=Origin(8, 49, 0))

    assert [name for name, pose in poses.items() if np.isnan(pose.lon)] == ["4.jpg", "6.jpg"]


def test_mapillarys_rotation_is_world_to_camera(blank, real, tmp_path):
    reply = real / "mapillary/utrecht.json"
    tagged_photo(tmp_path / f"{json.loads(reply.read_text())['id']}.jpg", (2000, 1500))

    load(blank, "photos", tmp_path, cameras=reply)

    (photo,) = photos(blank)
    assert photo.heading_deg == pytest.approx(47.29989, abs=1e-5)
    assert photo.focal_px == pytest.approx(2947.48 / 2, abs=0.005)
    assert photo.taken_at == datetime(2024, 6, 28, 8, 49, 23, tzinfo=UTC)


def test_a_raw_drive_gives_the_cameras_of_the_scene_made_from_it(blank, real, shared_data):
    scene = shared_data / "scenes/karlsruhe-0001"
    configure(blank, "EPSG:32632", "Europe/Berlin")
    load(blank, "photos", real / "kitti-raw")
    load(blank, "photos", scene / "photos", cameras=scene / "colmap", crs="EPSG:32632")
    load(blank, "elevation", scene / "ground.tif")
    rows = photos(blank)
    raw_rows, same_rows = rows[-3:], rows[:21:10]

    for raw, same in zip(cameras(blank, raw_rows), cameras(blank, same_rows), strict=True):
        turn = Rotation.from_matrix(raw.cam_from_world @ same.cam_from_world.T)
        assert np.linalg.norm(raw.position - same.position) < 0.05
        assert np.degrees(turn.magnitude()) < 0.1
        assert raw.project(raw.position + raw.rays([9, 9])) == pytest.approx(
            same.project(same.position + raw.rays([9, 9])), abs=0.5
        )
    assert raw_rows[0].heading_deg == pytest.approx(239.468, abs=0.05)  # the car's own
    assert raw_rows[0].taken_at == datetime(2011, 9, 26, 11, 2, 25, 961661, tzinfo=UTC)


def test_a_roadside_cameras_labels_stand_on_its_ground(blank, real):
    folder = real / "roadside-rope3d"
    load(blank, "photos", folder, cameras=folder / "calib.txt", origin="116.5,39.8,90")
    (photo,) = photos(blank)
    (camera,) = cameras(blank, [photo])
    labels = [line.split() for line in (folder / "label.txt").read_text().splitlines()]
    feet = np.array([label[11:14] for label in labels if label[0] == "car"], dtype=float)
    offsets = feet[feet[:, 2] > 0] @ camera.cam_from_world

    assert photo.height_above_ground_m == pytest.approx(7.004, abs=0.001)
    assert np.median(offsets[:, 2]) == pytest.approx(-7.004, abs=0.2)
    assert (offsets[:, 0] > 0).all()
