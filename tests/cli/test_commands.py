import json
import subprocess
import sys

import pytest
import shapely

from nyc3dgeo.cli.results import export
from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.freshness import PLACE_INPUTS, map_fingerprint
from tests.street import load, load_photos, one, write_cameras, write_vector


def test_help_imports_nothing_heavy():
    listed = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nyc3dgeo", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in listed.stderr.splitlines()}

    assert "typer" in imported
    assert not imported & {"numpy", "psycopg", "rich", "pydantic"}


def test_status_shows_what_is_loaded_and_what_is_missing(cli, db, tmp_path):
    cli("init", "--db", db, "--timezone", "europe/london")
    cli("load", "roadbed", write_vector(tmp_path / "a.gpkg", [shapely.box(0, 0, 9, 9)]), "--db", db)

    rows = {
        row["item"]: row for row in json.loads(cli("status", "--db", db, "--format", "json").stdout)
    }

    assert [rows[item]["value"] for item in ("roadbed", "crs", "driving_side")] == [
        1,
        "EPSG:32618",
        "left",
    ]
    assert "load photos" in rows["photos"]["note"]


def test_bad_input_gets_one_line(cli, db, tmp_path):
    result = cli("load", "osm", tmp_path / "gone.osm", "--db", db, status=1)

    assert result.stderr == f"Error: {tmp_path / 'gone.osm'} does not exist. Check the path.\n"
    assert result.stdout == ""


def test_a_mistyped_database_lists_the_real_ones(cli, db):
    assert db in cli("evaluate", "--db", "typo", status=1).stderr


def test_drop_asks_first(cli, db):
    cli("db", "drop", db, input="n\n", status=1)
    cli("db", "drop", db, input="", status=1)
    assert db in cli("db", "list").stdout

    cli("db", "drop", db, "--yes")
    assert db not in cli("db", "list").stdout


@pytest.mark.parametrize("name", ["cameras.csv", "points.csv"])
def test_an_export_replaces_an_export_but_not_cameras_or_points(conn, db, tmp_path, name):
    load_photos(conn, tmp_path)
    (tmp_path / "points.csv").write_text("X_PX;Y_PX;lon;lat\n1;2;8;49\n")
    before = (tmp_path / name).read_text()

    with pytest.raises(InputError, match="so it is kept"):
        export(tmp_path / name, "photos", db=db)
    for layer in ("photos", "photos", "sightings", "sightings"):
        export(tmp_path / "out.csv", layer, db=db)

    assert (tmp_path / name).read_text() == before


def test_an_export_warns_of_sightings_from_before_a_correction(conn, db, tmp_path, capsys):
    load_photos(conn, tmp_path)
    conn.execute("UPDATE photo SET detect_fingerprint = content_hash")
    conn.execute(f"UPDATE photo SET place_fingerprint = {PLACE_INPUTS}", [map_fingerprint(conn)])
    export(tmp_path / "out.csv", db=db)
    assert "Warning" not in capsys.readouterr().err

    turned = write_cameras(tmp_path / "cameras.csv", ["a.jpg"], heading_deg=40)
    load(conn, "photos", tmp_path / "photos", cameras=turned)
    export(tmp_path / "out.csv", db=db)

    assert "sightings of 1 photo are missing or out of date" in capsys.readouterr().err


def test_detect_needs_photos(cli, db):
    assert "load photos" in cli("detect", "--db", db, status=1).stderr


def test_exported_photos_load_as_cameras_with_their_distortion(conn, db, tmp_path):
    load_photos(conn, tmp_path)
    conn.execute("UPDATE camera SET distortion = '{-0.2, 0.03, 0.0004, 0, 0.01, 0, 0, 0}'")
    export(tmp_path / "out.csv", "photos", db=db)
    conn.execute("UPDATE camera SET distortion[1] = 0")

    load(conn, "photos", tmp_path / "photos", cameras=tmp_path / "out.csv")

    assert one(conn, "SELECT distortion FROM camera") == [-0.2, 0.03, 0.0004, 0, 0.01, 0, 0, 0]


def test_a_new_time_zone_asks_for_the_photos_again(cli, conn, db, tmp_path):
    load_photos(conn, tmp_path)

    assert "Load the photos again" in cli("init", "--timezone", "US/Central", "--db", db).stderr
    assert "such as EST" not in cli("init", "--timezone", "EDT", "--db", db, status=1).stderr


def test_a_bad_option_is_named_as_it_was_typed(conn, tmp_path):
    with pytest.raises(InputError, match=r"^--height-above-ground-m is -1"):
        load(conn, "photos", tmp_path, height_above_ground_m=-1)
