import struct

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import rotation_from_angles
from nyc3dgeo.geometry.crs import US_FOOT_M
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.load.cameras.colmap_files import read_model
from nyc3dgeo.pipeline.stored import read_photos
from tests.street import CAMERA_COLUMNS, CRS, load, one, write_photo

P_UTM = np.array([585628.41, 4511322.45, 12.0])
ROTATION = rotation_from_angles(30, -10, 4)
OPENCV = (410.0, 400.0, 205.0, 148.0, -0.2, 0.05, 0.002, -0.003)
ROW = "a.jpg,-73.9857,40.7484,1.5,0,5,0,400"


def pose_of(centre):
    return [*Rotation.from_matrix(ROTATION).as_quat(scalar_first=True), *(-ROTATION @ centre)]


def write_model(folder, centre=P_UTM, model="OPENCV", name="a.jpg"):
    folder.mkdir(exist_ok=True)
    (folder / "cameras.txt").write_text(
        f"# a comment\n7 {model} 400 300 {' '.join(map(str, OPENCV))}"
    )
    (folder / "images.txt").write_text(f"3 {' '.join(map(str, pose_of(centre)))} 7 {name}\n\n")
    return folder


def stored_camera(conn, tmp_path, cameras, **options):
    load(conn, "photos", tmp_path / "p", cameras=cameras, **options)
    return read_photos(conn, [one(conn, "SELECT id FROM photos")]).cameras[0]


def test_a_colmap_camera_projects_as_opencv_does(conn, tmp_path):
    write_photo(tmp_path / "p/north side/img 1.jpg")
    model = write_model(tmp_path / "m", name="north side/img 1.jpg")
    offsets = np.array([[5.0, 20, -2], [14, 15, -5], [3, 30, 2]])
    matrix = np.array([[410, 0, 205], [0, 400, 148], [0, 0, 1.0]])
    expected, _ = cv2.projectPoints(
        offsets, cv2.Rodrigues(ROTATION)[0], np.zeros(3), matrix, np.array(OPENCV[4:])
    )

    camera = stored_camera(conn, tmp_path, model, crs=CRS)

    assert camera.position == pytest.approx(P_UTM, abs=1e-3)
    assert camera.project(P_UTM + offsets) == pytest.approx(expected[:, 0], abs=0.01)
    unit = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    assert camera.rays(expected[:, 0]) == pytest.approx(unit, abs=1e-6)
    assert one(conn, "SELECT heading_deg FROM photos") == pytest.approx(30.662, abs=0.001)


def test_a_turned_and_halved_photo_casts_the_rays_of_its_stored_pixels(conn, tmp_path):
    model = write_model(tmp_path / "m")
    write_photo(tmp_path / "p/a.jpg")
    expected = stored_camera(conn, tmp_path, model, crs=CRS).rays([10.5, 20.5])

    write_photo(tmp_path / "p/a.jpg", (200, 150), orientation=6)

    found = stored_camera(conn, tmp_path, model, crs=CRS).rays([279.5 / 2, 10.5 / 2])
    assert found == pytest.approx(expected, abs=1e-8)


def test_a_cropped_photo_is_refused_with_both_sizes(conn, tmp_path):
    write_photo(tmp_path / "p/a.jpg", (400, 225))

    with pytest.raises(InputError, match=r"400×225.*400×300"):
        stored_camera(conn, tmp_path, write_model(tmp_path / "m"), crs=CRS)


def test_a_model_in_feet_has_its_heights_converted(tmp_path):
    model = write_model(tmp_path / "m", np.array([988212.24, 211939.28, 100]))

    (pose,) = read_cameras(model, "EPSG:2263").values()

    assert (pose.lon, pose.lat) == pytest.approx((-73.9857, 40.7484), abs=1e-7)
    assert pose.elevation_m == pytest.approx(100 * US_FOOT_M)


def test_a_binary_model_reads_as_the_text_one(tmp_path):
    (tmp_path / "cameras.bin").write_bytes(struct.pack("<QIiQQ8d", 1, 7, 4, 400, 300, *OPENCV))
    image = struct.pack("<QI7dI", 1, 3, *pose_of(P_UTM), 7) + b"a.jpg\0"
    (tmp_path / "images.bin").write_bytes(image + struct.pack("<QddQ", 1, 5.0, 6.0, 9))

    assert read_model(tmp_path) == read_model(write_model(tmp_path / "text"))

    (tmp_path / "images.bin").write_bytes(image[:-3])
    with pytest.raises(InputError, match=r"images.bin is cut short"):
        read_model(tmp_path)


def test_rigs_and_frames_define_the_pose(tmp_path):
    write_model(tmp_path)
    (tmp_path / "rigs.txt").write_text("1 2 CAMERA 6 CAMERA 7 1 1 0 0 0 -0.5 0 0\n")
    (tmp_path / "frames.txt").write_text("1 1 1 0 0 0 -10 0 0 1 CAMERA 7 3\n")

    assert read_model(tmp_path)[1][0].pose == (1, 0, 0, 0, -10.5, 0, 0)


@pytest.mark.parametrize(
    ("options", "crs", "cause"),
    [
        ({}, None, "does not say which coordinate system"),
        ({"centre": np.ones(3)}, CRS, "no georeference.*--origin"),
        ({"model": "FOV"}, CRS, "FOV, which is not supported"),
    ],
)
def test_a_model_that_cannot_be_placed_says_why(tmp_path, options, crs, cause):
    with pytest.raises(InputError, match=cause):
        read_cameras(write_model(tmp_path, **options), crs)


