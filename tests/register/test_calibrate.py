import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pyproj import CRS

from benchmarks.calibrate import clicks, errors_m
from nyc3dgeo.cli.calibrate import calibrate as command
from nyc3dgeo.cli.options import Format
from nyc3dgeo.demo.stations import STATIONS
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import NO_DISTORTION, Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.crs import LONLAT, US_FOOT_M, reproject
from nyc3dgeo.load.points import read_points
from nyc3dgeo.pipeline.calibrate import calibrate_photo
from nyc3dgeo.register.calibration import calibrate
from tests.street import load, lonlat, write_raster, write_vector

SIZE = (1280, 720)
CAMERA = Camera(Lens.centred(*SIZE, 900), np.array([0, 0, 7.0]), rotation_from_angles(10, -15, 2))
XY = np.array([(-4, 14), (8, 13), (-12, 38), (24, 35), (3, 22), (6, 50), (14, 20), (-7, 24)])
GROUND = np.column_stack([XY, np.zeros(len(XY))])
ANGLES = ("heading_deg", "pitch_deg", "roll_deg")


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", SIZE).save(tmp_path / "frames" / "a.png")
    return tmp_path / "frames" / "a.png"


def write_points(path, places=GROUND[:6], pixels=None, with_z=False):
    pixels = CAMERA.project(places) if pixels is None else pixels
    rows = [
        (*pixel, *lonlat(x, y), z + 20 if with_z else "")
        for pixel, (x, y, z) in zip(pixels, places, strict=True)
    ]
    lines = [",".join(map(str, row)) for row in rows]
    path.write_text("\n".join(["x_px,y_px,lon,lat,elevation_m", *lines]))
    return path


def assert_is_the_camera(columns):
    assert [columns["lon"], columns["lat"]] == pytest.approx(lonlat(0, 0), abs=3e-7)
    assert [columns[name] for name in ANGLES] == pytest.approx([10, -15, 2], abs=0.05)
    assert columns["height_above_ground_m"] == pytest.approx(7, abs=0.03)
    assert columns["focal_px"] == pytest.approx(900, abs=2)


@pytest.mark.parametrize("station", STATIONS[:2], ids=lambda station: station.name)
def test_six_points_clicked_a_pixel_off_are_good_to_half_a_metre_at_30_m(station):
    true, rng = station.camera, np.random.default_rng(1)
    for _ in range(5):
        places = clicks(true, rng, spread=True)

        solved = calibrate(true.project(places) + rng.normal(size=(6, 2)), places, SIZE)

        assert errors_m(true, solved.camera).max() < 0.5


def test_four_points_on_the_ground_are_enough():
    solved = calibrate(CAMERA.project(GROUND[:4]), GROUND[:4], SIZE).camera

    assert solved.position == pytest.approx(CAMERA.position, abs=0.05)


def test_many_points_show_distortion():
    bent = replace(CAMERA, lens=replace(CAMERA.lens, distortion=(-0.15, *NO_DISTORTION[1:])))
    places = np.vstack([GROUND, [(-8, 25, 7), (18, 25, 8), (4, 30, 9)]])

    lens = calibrate(bent.project(places), places, SIZE).camera.lens

    assert lens.distortion[0] == pytest.approx(-0.15, abs=0.005)


def test_a_misclick_is_named_and_left_out():
    pixels = CAMERA.project(GROUND)
    pixels[4] += (30, -40)

    solved = calibrate(pixels, GROUND, SIZE)

    assert np.flatnonzero(~solved.used).tolist() == [4]
    assert solved.residual_px[4] == pytest.approx(50, abs=0.5)
    assert solved.residual_m[4] > 3
    assert solved.camera.position == pytest.approx(CAMERA.position, abs=0.05)


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        (GROUND[:3], "needs 4 different points"),
        (GROUND[[0, 1, 2, 2]], "needs 4 different points"),
        (np.array([(y / 5, y, 0) for y in (15, 20, 25, 30, 40)]), "collinear"),
        (np.array([*((0, y, 0) for y in (15, 20, 30)), (8, 20, 0)]), "all the points but one"),
    ],
)
def test_points_that_cannot_fix_a_camera_are_refused(places, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(CAMERA.project(places), places, SIZE)


def test_points_off_the_ground_give_an_elevation_too(photo, tmp_path):
    places = np.vstack([GROUND[:4], [(-8, 25, 7), (18, 25, 8)]])

    result, _ = calibrate_photo(None, photo, write_points(tmp_path / "p.csv", places, with_z=True))

    assert_is_the_camera(result.columns)
    assert result.columns["elevation_m"] == pytest.approx(27, abs=0.03)


def test_ground_that_is_only_taken_as_level_leaves_the_tilt_in_doubt(photo, tmp_path):
    columns = calibrate_photo(None, photo, write_points(tmp_path / "p.csv"))[0].columns

    assert_is_the_camera(columns)
    assert np.isnan(columns["elevation_m"])
    assert columns["tilt_accuracy_deg"] > 1


def test_qgis_points_count_upward_in_their_own_crs_and_may_be_disabled(photo, tmp_path):
    feet = reproject([lonlat(x, y) for x, y in XY], LONLAT, CRS(2263))
    feet[7] += 9 / US_FOOT_M
    rows = [
        f"{east},{north},{x},{-y},{int(row != 7)},0,0,0"
        for row, (east, north, x, y) in enumerate(np.hstack([feet, CAMERA.project(GROUND)]))
    ]
    header = f"#CRS: {CRS(2263).to_wkt()}\nmapX,mapY,sourceX,sourceY,enable,dX,dY,residual"
    (tmp_path / "a.points").write_text("\n".join([header, *rows]))

    result, _ = calibrate_photo(None, photo, tmp_path / "a.points")

    assert_is_the_camera(result.columns)
    assert len(result.names) == 7


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (CAMERA.project(GROUND[:6]) * 2, "line 2: pixel .* lies outside the photo"),
        (CAMERA.project(GROUND[:6]) * (1, -1) + (0, SIZE[1]), "y_px counts down"),
        (CAMERA.project(GROUND[[3, 5, 4, 0, 2, 1]]), "no camera sees|mirrored"),
    ],
)
def test_pixels_that_fit_no_camera_are_refused(photo, tmp_path, pixels, cause):
    with pytest.raises(InputError, match=cause):
        calibrate_photo(None, photo, write_points(tmp_path / "p.csv", pixels=pixels))


