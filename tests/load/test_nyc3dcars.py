import json

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from nyc3dgeo.cli import results
from nyc3dgeo.cli.options import Format
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.scene import read_scene
from nyc3dgeo.pipeline.load import load_scene
from nyc3dgeo.pipeline.stored import read_photos
from tests.street import load, one, write_photo

# A camera that faces north, pitched up 10°, sees a car 5 m east and 20 m north at a known pixel.
EYE = (-73.986, 40.757, -15.0)
CAR = (-73.9859408, 40.7571829, -16.75)
CAR_PIXEL = (753.86, 666.55)
SHIFT = np.array([0.3, -1.1, 0.9])


def camera_columns():
    lon, lat, pitch = np.radians([*EYE[:2], 10])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    forward = np.cos(pitch) * np.cross(up, east) + np.sin(pitch) * up
    rotation = np.array([east, np.cross(east, forward), -forward])
    to_earth = Transformer.from_crs(4979, 4978, always_xy=True)
    unshifted = np.array(to_earth.transform(*EYE)) - SHIFT
    return {
        **{f"r{i + 1}{j + 1}": rotation[i, j] for i in range(3) for j in range(3)},
        **dict(zip(("t1", "t2", "t3"), -rotation @ unshifted, strict=True)),
        "lla": "POINT Z ({} {} {})".format(*to_earth.transform(*unshifted, direction="INVERSE")),
    }


def write_release(folder, **camera):
    """Photos 1 and 2 are the test split, 3 the train split, and 4 was not labelled."""
    camera = camera_columns() | {"width": 1000, "height": 800, "focal": 1000, "k1": 0.1} | camera
    photos = [
        {"id": n, "filename": f"{n}0_o.jpg", "test": test, "dataset_id": 1, "camera_height": height}
        | camera
        for n, test, height in [(1, "t", 1.75), (2, "t", -0.4), (3, "f", 1.75), (4, "", 1.75)]
    ]
    car = {"theta": 397.25, "x1": 0.65, "y1": 0.74, "x2": 0.85, "y2": 0.85, "occlusion": 0}
    car |= {"type_id": 8, "lla": "POINT Z ({} {} {})".format(*CAR)}
    cut = {"x2": 1.2, "occlusion": 3, "type_id": 16}
    sizes = {"tight_length": 15, "tight_width": 6, "tight_height": 5}
    tables = {
        "photos": photos,
        "vehicles": [car | {"pid": pid} for pid in (1, 3, 4, 99)] + [car | cut | {"pid": 1}],
        "datasets": [{"id": 1} | dict(zip(("t1", "t2", "t3"), SHIFT, strict=True)), {"id": 2}],
        "vehicle_types": [{"id": 8, "label": "Sedan"} | sizes, {"id": 16, "label": "gmc"} | sizes],
    }
    (folder / "nyc3dcars-csv").mkdir()
    for name, rows in tables.items():
        pd.DataFrame(rows).to_csv(folder / "nyc3dcars-csv" / f"{name}.csv", index=False)
    for n in range(1, 5):
        write_photo(folder / "times-square" / f"{n}0_o.jpg", (500, 400), seed=n)
    return folder


@pytest.mark.parametrize(
    "change", [{}, {"lla": ""}, {"r11": round(camera_columns()["r11"], 5)}], ids=str
)
def test_a_label_projects_to_its_known_pixel(blank, tmp_path, change):
    load(blank, "nyc3dcars", write_release(tmp_path, **change))

    ((photo_id, *place),) = blank.execute(
        "SELECT photo_id, ST_X(geom), ST_Y(geom), elevation_m FROM labels ORDER BY id LIMIT 1"
    )
    photos = read_photos(blank, [photo_id])
    assert map_crs(blank).srid == 32118
    assert photos.cameras[0].project(place) * 2 == pytest.approx(CAR_PIXEL, abs=0.3)
    assert photos.ground_at_camera_m[0] == pytest.approx(-16.75 + 32.6)


def test_labels_and_splits_are_those_of_the_labelled_photos(blank, tmp_path):
    loaded = load(blank, "nyc3dcars", write_release(tmp_path) / "nyc3dcars-csv")

    assert [part.count for part in loaded.parts] == [4, 3]
    labels = blank.execute(
        """SELECT class, x1, x2, truncated, occlusion, heading_deg, length_m FROM labels
           WHERE photo LIKE '%/10_o.jpg' ORDER BY id"""
    ).fetchall()
    assert labels == [
        ("sedan", 325, 425, 0, 0, 217.25, pytest.approx(4.572)),
        ("suv", 325, 500, 1, 3, 217.25, pytest.approx(4.572)),
    ]
    splits = one(blank, "SELECT array_agg(split ORDER BY name) FROM photo")
    assert splits == ["test", "test", "train", None]
    heights = one(blank, "SELECT array_agg(height_above_ground_m ORDER BY photo) FROM photos")
    assert heights == [1.75, 1.7, 1.75, 1.75]


def test_a_scene_file_names_the_release_and_loads_it_once(blank, tmp_path):
    scene = write_release(tmp_path) / "scene.toml"
    scene.write_text(
        '[nyc3dcars]\npath = "nyc3dcars-csv"\nphotos = "times-square"\nheight_above_ground_m = 2'
    )

    for _ in range(2):
        load_scene(blank, scene, read_scene(scene))

    assert one(blank, "SELECT height_above_ground_m FROM photos WHERE photo = '20_o.jpg'") == 2
    assert one(blank, "SELECT count(*) FROM labels WHERE class <> 'ignore'") == 3
    assert one(blank, "SELECT count(*) FROM label WHERE superseded_at IS NOT NULL") == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"test": "maybe"}, "photos.csv, line 2: test is 'maybe'"),
        ({"dataset_id": 7}, "datasets.csv has no id 7"),
        ({"lla": "0101000"}, "not a WKT point"),
        ({"height": 300}, "cropped or stretched"),
    ],
)
def test_a_damaged_release_is_refused_whole(blank, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        load(blank, "nyc3dcars", write_release(tmp_path, **change))

    assert one(blank, "SELECT count(*) FROM photo") == 0


def test_an_archive_that_is_still_packed_says_so(blank, tmp_path):
    (tmp_path / "nyc3dcars-csv.tar.gz").touch()

    with pytest.raises(InputError, match="Unpack"):
        load(blank, "nyc3dcars", tmp_path / "nyc3dcars-csv.tar.gz")


def test_the_papers_protocol_scores_every_label_of_the_test_split(blank, db, tmp_path, capsys):
    load(blank, "nyc3dcars", write_release(tmp_path))
    blank.execute("UPDATE photo SET place_fingerprint = 'nothing was found'")

    def n_labels(**options):
        results.evaluate(db, style=Format.json, **options)
        return json.loads(capsys.readouterr().out)[0]["labels"]

    paper = results.Protocol.paper
    assert n_labels() == 2
    assert n_labels(split=results.Split.test) == 1
    assert n_labels(protocol=paper) == 2
    assert n_labels(protocol=paper, split=results.Split.all) == 3

    blank.execute("UPDATE photo SET split = NULL")
    assert n_labels(protocol=paper) == 3
    with pytest.raises(InputError, match="Leave --split out"):
        n_labels(split=results.Split.test)
