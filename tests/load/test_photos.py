from datetime import UTC, datetime

import numpy as np
import pytest

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import find_photos, inspect_photo, read_pixels
from tests.street import load, load_photos, lonlat, one, write_cameras, write_photo

NAMES = "SELECT array_agg(photo ORDER BY photo) FROM photos"


def write_labels(path, *rows):
    path.write_text("\n".join(["photo,class,x1,y1,x2,y2,lon,lat", *rows]))
    return path


def test_bad_photos_are_listed_and_the_others_load(conn, tmp_path):
    write_photo(tmp_path / "p/good.jpg")
    write_photo(tmp_path / "p/unposed.jpg", seed=1)
    (tmp_path / "p/corrupt.jpg").write_bytes(b"not a photo")
    (tmp_path / "p/._good.jpg").write_bytes(b"left by macOS")
    cameras = write_cameras(tmp_path / "cameras.csv", ["good.jpg", "corrupt.jpg"])

    corrupt, unposed = load(conn, "photos", tmp_path / "p", cameras=cameras).skipped

    assert one(conn, NAMES) == ["good.jpg"]
    assert "corrupt.jpg is corrupt" in corrupt
    assert "unposed.jpg has no camera in" in unposed


def test_the_frames_of_a_fixed_camera_share_it(conn, tmp_path):
    load_photos(conn, tmp_path, ["a.jpg", "b.jpg"])

    assert one(conn, "SELECT count(*) FROM camera") == 1


def test_a_corrected_camera_updates_the_photo_in_place(conn, tmp_path):
    load_photos(conn, tmp_path)
    photo_id = one(conn, "SELECT id FROM photos")

    cameras = write_cameras(tmp_path / "cameras.csv", ["a.jpg"], heading_deg=40)
    load(conn, "photos", tmp_path / "photos", cameras=cameras)

    assert conn.execute("SELECT id, round(heading_deg) FROM photos").fetchall() == [(photo_id, 40)]
    assert one(conn, "SELECT count(*) FROM camera") == 1


def test_a_renamed_photo_keeps_its_labels(conn, tmp_path):
    load_photos(conn, tmp_path)
    load(conn, "labels", write_labels(tmp_path / "labels.csv", "a.jpg,car,1,1,50,50,,"))
    (tmp_path / "photos/a.jpg").unlink()

    load_photos(conn, tmp_path, ["renamed.jpg"])

    assert one(conn, "SELECT photo FROM labels") == "renamed.jpg"
    assert one(conn, NAMES) == ["renamed.jpg"]


def test_another_folders_photo_of_the_same_name_is_refused(conn, tmp_path):
    load_photos(conn, tmp_path / "monday", ["a.jpg"])

    with pytest.raises(InputError, match="same name as a different photo"):
        load_photos(conn, tmp_path / "tuesday", ["b.jpg", "a.jpg"])

    assert one(conn, NAMES) == ["a.jpg"]


@pytest.mark.parametrize(
    ("tags", "instant"),
    [
        ({"DateTimeOriginal": "2024:07:01 12:00:00"}, "2024-07-01 16:00"),
        ({"DateTimeOriginal": "2024:01:15 12:00:00"}, "2024-01-15 17:00"),
        ({"DateTimeOriginal": "2024:11:03 01:30:00"}, "2024-11-03 05:30"),
        (
            {
                "DateTimeOriginal": "2024:07:01 12:00:00",
                "OffsetTimeOriginal": "+02:00",
                "SubsecTimeOriginal": "05",
            },
            "2024-07-01 10:00:00.05",
        ),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
    ],
)
def test_exif_times_are_in_the_databases_zone(conn, tmp_path, tags, instant):
    load_photos(conn, tmp_path, **tags)

    expected = instant and datetime.fromisoformat(instant).replace(tzinfo=UTC)
    assert one(conn, "SELECT taken_at FROM photos") == expected


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", [0, 3, 6, 8])
def test_the_size_is_that_of_the_displayed_pixels(tmp_path, suffix, orientation):
    path = write_photo(tmp_path / f"a{suffix}", (40, 30), orientation=orientation)
    photo = inspect_photo(path)

    expected = (40, 30) if orientation in (6, 8) else (30, 40)
    assert (photo.height_px, photo.width_px) == read_pixels(path).shape[:2] == expected
    assert read_pixels(path).dtype == np.uint8


def test_a_new_version_of_the_labels_supersedes_the_old_and_deletes_nothing(conn, tmp_path):
    load_photos(conn, tmp_path)
    load(conn, "labels", write_labels(tmp_path / "labels.csv", "a.jpg,car,1,1,50,50,,"))

    load(conn, "labels", write_labels(tmp_path / "labels.csv", "A.JPG,Van,1,1,60,60,,"))

    assert one(conn, "SELECT class FROM labels") == "van"
    assert one(conn, "SELECT count(*) FROM label") == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.jpg,car,1,1,50,50,,", "labels no photo that is loaded"),
        ("a.jpg,car,100,100,50,50,,", "line 2: x2, y2 is not below and right"),
        ("a.jpg,car,0.1,0.1,0.5,0.5,,", "fractions of the photo"),
        ("a.jpg,car,1,1,50,50,{1},{0}".format(*lonlat(0, 9)), "may be swapped"),
    ],
)
def test_bad_labels_are_refused_whole(conn, tmp_path, row, cause):
    load_photos(conn, tmp_path)

    with pytest.raises(InputError, match=cause):
        load(conn, "labels", write_labels(tmp_path / "labels.csv", row))

    assert one(conn, "SELECT count(*) FROM label") == 0


def test_labels_saved_under_a_new_name_are_not_counted_twice(conn, tmp_path):
    load_photos(conn, tmp_path, ["a.jpg", "b.jpg"])
    car, classes = "a.jpg,car,1,1,50,50,,", "SELECT array_agg(class ORDER BY class) FROM labels"
    first = write_labels(tmp_path / "v1.csv", car, "a.jpg,van,60,1,90,50,,", "b.jpg,car,1,1,9,9,,")
    load(conn, "labels", first)

    load(conn, "labels", write_labels(tmp_path / "v2.csv", car, "a.jpg,truck,60,1,99,70,,"))
    load(conn, "labels", write_labels(tmp_path / "buses.csv", "a.jpg,bus,100,1,200,70,,"))
    assert one(conn, classes) == ["bus", "car", "car", "truck"]

    load(conn, "labels", first)
    assert one(conn, classes) == ["bus", "car", "car", "van"]


def test_a_deleted_photo_is_hidden_unless_it_was_searched(conn, tmp_path, capsys):
    load_photos(conn, tmp_path, ["a.jpg", "corrupt.jpg", "searched.jpg"])
    conn.execute("UPDATE photo SET detect_fingerprint = content_hash WHERE name = 'searched.jpg'")
    for name in ("corrupt.jpg", "searched.jpg"):
        (tmp_path / "photos" / name).unlink()

    load_photos(conn, tmp_path)

    assert one(conn, NAMES) == ["a.jpg", "searched.jpg"]
    assert "Kept 1 photo from an earlier load" in capsys.readouterr().err


def test_the_pictures_of_a_project_among_the_photos_are_not_photos(tmp_path):
    for name in ("a.jpg", "out/project-files/a.jpg", "my-files/b.jpg"):
        write_photo(tmp_path / name)
    (tmp_path / "out" / "project.qgz").touch()

    assert list(find_photos(tmp_path)) == ["a.jpg", "my-files/b.jpg"]
