import numpy as np
import pytest
from PIL import Image

from nyc3dgeo.api import Database
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.output.pictures import blurred, picture_name
from nyc3dgeo.pipeline.people import people_in
from nyc3dgeo.pipeline.project_pictures import choose_photos
from nyc3dgeo.pipeline.shots import from_each, read_shots
from tests.street import load_photos


def detail(image):
    return np.abs(np.diff(image.astype(float), axis=1)).mean()


def test_a_person_loses_their_detail_and_the_rest_keeps_it():
    noise = np.random.default_rng(0).integers(0, 255, (300, 400, 3), dtype=np.uint8)
    people = np.array([(100, 50, 140, 200), (390, 0, 420, 60), (7, 7, 7, 7)]) / (400, 300, 400, 300)

    copy = blurred(noise, people, 400)

    assert detail(copy[50:200, 100:140]) < 2 > detail(copy[:60, 390:])
    assert (copy[:, 160:370] == noise[:, 160:370]).all()
    assert detail(noise[50:200, 100:140]) > 50


def test_the_people_are_blurred_where_they_are_in_a_reduced_copy(conn, tmp_path):
    load_photos(conn, tmp_path)
    conn.execute(
        "UPDATE photo SET people = '{200, 0, 400, 300}', detect_fingerprint = content_hash"
    )

    (shot,) = read_shots(conn, [1])
    copy = shot.pixels(200)

    assert copy.shape == (150, 200, 3)
    assert detail(copy[:, 100:]) < 1 < 10 < detail(copy[:, :80])


def test_a_photo_that_has_changed_is_left_out(conn, tmp_path, capsys):
    load_photos(conn, tmp_path, ["a.jpg", "b.jpg"])
    conn.execute("UPDATE photo SET people = '{}', detect_fingerprint = content_hash")
    Image.new("RGB", (400, 300)).save(tmp_path / "photos/a.jpg")

    made = from_each(read_shots(conn, [1, 2]), lambda shot: (shot.pixels(100), shot.name)[1])

    assert list(made.values()) == ["b.jpg"]
    assert "a.jpg has changed" in capsys.readouterr().err


def test_hours_of_video_keep_every_vehicle_and_offence_within_the_limit():
    # 20,000 frames, with a new vehicle every 40 and one that is parked throughout.
    frames = np.arange(20_000)
    photo_ids, vehicle_ids = np.r_[frames, frames], np.r_[0 * frames, 1 + frames // 40]

    chosen = choose_photos(photo_ids, vehicle_ids, {777}, 600)

    assert len(chosen) == 601
    assert len({frame // 40 for frame in chosen}) == 500
    assert choose_photos(photo_ids, vehicle_ids, {777}, 0) == {777}


@pytest.mark.slow
def test_a_real_cyclist_is_blurred_in_the_project(db, shared_data, tmp_path):
    scene = shared_data / "scenes/karlsruhe-0005"
    (tmp_path / "photos").mkdir()
    photo = min((scene / "photos").iterdir())
    (tmp_path / "photos" / photo.name).symlink_to(photo)
    (tmp_path / "scene.toml").write_text(
        f'photos = {{path = "photos", cameras = "{scene}/colmap", crs = "EPSG:32632"}}'
    )

    Database(db).run(tmp_path, tmp_path / "out")

    with Database(db).connect() as conn:
        (people,) = people_in(conn, [1]).values()
    copy = read_pixels(tmp_path / "out/project-files" / picture_name(photo.name))
    original = np.asarray(Image.open(photo).resize(copy.shape[1::-1]))
    x1, y1, x2, y2 = (max(people, key=lambda box: box[3] - box[1]) * len(copy) / 375).astype(int)
    assert y2 - y1 > 50
    assert detail(copy[y1:y2, x1:x2]) < 0.4 * detail(original[y1:y2, x1:x2])
