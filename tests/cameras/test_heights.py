"""Heights that are absent, rough or in another datum. The ground is at 12 m."""

import pytest

from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.stored import read_photos
from tests.street import one

AERIAL = (30.0, -60.0, 0.0)


@pytest.fixture(params=["ground first", "photos first"])
def eye_m(request, conn, load_shot, load_ground):
    """The elevation that placement uses."""

    def settled(options, grade=0.0, **more):
        if request.param == "ground first":
            load_ground(grade)
        load_shot(options, **more)
        load_ground(grade)
        return read_photos(conn, [one(conn, "SELECT id FROM photos")]).cameras[0].position[2]

    return settled


def test_a_camera_32_m_under_the_ground_stands_up_and_blames_the_datum(conn, shot, eye_m, capsys):
    assert eye_m(shot.csv(elevation_m=-20)) == pytest.approx(13.7)

    assert (
        "32.0 m under the ground, so they are probably in another datum" in capsys.readouterr().err
    )
    assert one(conn, "SELECT (elevation_m, height_accuracy_m)::text FROM photos") == "(-20,0.5)"


def test_an_offset_bridges_the_datums(shot, eye_m):
    assert eye_m(shot.csv(elevation_m=-18), elevation_offset_m=32.6) == pytest.approx(14.6)


def test_an_elevation_that_fits_the_raster_is_kept(shot, eye_m):
    assert eye_m(shot.csv(elevation_m=19)) == 19


def test_a_phone_stands_at_eye_height_whatever_its_altitude(shot, eye_m, capsys):
    assert eye_m(shot.phone()) == pytest.approx(13.7)
    assert "at eye height" in capsys.readouterr().err


def test_a_given_height_overrules_the_elevation(shot, eye_m):
    assert eye_m(shot.colmap(), height_above_ground_m=2.5) == pytest.approx(14.5)


def test_a_model_that_counts_z_from_its_camera_has_no_elevation(conn, shot, eye_m):
    assert eye_m(shot.colmap_local(z_m=0)) == pytest.approx(13.7)
    assert one(conn, "SELECT elevation_m FROM photos") is None


@pytest.mark.parametrize("z_m", [2.7, 13.7], ids=["from the origin's ground", "an elevation"])
def test_a_local_model_keeps_its_height_on_a_climbing_street(shot, eye_m, z_m):
    assert eye_m(shot.colmap_local(z_m), grade=0.1) == pytest.approx(13.7, abs=0.01)


def test_the_fourth_number_of_an_origin_is_the_elevation_of_its_floor(shot, eye_m):
    options = shot.colmap_local(z_m=-1)

    assert eye_m(options, origin=f"{options['origin']},20") == pytest.approx(19, abs=1e-3)


def test_a_drone_in_another_datum_falls_back_on_its_climb(shot, eye_m):
    shot.angles_deg, shot.height_m = AERIAL, 80

    assert eye_m(shot.dji(AbsoluteAltitude=60)) == pytest.approx(92)


def test_a_buried_camera_that_looks_down_is_refused(shot, eye_m):
    shot.angles_deg = AERIAL

    with pytest.raises(InputError, match=r"25.0 m under the ground.*datum.*--elevation-offset-m"):
        eye_m(shot.csv(elevation_m=-13))
