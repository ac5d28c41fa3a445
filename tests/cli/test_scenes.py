"""Real streets. The bounds hold what is reached, with margin."""

import json

import pandas as pd
import pytest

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
    ("scene", "least_ap", "most_error_m"),
    [
        ("karlsruhe-0001", 0.88, 1.6),
        ("karlsruhe-0005", 0.88, 2.2),
        ("karlsruhe-0013", 0.92, 1.7),
        ("palo-alto", 0.65, 3.5),
    ],
)
def test_accuracy_on_real_streets(cli, db, shared_data, tmp_path, scene, least_ap, most_error_m):
    cli("run", shared_data / "scenes" / scene, "--out", tmp_path, "--db", db)

    (figures,) = json.loads(cli("evaluate", "--db", db, "--format", "json").stdout)

    assert figures["ap"] >= least_ap
    assert figures["position_mean_m"] <= most_error_m