def test_a_point_in_a_grid_of_feet_has_its_height_in_feet(tmp_path):
    (tmp_path / "p.csv").write_text("X_PX;Y_PX;map_x;map_y;map_z\n5;6;988212,24;211939,28;100")

    points = read_points(tmp_path / "p.csv", SIZE, "EPSG:2263")

    assert points.lonlat[0] == pytest.approx([-73.9857, 40.7484], abs=1e-7)
    assert points.elevation_m[0] == pytest.approx(30.480, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x_px,y_px,lon,lat\n5,6,40.7484,-73.9857", "may be swapped"),
        ("x_px,y_px,map_x,map_y\n5,6,988212,211939", "--crs"),
        ("x_px,y_px,lon,lat,height\n5,6,8,49,3", "from sea level or from the ground"),
    ],
)
def test_doubtful_places_are_refused(tmp_path, text, cause):
    (tmp_path / "p.csv").write_text(text)

    with pytest.raises(InputError, match=cause):
        read_points(tmp_path / "p.csv", SIZE)


def test_the_command_takes_heights_from_the_raster_and_draws_the_map(
    conn, db, photo, tmp_path, capsys
):
    north_m = np.arange(79.5, -20, -1)
    slope = write_raster(tmp_path / "z.tif", np.tile(20 + 0.04 * north_m, (100, 1)).T, -50, 80)
    load(conn, "elevation", slope)
    road = "POLYGON((-3 0,9 0,9 60,-3 60,-3 0))"
    load(conn, "roadbed", write_vector(tmp_path / "road.gpkg", [road]))
    points = write_points(tmp_path / "p.csv", np.column_stack([XY, 0.04 * XY[:, 1]])[:6])

    command(photo, points, tmp_path / "cameras.csv", fixed=True, db=db, style=Format.json)

    assert max(row["residual_px"] for row in json.loads(capsys.readouterr().out)) < 0.2
    x, y = CAMERA.project((9, 30, 1.2)).astype(int)
    picture = np.asarray(Image.open(tmp_path / "a-check.jpg"))
    assert picture[y - 1 : y + 2, x - 1 : x + 2, 0].max() > 150  # the curb
    assert picture[y, x - 30].max() < 30

    load(conn, "photos", photo.parent, cameras=tmp_path / "cameras.csv")
    stored = conn.execute("SELECT to_json(photos) FROM photos").fetchone()[0]
    assert_is_the_camera(stored)


def test_a_second_camera_joins_the_file_and_a_strangers_file_is_kept(db, photo, tmp_path):
    points, out = write_points(tmp_path / "p.csv"), tmp_path / "cameras.csv"
    for name in ("b.png", "c.png", "b.png"):
        photo.with_name(name).write_bytes(photo.read_bytes())
        command(photo.with_name(name), points, out, db=db)
    assert [line.split(",")[0] for line in out.read_text().split()] == ["photo", "b.png", "c.png"]

    before = points.read_text()
    with pytest.raises(InputError, match="was not written by `calibrate`"):
        command(photo, points, points, db=db)
    assert points.read_text() == before
    assert not (tmp_path / "a-check.jpg").exists()


def test_a_fixed_camera_replaces_the_photos_own_row_and_says_so(db, photo, tmp_path, capsys):
    points, out = write_points(tmp_path / "p.csv"), tmp_path / "cameras.csv"
    command(photo, points, out, db=db)
    assert "Replaced" not in capsys.readouterr().err

    command(photo, points, out, fixed=True, db=db)

    assert [line.split(",")[0] for line in out.read_text().split()] == ["photo", "*"]
    assert "Replaced the earlier camera" in capsys.readouterr().err


def test_a_repeated_point_does_not_count_as_a_check(db, photo, tmp_path, capsys):
    points = write_points(tmp_path / "p.csv", GROUND[[0, 1, 2, 3, 3]])

    command(photo, points, tmp_path / "cameras.csv", db=db)

    assert "four points fit almost any mistake" in capsys.readouterr().err
