"""One camera for many photos, masks, and files that describe only some of their photos."""

from dataclasses import fields

import numpy as np
import pytest
import shapely
from PIL import Image

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.detect.heads import Appearance
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import angles_from_rotation, rotation_from_angles
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.pipeline.given_boxes import GIVEN
from nyc3dgeo.pipeline.stored import read_batch
from tests.cameras.writers import Shot, tagged_photo
from tests.street import CAMERA_COLUMNS, load, one

AT_P = "-73.9857,40.7484,6"
NAMES = ("north/1.jpg", "north/2.jpg", "south/1.jpg")


@pytest.fixture
def load_folder(conn, tmp_path):
    def load_it(*rows, more_columns="", **options):
        (tmp_path / "c.csv").write_text("\n".join([CAMERA_COLUMNS + more_columns, *rows]))
        return load(conn, "photos", tmp_path / "p", cameras=tmp_path / "c.csv", **options)

    for name in NAMES:
        tagged_photo(tmp_path / "p" / name)
    return load_it


def write_mask(path, size=(200, 150), hidden_rows=30):
    pixels = np.full(size[::-1], 255, np.uint8)
    pixels[len(pixels) - hidden_rows :] = 0
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def mask_tops(conn):
    query = "SELECT mask FROM photo p JOIN camera c ON c.id = camera_id ORDER BY name"
    return [mask and shapely.from_wkb(mask).bounds[1] for (mask,) in conn.execute(query)]


def test_the_narrowest_row_gives_a_photo_its_camera(conn, load_folder):
    load_folder(
        f"*,{AT_P},180,-9,0,400", f"north/*,{AT_P},10,-9,0,400", f"north/2.jpg,{AT_P},20,-9,0,400"
    )

    headings = one(conn, "SELECT array_agg(heading_deg ORDER BY photo) FROM photos")
    assert headings == pytest.approx([10, 20, 180])


def test_frames_of_two_sizes_share_a_camera_only_if_it_gives_its_size(conn, tmp_path, load_folder):
    tagged_photo(tmp_path / "p/south/1.jpg", (200, 150))
    with pytest.raises(InputError, match=r"differ in size.*width_px"):
        load_folder(f"*,{AT_P},0,-9,0,400")

    load_folder(f"*,{AT_P},0,-9,0,400,400,300", more_columns=",width_px,height_px")

    assert one(conn, "SELECT array_agg(focal_px ORDER BY photo) FROM photos") == [400, 400, 200]


def test_a_row_with_no_heading_is_left_out(conn, load_folder):
    (reason,) = load_folder(f"north/*,{AT_P},0,-9,0,400", f"south/*,{AT_P},,-9,0,400").skipped

    assert "south/1.jpg has no heading_deg" in reason
    assert "calibrate" in reason
    assert one(conn, "SELECT count(*) FROM photos") == 2


def test_each_camera_has_its_own_mask(conn, tmp_path, load_folder):
    write_mask(tmp_path / "masks/north.png")
    load_folder(f"*,{AT_P},0,-9,0,400", mask=tmp_path / "masks")
    assert mask_tops(conn) == [240, 240, None]

    write_mask(tmp_path / "caption.png", hidden_rows=10)
    rows = (f"north/*,{AT_P},0,-9,0,400,", f"south/*,{AT_P},0,-9,0,400,caption.png")
    load_folder(*rows, more_columns=",mask", mask=tmp_path / "masks/north.png")
    assert mask_tops(conn) == [240, 240, 280]


def test_a_mask_drops_the_boxes_in_it_and_marks_those_that_it_cuts(conn, tmp_path, load_folder):
    load_folder(f"*,{AT_P},0,-9,0,400", mask=write_mask(tmp_path / "bonnet.png"))
    photo_id = one(conn, "SELECT min(id) FROM photo")
    boxes = {"x1": 50, "y1": [235, 160], "x2": 200, "y2": [300, 240], "score": 0.9}
    seen = {field.name: [[1.0]] * 2 for field in fields(Appearance)} | {"embedding": None}
    copy_columns(conn, "detection", boxes | seen | {"photo_id": photo_id})
    conn.execute("UPDATE photo SET detector = %s", [GIVEN])

    batch = read_batch(conn, [photo_id]).batch

    assert batch.boxes.tolist() == [[50, 160, 200, 240]]
    assert batch.masked_edges.tolist() == [[False, False, False, True]]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("north.png", {"size": (200, 100)}, "200×100.*400×300"),
        ("north.png", {"hidden_rows": 0}, "not a picture in black and white"),
        ("east.png", {}, "fits no photo"),
    ],
)
def test_a_bad_mask_names_the_cause(tmp_path, load_folder, name, options, cause):
    write_mask(tmp_path / "masks" / name, **options)

    with pytest.raises(InputError, match=cause):
        load_folder(f"*,{AT_P},0,-9,0,400", mask=tmp_path / "masks")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda shot: shot.mapillary(camera_type="spherical"), "360° panorama"),
        (lambda shot: shot.mapillary(computed_rotation=None), "no heading"),
        (lambda shot: shot.mapillary(width=None), "no width.*fields="),
        (lambda shot: shot.bundler([(380, 0)] * 1000), "1600×1200.*span 760 px"),
        (lambda shot: shot.csv(accuracy=8), "position_accuracy_m, and its column accuracy"),
        (lambda shot: shot.opensfm() | {"origin": "1,2,3"}, "already on the map"),
        (lambda shot: shot.colmap_local() | {"origin": "1,2"}, "LON,LAT,HEADING"),
        (lambda shot: shot.colmap((np.eye(3), np.ones(3)), origin="1,2,3"), "so that z is up"),
        (lambda shot: shot.kitti_plane() | {"origin": None}, "no georeference.*--origin"),
    ],
)
def test_a_camera_that_cannot_be_used_says_why(conn, shot, load_shot, write, cause):
    with pytest.raises(InputError, match=cause):
        load_shot(write(shot))

    assert one(conn, "SELECT count(*) FROM source") == 0


@pytest.mark.parametrize("write", [Shot.opensfm, Shot.bundler, Shot.kitti_plane])
def test_a_file_that_is_cut_short_is_named(shot, load_shot, write):
    options = write(shot)
    path = options["cameras"]
    path.write_text(path.read_text()[: path.stat().st_size // 2])

    with pytest.raises(InputError, match=f"{path.name} (is cut short|lacks the 12 numbers)"):
        load_shot(options)


def test_an_empty_file_is_named(shot, load_shot):
    options = shot.kitti_plane()
    options["cameras"].write_text("")

    with pytest.raises(InputError, match=r"1\.txt is empty"):
        load_shot(options)


def test_a_mapillary_image_with_only_a_compass_has_a_phones_accuracy(shot):
    options = shot.mapillary(computed_rotation=None, compass_angle=31.5)

    (pose,) = read_cameras(options["cameras"]).values()

    assert pose.cam_from_enu == pytest.approx(rotation_from_angles(31.5, 0, 0))
    assert (pose.angle_accuracy_deg, pose.tilt_accuracy_deg) == (10, 10)


def test_an_origin_turns_the_model(conn, shot, load_shot):
    camera = load_shot(shot.colmap_local())

    assert angles_from_rotation(camera.cam_from_world) == pytest.approx((29.338, -4, 1.5), abs=1e-3)
    assert camera.position[:2] == pytest.approx((585628.41, 4511322.45), abs=0.005)
