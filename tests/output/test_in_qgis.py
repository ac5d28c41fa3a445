"""Both projects in real QGIS, on the demo's street with one camera's photos made into a video."""

import shutil
import zipfile
from collections import Counter
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.stations import PHOTO_TIMES_S, START
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.output.pictures import picture_name
from tests.output.afternoon import ODD_NAME, write_afternoon
from tests.output.real_qgis import look_at
from tests.video.clips import write_clip

pytestmark = pytest.mark.slow

DB = "in-qgis"
ODD_PHOTO = """it's <img src=x> "ü" #1.jpg"""
PROMISED = {
    *("Wrong way", "Double-parked", "On the sidewalk", "Vehicles", "Sightings", "Error circles"),
    *("Tracks", "Cameras", "View cones", "Density per 100 m", "Density per cell", "Zones"),
    *("Directions", "Buildings", "Median", "Sidewalk", "Roadbed", "Elevation (m)"),
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    scene = write_scene(tmp_path_factory.mktemp("private-folder"))
    photos, cameras = scene.parent / "photos", pd.read_csv(scene.parent / "cameras.csv")
    frames = sorted(photos.glob("corner_*"))
    times_s = np.subtract(PHOTO_TIMES_S, PHOTO_TIMES_S[0])
    write_clip(scene.parent / "corner.mp4", list(map(read_pixels, frames)), times_s)
    is_filmed = cameras.photo.str.startswith("corner")
    cameras[is_filmed].head(1).assign(photo="*").to_csv(scene.parent / "fixed.csv", index=False)
    for frame in frames:
        frame.unlink()
    (photos / "pole-south_0076.jpg").rename(photos / ODD_PHOTO)
    (photos / "cut.jpg").write_bytes((photos / ODD_PHOTO).read_bytes()[:30_000])
    # With no tags, it has no time.
    Image.open(photos / "crosswalk_0204.jpg").copy().save(photos / "crosswalk_0204.jpg", exif=b"")
    cameras = cameras[~is_filmed].replace("pole-south_0076.jpg", ODD_PHOTO)
    cameras = pd.concat([cameras, cameras.tail(1).assign(photo="cut.jpg")])
    cameras.to_csv(scene.parent / "cameras.csv", index=False)
    median = geopandas.read_file(scene.parent / "map/median.gpkg").head(1)
    median[["geometry"]].assign(name=ODD_NAME, kind="bus lane").to_file(scene.parent / "odd.gpkg")
    start = f"{START + pd.Timedelta(seconds=PHOTO_TIMES_S[0]):%F %T}"
    maps = ("roadbed", "sidewalk", "median", "buildings", "centerline")
    scene.write_text(
        f"""title = '''{ODD_NAME}'''
        timezone = "America/New_York"
        photos = {{ path = "photos", cameras = "cameras.csv" }}
        video = {{ path = "corner.mp4", cameras = "fixed.csv", start = "{start}" }}
        zones.path = "odd.gpkg"
        elevation.path = "map/elevation.tif"
        """
        + "".join(f'{kind}.path = "map/{kind}.gpkg"\n' for kind in maps)
    )
    return scene


@pytest.fixture(scope="module")
def sent(cli, scene, tmp_path_factory):
    """The results, in a colleague's folder."""
    cli("run", scene, "--out", scene.parent / "out", "--db", DB)
    return Path(shutil.move(scene.parent / "out", tmp_path_factory.mktemp("sent") / "100% #2 ü"))


@pytest.fixture(scope="module", params=["on the file", "live"])
def seen(request, cli, sent, tmp_path_factory):
    pictures, project = tmp_path_factory.mktemp("seen"), sent / "project.qgz"
    if request.param == "live":
        project = pictures / "live.qgz"
        cli("qgis", "--out", project, "--db", DB)
    # The slider must not depend on where the colleague is.
    return look_at(project, pictures, TZ="Asia/Tokyo") | {"pictures": pictures, "file": project}


def drawn(seen, name):
    """Which pixels differ from the background."""
    return (read_pixels(seen["pictures"] / f"{name}.png") != (236, 234, 228)).any(axis=2)


def test_every_layer_is_valid_and_draws_something_in_the_first_view(seen):
    assert seen["errors"] == []
    assert seen["crs"] == "EPSG:32118"
    assert [name for name, layer in seen["layers"].items() if not layer["is_valid"]] == []
    assert [name for name in PROMISED if drawn(seen, name).sum() < 200] == []


def test_each_offence_shows_its_own_photo(seen):
    for name in ("Wrong way", "Double-parked", "On the sidewalk"):
        (offence,) = seen["layers"][name]["features"]
        assert Path(*offence["images"]).name == picture_name(offence["values"]["photo"])


def test_a_click_on_a_sighting_shows_its_photo_or_frame_from_beside_the_project(seen):
    sightings = seen["layers"]["Sightings"]["features"]
    folder = seen["file"].with_name(f"{seen['file'].stem}-files")

    assert len({each["values"]["photo"] for each in sightings}) == 24
    for each in sightings:
        assert each["images"] == [str(folder / picture_name(each["values"]["photo"]))]
    assert seen["form_picture_px"] > 400


def test_the_slider_shows_each_sighting_in_its_local_minute_and_untimed_ones_always(seen, sent):
    minutes = Counter(pd.read_csv(sent / "sightings.csv").seen_at.str[11:16].fillna("untimed"))

    assert seen["slider_starts"] == ["15:30:00", "15:31:00", "15:32:00", "15:33:00"]
    assert minutes["untimed"] > 0
    assert [len(each) for each in seen["sightings_by_step"]] == [
        minutes[start[:5]] + minutes["untimed"] for start in seen["slider_starts"]
    ]
    busy, idle = drawn(seen, "step-1"), drawn(seen, "step-2")
    assert busy.sum() > 2 * idle.sum() > 0


def test_names_stay_text(seen):
    photos = [each for each in seen["layers"]["Cameras"]["features"] if ODD_PHOTO in each["text"]]
    (zone,) = seen["layers"]["Zones"]["features"]

    assert len(photos) == 1
    assert ODD_NAME in zone["text"]


def test_nothing_that_is_sent_tells_of_this_machine(scene, sent):
    files = [path.read_bytes() for path in sent.rglob("*") if path.is_file()]
    files.append(zipfile.ZipFile(sent / "project.qgz").read("project.qgs"))
    password = EmbeddedServer().connect(DB).info.password

    assert "cut.jpg cannot be read" in (sent / "report.html").read_text()
    for secret in (scene.parent.name, str(EmbeddedServer().folder), password):
        assert not any(secret.encode() in each for each in files)


def test_with_few_pictures_a_sighting_shows_its_vehicle_and_other_files_stay(cli, sent, tmp_path):
    folder = shutil.copytree(sent / "project-files", tmp_path / "few-files")
    theirs = {folder / "0123456789abcdef.jpg", folder / "mine.jpg"}
    Image.new("RGB", (8, 8)).save(folder / "0123456789abcdef.jpg")
    shutil.copy(folder / picture_name(ODD_PHOTO), folder / "mine.jpg")

    cli("qgis", "--out", tmp_path / "few.qgz", "--pictures", 2, "--db", DB)

    assert theirs < set(folder.glob("*.jpg"))
    assert len(list(folder.glob("*.jpg"))) == len(theirs) + 2 + 3
    sightings = look_at(tmp_path / "few.qgz", tmp_path)["layers"]["Sightings"]["features"]
    stand_ins = [each for each in sightings if "same vehicle at another time" in each["text"]]
    assert len(stand_ins) > 100
    assert all(each["images"] for each in stand_ins)


def test_tracks_with_no_photos_open_too(cli, db, tmp_path):
    cli("run", write_afternoon(tmp_path / "scene"), "--out", tmp_path, "--db", db)

    seen = look_at(tmp_path / "project.qgz", tmp_path) | {"pictures": tmp_path}

    assert seen["title"] == ODD_NAME
    assert [name for name in seen["layers"] if not drawn(seen, name).any()] == []
    assert len(seen["slider_starts"]) == 361
    assert sum(map(len, seen["sightings_by_step"])) == len(pd.read_csv(tmp_path / "sightings.csv"))