def test_a_csv_heading_is_true_north(conn, tmp_path):
    write_photo(tmp_path / "p/a.jpg")
    (tmp_path / "c.csv").write_text(f"{CAMERA_COLUMNS},k1,cx_px\n{ROW},-0.1,190")

    camera = stored_camera(conn, tmp_path, tmp_path / "c.csv")

    assert camera.cam_from_world == pytest.approx(rotation_from_angles(359.338, 5, 0), abs=1e-5)
    assert (camera.lens.cx_px, camera.lens.cy_px, camera.lens.distortion[0]) == (190, 150, -0.1)


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{CAMERA_COLUMNS}\r\n{ROW}\r\n,,,\r\n".encode(),
        f"{CAMERA_COLUMNS.upper()}\n{ROW}".replace(",", "\t").encode("utf-16"),
        f"Kameras März\n\n{CAMERA_COLUMNS}\n".replace(",", ";").encode("cp1252")
        + b"a.jpg;-73,9857;40,7484;1,5;0;5;0;400",
    ],
)
def test_a_csv_reads_the_same_as_spreadsheets_save_it(tmp_path, saved):
    (tmp_path / "c.csv").write_bytes(saved)

    pose = read_cameras(tmp_path / "c.csv")["a.jpg"]

    assert (pose.lon, pose.lat, pose.height_above_ground_m) == (-73.9857, 40.7484, 1.5)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        (CAMERA_COLUMNS, "a.jpg,40.7484,-73.9857,1.5,0,5,0,400", "probably swapped"),
        (CAMERA_COLUMNS, "a.jpg,-73.9857,40.7484,1.5,north,5,0,400", "line 2: heading_deg is"),
        (
            CAMERA_COLUMNS,
            "a.jpg,-73.9857,40.7484,,0,-60,0,400",
            "no height, and was taken from above",
        ),
        (CAMERA_COLUMNS, "a.jpg,-73.9857,40.7484,1.5,0,5,0,26", "looks like millimetres"),
        (CAMERA_COLUMNS, f"{ROW}\n{ROW}", "line 3: a.jpg has a second row"),
        (CAMERA_COLUMNS.replace("pitch_deg", "tilt"), ROW, "no column pitch_deg"),
        (f"{CAMERA_COLUMNS},cx", f"{ROW},190", "If it is cx_px"),
    ],
)
def test_a_bad_csv_names_the_cause(blank, tmp_path, header, row, cause):
    write_photo(tmp_path / "p/a.jpg")
    (tmp_path / "c.csv").write_text(f"{header}\n{row}")

    with pytest.raises(InputError, match=cause):
        stored_camera(blank, tmp_path, tmp_path / "c.csv")

    assert one(blank, "SELECT srid FROM settings") is None


def test_a_quarter_size_copy_scales_the_lens_but_not_its_distortion(conn, tmp_path):
    write_photo(tmp_path / "p/a.jpg", (100, 75))

    lens = stored_camera(conn, tmp_path, write_model(tmp_path / "m"), crs=CRS).lens

    assert (lens.focal_x_px, lens.focal_y_px, lens.cx_px, lens.cy_px) == (102.5, 100, 51.25, 37)
    assert lens.distortion[:4] == OPENCV[4:]


def test_a_fisheye_projects_as_opencv_does(conn, tmp_path):
    write_photo(tmp_path / "p/a.jpg")
    model = write_model(tmp_path / "m", model="OPENCV_FISHEYE")
    offsets = np.array([[5.0, 20, -2], [14, 9, -5], [0, 30, 2]])
    matrix = np.array([[410, 0, 205], [0, 400, 148], [0, 0, 1.0]])
    expected, _ = cv2.fisheye.projectPoints(
        (offsets @ ROTATION.T)[None], np.zeros(3), np.zeros(3), matrix, np.array(OPENCV[4:])
    )

    camera = stored_camera(conn, tmp_path, model, crs=CRS)

    assert camera.project(P_UTM + offsets) == pytest.approx(expected[0], abs=0.01)
    unit = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    assert camera.rays(expected[0]) == pytest.approx(unit, abs=1e-6)


def test_image_ids_need_no_order_and_points_may_be_absent(tmp_path):
    write_model(tmp_path)
    lines = ["9 1 0 0 0 0 0 0 7 1.jpg", "", "2 1 0 0 0 0 0 0 7 2.jpg", "1.5 2.5 -1 3e2 4 12"]
    (tmp_path / "images.txt").write_text("\r\n".join([*lines, "5 1 0 0 0 0 0 0 7 3.jpg"]))

    assert [image.name for image in read_model(tmp_path)[1]] == ["1.jpg", "2.jpg", "3.jpg"]


def test_a_csv_may_use_the_usual_other_names(tmp_path):
    header = "File name,Latitude,Longitude,Heading (deg),Focal px,Accuracy (m)"
    (tmp_path / "c.csv").write_text(f"{header}\na.jpg,40.7484,-73.9857,0,400,4")

    pose = read_cameras(tmp_path / "c.csv")["a.jpg"]

    assert (pose.lon, pose.position_accuracy_m, pose.tilt_accuracy_deg) == (-73.9857, 4, 10)
