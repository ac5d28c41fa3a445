"""Real streets. The bounds hold what is reached, with margin."""

import json

import pandas as pd
import pytest

from benchmarks import accuracy
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.geometry.boxes import iou

BOX = ["x1", "y1", "x2", "y2"]


def test_times_squares_labelled_vehicles_land_on_the_roadbed(cli, db, shared_data, tmp_path):
    scene = shared_data / "scenes/times-square"
    cli("run", scene / "scene.toml", "--out", tmp_path, "--db", db)

    found, labels = pd.read_csv(tmp_path / "sightings.csv"), pd.read_csv(scene / "labels.csv")
    overlap = iou(labels[BOX].to_numpy(), found[BOX].to_numpy())

    assert overlap.max(axis=1).min() >= 0.5
    assert found.coverage_score[overlap.argmax(axis=1)].min() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scene", "least_ap", "most_error_m", "most_flips"),
    [
        ("karlsruhe-0001", 0.9, 1.3, 0.03),
        ("karlsruhe-0005", 0.88, 1.75, 0.03),
        ("karlsruhe-0013", 0.92, 1.05, 0.03),
        ("palo-alto", 0.8, 2.4, 0.07),
    ],
)
def test_accuracy_on_real_streets(
    cli, db, shared_data, tmp_path, scene, least_ap, most_error_m, most_flips
):
    cli("run", shared_data / "scenes" / scene, "--out", tmp_path, "--db", db)

    rows = json.loads(cli("evaluate", "--ablation", "--db", db, "--format", "json").stdout)

    by_name = {row["ranking"]: row for row in rows}
    fit, paper, visual = by_name["fit"], by_name["all cues (paper)"], by_name["visual only"]
    assert fit["ap"] >= max(least_ap, visual["ap"] - 0.01)
    assert fit["position_mean_m"] <= min(most_error_m, 0.7 * paper["position_mean_m"])
    assert fit["flips"] <= most_flips
    assert fit["aos"] >= 0.97 * fit["ap"]
    assert fit["inside_error_m"] >= 0.75

    (joined,) = json.loads(cli("evaluate", "--db", db, "--format", "json").stdout)
    assert joined["idf1"] >= 0.9
    assert joined["vehicles"] == pytest.approx(joined["tracks"], rel=0.25)
    assert joined["fused_median_m"] <= 1.0


def test_vehicles_seen_from_a_pole_are_within_a_metre(cli, db, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("run", accuracy.pole_scene(shared_data), "--out", "results", "--db", db)

    (figures,) = json.loads(cli("evaluate", "--db", db, "--format", "json").stdout)

    assert figures["ap"] > 0.9
    assert figures["position_mean_m"] <= 1.0


@pytest.mark.slow
def test_most_vehicles_in_small_frames_are_found(cli, db, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("run", accuracy.small_frames_scene(shared_data), "--out", "results", "--db", db)

    with open_database(db) as conn:
        _, confident, at_all = accuracy.found_in_small_frames(conn)

    assert confident >= 0.8
    assert at_all >= 0.89


@pytest.mark.slow
def test_a_drones_vehicles_are_found_in_tiles(cli, db, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flight = shared_data / "cameras/drone"
    photos = {"path": flight / "images", "cameras": flight / "opensfm/reconstruction.json"}
    scene = accuracy.scene_for(
        "drone", photos=photos, elevation={"path": flight / "odm_dem/dsm.tif"}
    )

    cli("run", scene, "--out", "results", "--db", db, timeout=900)

    assert len(pd.read_csv("results/sightings.csv")) >= 15
