"""The whole job on the rendered street: real loaders, models and SQL."""

import json
import re
import shutil

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import pytest

from nyc3dgeo import Database
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.geometry.vehicle import angle_between_deg
from tests.street import one

DB = "demo-scene"
PHOTO = "pole-south_0076.jpg"
BOX = ["x1", "y1", "x2", "y2"]


@pytest.fixture(scope="module")
def out(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    cli("demo", "--out", folder)
    return folder


@pytest.fixture
def small_scene(out, tmp_path):
    """The demo's map with one of its photos."""
    folder = shutil.copytree(out / "demo-scene", tmp_path / "small")
    for photo in (folder / "photos").iterdir():
        if photo.name != PHOTO:
            photo.unlink()
    return folder


def sighting_of(out, track):
    labels = pd.read_csv(out / "demo-scene/labels.csv").query("photo == @PHOTO and track == @track")
    found = pd.read_csv(out / "sightings.csv").query("photo == @PHOTO")
    overlap = iou(labels[BOX].to_numpy(), found[BOX].to_numpy())[0]
    assert overlap.max() > 0.5
    return found.iloc[overlap.argmax()], labels.iloc[0]


def test_the_demo_is_accurate(cli, out):
    (figures,) = json.loads(cli("evaluate", "--db", DB, "--format", "json").stdout)

    assert figures["labels"] > 100
    assert figures["ap"] > 0.9
    assert figures["position_mean_m"] < 1.0
    assert figures["flips"] < 0.03
    assert figures["idf1"] > 0.9
    assert figures["vehicles"] == pytest.approx(figures["tracks"], rel=0.15)


@pytest.mark.parametrize("track", ["wrong-way", "double-parked", "on-sidewalk"])
def test_each_offender_keeps_its_place_heading_and_score(out, track):
    found, true = sighting_of(out, track)

    miss_m = np.hypot((found.lon - true.lon) * 84_400, (found.lat - true.lat) * 111_000)
    assert miss_m < 0.05 * true.range_m
    assert angle_between_deg(found.heading_deg, true.heading_deg) < 15
    assert found.score > 0.5


@pytest.mark.parametrize("offence", ["wrong-way", "double-parked", "on-sidewalk"])
def test_each_offence_flags_its_offender_alone_and_names_a_photo_of_it(out, offence):
    flags = Database(DB).query(offence)

    assert list(flags.vehicle_id) == [sighting_of(out, offence)[0].vehicle_id]
    labels = pd.read_csv(out / "demo-scene/labels.csv").query("track == @offence and occlusion < 2")
    assert flags.photo[0] in set(labels.photo)


def test_each_offender_is_one_vehicle_with_its_state_and_colour(out):
    vehicles = pd.read_csv(out / "vehicles.csv", index_col="vehicle_id")
    tracks = geopandas.read_file(out / "result.gpkg", layer="tracks").set_index("vehicle_id")
    red, van, suv = (
        vehicles.loc[sighting_of(out, track)[0].vehicle_id]
        for track in ("wrong-way", "double-parked", "on-sidewalk")
    )

    assert (red.state, red.colour, suv.state, suv.colour) == ("moving", "red", "stationary", "blue")
    assert tracks.distance_m[red.name] == pytest.approx(9.55, rel=0.1)
    assert van.n_sightings >= 17
    assert vehicles.n_sightings.sum() == len(pd.read_csv(out / "sightings.csv"))


def test_the_map_tells_on_the_offenders(out):
    assert sighting_of(out, "wrong-way")[0].orientation_score == 0
    assert sighting_of(out, "on-sidewalk")[0].coverage_score < 0.5
    assert sighting_of(out, "double-parked")[0].coverage_score == pytest.approx(1)


def test_the_results_hold_what_the_design_promises(out):
    sightings = pd.read_csv(out / "sightings.csv")
    promised = "photo,x1,y1,x2,y2,score,type,lon,lat,elevation_m,heading_deg,error_m,vehicle_id"
    footprints = geopandas.read_file(out / "result.gpkg", layer="footprints")
    centres = footprints.centroid.to_crs(4326)

    assert set(promised.split(",")) <= set(sightings)
    of_vehicles = "vehicle_id,type,state,lon,lat,heading_deg,error_m,first_seen,last_seen,"
    assert (out / "vehicles.csv").read_text().startswith(of_vehicles)
    assert sightings.score.min() >= 0.5
    assert footprints.crs.to_epsg() == 32118
    assert centres.x.to_numpy() == pytest.approx(sightings.lon.to_numpy(), abs=1e-7)


def test_the_report_needs_no_other_file(out):
    page = (out / "report.html").read_text()

    assert "synthetic" in page.lower()
    assert "Average precision" in page
    assert page.count('src="data:image/jpeg') == len(re.findall(r"\b(?:src|href)=", page)) == 9
    assert page.count('<g class="sighting') == len(pd.read_csv(out / "sightings.csv"))
    assert page.count('<g class="vehicle') == len(pd.read_csv(out / "vehicles.csv"))


def test_the_ablation_ranks_by_each_cue(cli, out):
    rows = json.loads(cli("evaluate", "--ablation", "--db", DB, "--format", "json").stdout)
    by_name = {row["ranking"]: row for row in rows}

    assert len(by_name) == 7
    assert by_name["elevation"]["elevation_mean_m"] < by_name["visual only"]["elevation_mean_m"]
    assert by_name["all cues (paper)"]["recall"] < by_name["visual only"]["recall"]
    assert by_name["fit"]["position_mean_m"] < by_name["all cues (paper)"]["position_mean_m"]


def test_every_format_exports_the_same_points(cli, out, tmp_path):
    expected = pd.read_csv(out / "sightings.csv")
    for name, read in (("a.geojson", geopandas.read_file), ("a.parquet", geopandas.read_parquet)):
        cli("export", tmp_path / name, "--db", DB)
        points = read(tmp_path / name).to_crs(4326).geometry
        assert points.y.to_numpy() == pytest.approx(expected.lat.to_numpy(), abs=1e-7)
    assert "crs" not in json.loads((tmp_path / "a.geojson").read_text())

    cli("export", tmp_path / "all.csv", "--min-score", 0, "--db", DB)
    assert len(pd.read_csv(tmp_path / "all.csv")) > len(expected)


def test_an_export_keeps_other_layers_and_loaded_files(cli, out, tmp_path):
    copy = shutil.copy(out / "result.gpkg", tmp_path)
    cli("export", copy, "--layer", "streets", "--db", DB)
    assert {"streets", "sightings"} <= set(pyogrio.list_layers(copy)[:, 0])

    refusal = cli("export", out / "demo-scene/labels.csv", "--db", DB, status=1).stderr
    assert "a file that was loaded" in refusal


def test_a_run_with_nothing_changed_matches_nothing_again(cli, out, tmp_path):
    log = cli("run", out / "demo-scene", "--out", tmp_path, "--pictures", 0).stderr

    assert "Matching" not in log
    assert (tmp_path / "vehicles.csv").read_text() == (out / "vehicles.csv").read_text()


def test_a_corrected_camera_moves_the_vehicles_without_detecting_again(cli, db, small_scene):
    cli("run", small_scene, "--out", small_scene / "before", "--db", db)
    cameras = pd.read_csv(small_scene / "cameras.csv")
    cameras.assign(lat=cameras.lat + 1e-5).to_csv(small_scene / "cameras.csv", index=False)

    log = cli("run", small_scene, "--out", small_scene / "after", "--db", db).stderr

    before, after = (
        pd.read_csv(small_scene / run / "sightings.csv") for run in ("before", "after")
    )
    assert "Detecting" not in log
    assert after.lat.median() - before.lat.median() == pytest.approx(1e-5, abs=3e-6)

    cli("place", "--method", "paper", "--db", db)
    with open_database(db) as conn:
        assert one(conn, "SELECT bool_and(method = 'paper' AND score = paper_score) FROM sighting")


def test_a_camera_said_to_be_exact_still_places_its_vehicles(cli, db, small_scene):
    cameras = pd.read_csv(small_scene / "cameras.csv")
    cameras.assign(height_accuracy_m=0).to_csv(small_scene / "cameras.csv", index=False)

    cli("run", small_scene, "--out", small_scene / "out", "--db", db)

    found = pd.read_csv(small_scene / "out/sightings.csv")
    assert len(found) > 5
    assert found.elevation_m.notna().all()


def test_bad_photos_are_listed_last_and_names_stay_text(cli, db, small_scene):
    name = "=1+1 <img src=x>.jpg"
    photo = (small_scene / "photos" / PHOTO).rename(small_scene / "photos" / name)
    (small_scene / "photos/cut.jpg").write_bytes(photo.read_bytes()[:30_000])
    row = pd.read_csv(small_scene / "cameras.csv").query("photo == @PHOTO")
    pd.concat([row.assign(photo=name), row.assign(photo="cut.jpg")]).to_csv(
        small_scene / "cameras.csv", index=False
    )
    scene = small_scene / "scene.toml"
    scene.write_text(scene.read_text().split("[labels]")[0])

    log = cli("run", scene, "--out", small_scene / "out", "--db", db).stderr

    assert "cut.jpg cannot be read" in log.splitlines()[-1]
    assert set(pd.read_csv(small_scene / "out/sightings.csv").photo) == {f"'{name}"}
    assert "<img src=x>" not in (small_scene / "out/report.html").read_text()
