"""`run` on tracks alone, whose answers can be worked out from `afternoon.py`."""

import html
import os
import re
import shutil
import zipfile
from datetime import timedelta

import geopandas
import pandas as pd
import pytest

from nyc3dgeo.api import Database
from nyc3dgeo.errors import InputError
from nyc3dgeo.output.figures import durations
from nyc3dgeo.output.flow_sections import counts
from nyc3dgeo.pipeline.live_project import write_live_project
from tests.output.afternoon import ODD_NAME, START, write_afternoon
from tests.street import write_cameras, write_photo

DB = "afternoon"


@pytest.fixture(scope="module")
def out(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("afternoon")
    scene = write_afternoon(folder / "scene")
    timed = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = cli("run", scene, "--out", folder / "out", "--db", DB, env=timed).stderr
    (folder / "log").write_text(log)
    return folder / "out"


def section(out, name):
    return (
        (out / "report.html").read_text().split(f'<section id="{name}">')[1].split("</section>")[0]
    )


def table(out, name):
    rows = re.findall(r"<tr>(.*?)</tr>", section(out, name), re.DOTALL)[1:]
    return [list(map(html.unescape, re.findall(r"<td[^>]*>([^<]*)</td>", row))) for row in rows]


def test_tracks_need_no_model(out):
    imported = re.findall(r"\| +(\w+)$", (out.parent / "log").read_text(), re.MULTILINE)

    assert "geopandas" in imported
    assert not {"torch", "openvino", "transformers"} & set(imported)
    assert len(pd.read_csv(out / "vehicles.csv")) == 9


def test_the_tables_give_what_happened(out):
    assert ["West gate", "eastbound", "6", "60.0", "6 min"] in table(out, "counts")
    assert ["East gate", "eastbound", "4", "40.0", "6 min"] in table(out, "counts")
    assert ["Long Avenue", "westbound", "1", "10.0", "6 min"] in table(out, "counts")
    assert ["Cross Street & Long Avenue", "eastbound", "2", "4"] in table(out, "turns")
    assert table(out, "speeds")[0][:4] == ["Long Avenue", "eastbound", "6", "36 km/h · 22 mph"]
    assert table(out, "journeys") == [["West gate", "East gate", "4", "12 s", "12 s"]]
    assert table(out, "blocked")[0][:4] == [ODD_NAME, "bike lane", "33%", "1"]
    assert table(out, "by_hour")[0][:2] == ["Tuesday 14:00", "9"]
    assert table(out, "coverage")[0][1:3] == ["361", "6 min"]


def test_what_cannot_be_answered_is_not_reported_as_none(out):
    page = (out / "report.html").read_text()

    assert re.search(r"double-parked</strong>:\s*It needs real curbs", section(out, "unanswered"))
    assert re.findall(r"<dt>(Wrong way|Double-parked)</dt><dd>(\w+)", page) == [("Wrong way", "1")]


def test_names_stay_text(out):
    page = (out / "report.html").read_text()

    assert ODD_NAME in html.unescape(page)
    assert '<b>"lane"' not in page


def test_another_scene_in_the_same_place_and_time_changes_nothing(out, tmp_path):
    other = write_afternoon(tmp_path / "other", range(2, 9), START + timedelta(seconds=7))

    Database(DB).run(other, tmp_path / "out")

    assert ["West gate", "eastbound", "7"] in [row[:3] for row in table(tmp_path / "out", "counts")]
    assert len(geopandas.read_file(tmp_path / "out/result.gpkg", layer="wrong_way")) == 1
    assert len(pd.read_csv(tmp_path / "out/vehicles.csv")) == 10
    assert len(Database(DB).query("wrong-way")) == 2


def test_a_project_that_was_saved_in_qgis_is_kept(out, tmp_path, capsys):
    copy = shutil.copytree(out, tmp_path / "copy")
    with zipfile.ZipFile(copy / "project.qgz", "w") as archive:
        archive.writestr("project.qgs", "<qgis>restyled</qgis>")
    saved = (copy / "project.qgz").read_bytes()

    Database(DB).run(out.parent / "scene", copy)
    with Database(DB).connect() as conn, pytest.raises(InputError, match="so it is kept"):
        write_live_project(conn, copy / "project.qgz")

    assert (copy / "project.qgz").read_bytes() == saved
    assert "project.qgz was saved by QGIS" in capsys.readouterr().err


def test_an_interval_that_was_not_watched_is_not_drawn_as_empty():
    starts = pd.to_datetime(["2025-07-01 08:00", "2025-07-01 08:15", "2025-07-01 08:45"], utc=True)
    rows = pd.DataFrame(
        {
            "interval_start": starts,
            "interval_end": starts + timedelta(minutes=15),
            "type": ["van", None, "van"],
            "n_vehicles": [4, 0, 1],
            "observed_s": [900, 900, 100],
        }
    ).assign(unit="count line", zone_id=1, street_id=0, name="Gate", direction="eastbound")

    (chart,) = counts(rows).charts

    drawn = [(label, [p.length for p in bar], watched) for label, bar, watched in chart.columns]
    assert drawn == [
        ("08:00", [100], True),
        ("08:15", [], True),
        ("08:30", [], False),
        ("08:45", [25], False),
    ]


def test_durations_carry_when_rounded():
    assert durations([0.52, 59.6, 3599.7, 5400, None]) == [
        "0.5 s",
        "1 min",
        "1 h",
        "1 h 30 min",
        "–",
    ]


@pytest.mark.slow
def test_a_photo_with_no_time_map_or_vehicle_gives_a_report_and_a_project(db, tmp_path):
    write_photo(tmp_path / "photos/a.jpg")
    write_cameras(tmp_path / "cameras.csv", ["a.jpg"])
    (tmp_path / "scene.toml").write_text('photos = { path = "photos", cameras = "cameras.csv" }')

    Database(db).run(tmp_path, tmp_path / "out")

    assert table(tmp_path / "out", "coverage")[0][1:3] == ["1", "–"]
    assert "wrong-way" in section(tmp_path / "out", "unanswered")
    assert "result.gpkg|layername=photos" in str(
        zipfile.ZipFile(tmp_path / "out/project.qgz").read("project.qgs")
    )
