"""The shipped heads on the detector's boxes, in scenes that they were not trained on."""

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from nyc3dgeo.evaluate.protocol import Predictions, Truth, claims
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.load.photos import read_pixels

CRS_OF_SCENE = {
    "karlsruhe-0001": "EPSG:32632",
    "karlsruhe-0005": "EPSG:32632",
    "karlsruhe-0013": "EPSG:32632",
    "palo-alto": "EPSG:32610",
}


def claimed_labels(found, labels):
    """For each detection, the row of its scored label or a negative number; and their count."""

    def in_one_photo(boxes):
        return np.zeros(len(boxes), int), boxes, *np.zeros((3, len(boxes)))

    truth = Truth(
        *in_one_photo(labels[["x1", "y1", "x2", "y2"]].to_numpy()),
        labels["track"].to_numpy(),
        (labels["class"] == "ignore").to_numpy(),
        *labels[["occlusion", "truncated", "range_m"]].to_numpy().T,
    )
    predictions = Predictions(*in_one_photo(found.boxes), found.scores, np.zeros(len(found)))
    return claims(predictions, truth), truth.scored.sum()


def measure(scenes, detector, heads, photo_step):
    """A row for each scored label that was found, and the number of scored labels."""
    rows, n_scored = [], 0
    for scene, crs in CRS_OF_SCENE.items():
        poses = read_cameras(scenes / scene / "colmap", crs)
        by_photo = list(pd.read_csv(scenes / scene / "labels.csv").groupby("photo"))
        for photo, labels in by_photo[::photo_step]:
            image = read_pixels(scenes / scene / "photos" / photo)
            found = detector.detect(image)
            claimed, count = claimed_labels(found, labels)
            n_scored += count
            hit = claimed >= 0
            seen = heads.describe(image, found.boxes[hit], found.class_probabilities[hit])
            for row, odds in zip(claimed[hit], seen.azimuth_probabilities, strict=True):
                label, pose = labels.iloc[row], poses[photo]
                to_camera_deg = Geod(ellps="WGS84").inv(label.lon, label.lat, pose.lon, pose.lat)[0]
                best_deg = AZIMUTHS_DEG[odds.argmax()]
                error_deg = angle_between_deg(best_deg, label.heading_deg - to_camera_deg)
                doubt = odds[angle_between_deg(best_deg, AZIMUTHS_DEG) > 90].sum()
                rows.append((scene, label.track, error_deg, error_deg > 90, doubt))
    return pd.DataFrame(rows, columns=["scene", "track", "error_deg", "flip", "doubt"]), n_scored


@pytest.mark.slow
def test_real_vehicles_are_found_and_seldom_flipped(shared_data, detector, heads):
    found, n_scored = measure(shared_data / "scenes", detector, heads, photo_step=10)

    figures = {"track": "size", "error_deg": "median", "flip": "mean", "doubt": "mean"}
    print(f"\n{len(found)} of {n_scored} found", found.agg(figures), sep="\n")
    print(found.groupby("scene").agg(figures))
    print(found.groupby(pd.cut(found.doubt, [-1, 0.02, 0.1, 0.3, 1])).agg(figures))
    print("flips per vehicle", found.groupby(["scene", "track"]).flip.mean().mean())
    assert len(found) >= 0.95 * n_scored
    assert found.error_deg.median() < 5
    assert found.flip.mean() <= 0.06
    assert found.doubt.mean() == pytest.approx(found.flip.mean(), abs=0.06)
