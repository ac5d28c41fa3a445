import numpy as np
import pytest

from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.people import people_in
from tests.street import load, load_photos, one, write_cameras, write_photo


@pytest.mark.slow
def test_the_detector_s_pass_and_a_later_look_both_find_the_people(conn, tmp_path, shared_data):
    folder = shared_data / "cameras" / "times-square-unposed"
    load(conn, "photos", folder, cameras=write_cameras(tmp_path / "cameras.csv", ["*"]))
    photo_id = one(conn, "SELECT id FROM photo")

    on_demand = people_in(conn, [photo_id])[photo_id]
    conn.execute("UPDATE photo SET people = NULL")
    detect_photos(conn)
    stored = np.reshape(one(conn, "SELECT people FROM photo"), (-1, 4))

    assert len(on_demand) >= 3
    assert len(stored) >= 3
    assert np.allclose(people_in(conn, [photo_id])[photo_id], stored)


def test_a_photo_that_has_changed_is_not_taken_to_show_nobody(conn, tmp_path):
    load_photos(conn, tmp_path)
    photo_id = one(conn, "SELECT id FROM photo")
    write_photo(tmp_path / "photos" / "a.jpg", seed=9)

    with pytest.raises(InputError, match="has changed"):
        people_in(conn, [photo_id])
