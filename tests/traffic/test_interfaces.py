"""The same answers from psql, the views, the command and Python."""

import csv
import io
import json
import subprocess

import geopandas
import pytest
import shapely

from nyc3dgeo import Database, Nyc3dgeoError
from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.db.sql_files import SQL_FOLDER, install, questions
from tests.street import CRS, SRID, one
from tests.traffic import town as plan
from tests.traffic.town import CURB_LANE, SECOND_LANE, stands, track

NAME = "busy-town"


@pytest.fixture(scope="module")
def busy(server, tmp_path_factory):
    """Every query has an answer."""
    db, folder = Database(NAME), tmp_path_factory.mktemp("busy")
    db.init(CRS, "America/New_York")
    with db.connect() as conn:
        plan.load_town(conn, folder)
        plan.load_zones(
            conn,
            folder,
            ("a", "count line", "LINESTRING(60 7, 60 -7)"),
            ("b", "count line", "LINESTRING(140 7, 140 -7)"),
            ("Main's lane", "bike lane", shapely.box(20, -4.5, 180, -3)),
        )
    tracks = plan.write_tracks(
        folder / "tracks.csv",
        plan.drives_east("passes", 5),
        track("=against", (0, 0, 100), (20, 0, -100)),
        stands("parked", 100, CURB_LANE, 0, 90),
        stands("van", 100, SECOND_LANE, 0, 90),
        stands("suv", 30, -9, 0, 90),
    )
    db.load("tracks", tracks, start="2025-06-17 08:00")
    return db


@pytest.mark.parametrize("name", questions())
def test_each_query_runs_in_psql_and_is_a_layer_with_a_key(busy, name):
    (psql,) = EmbeddedServer().folder.glob("*/bin/psql")
    url = EmbeddedServer().url(NAME) + "?options=-csearch_path%3Dpublic"
    file = SQL_FOLDER / "analysis" / f"{name}.sql"
    command = [psql, url, "-X", "--csv", "-v", "ON_ERROR_STOP=1", "-f", file]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    frame, view = busy.query(name), questions()[name].sql_name

    ids = [int(row["id"]) for row in csv.DictReader(io.StringIO(printed))]
    assert ids == list(frame.id) == list(range(1, len(frame) + 1)) != []
    assert frame.is_valid.all()
    assert not frame.is_empty.any()
    with busy.connect() as conn:
        assert one(conn, f"SELECT count(*) FROM {view}") == len(frame)
        typed = "SELECT type || srid FROM geometry_columns WHERE f_table_name = %s"
        assert one(conn, typed, view) == f"{frame.geom_type[0].upper()}{SRID}"


def test_in_sql_a_query_takes_named_parameters_and_local_times(busy):
    with EmbeddedServer().connect(NAME) as conn:
        flagged = "SELECT count(*) FROM double_parked(during => %s::tstzrange, min_s => %s)"

        assert one(conn, flagged, "[2025-06-17 08:00, 2025-06-17 09:00)", 90) == 1
        assert one(conn, flagged, "[2025-06-17 08:00, 2025-06-17 09:00)", 91) == 0
        assert one(conn, flagged, "[2025-06-17 12:00, 2025-06-17 13:00)", 90) == 0


def test_the_command_prints_and_exports(cli, busy, tmp_path):
    listed = json.loads(cli("query", "--format", "json").stdout)
    window = "--since", "2025-06-17", "--until", "2025-06-18", "--every", "1h", "--db", NAME
    printed = cli("query", "wrong-way", "--area", "elm st", "--format", "csv", *window).stdout
    cli("query", "blocked", "--set", "min_s=1", "--out", tmp_path / "a.gpkg", *window)

    assert len(listed) == 12
    (row,) = csv.DictReader(io.StringIO(printed))
    assert (row["track"], row["since"]) == ("'=against", "2025-06-17T08:00:00-04:00")
    assert list(geopandas.read_file(tmp_path / "a.gpkg").unit) == ["zone", "event"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("speed", {}, "Did you mean speeds"),
        ("counts", {"every": "15"}, "with its unit"),
        ("counts", {"every": "0 min"}, "a second or more"),
        ("counts", {"since": "yesterday"}, "--since is 'yesterday'"),
        ("counts", {"since": "2025-06-17", "until": "2025-06-17"}, "not after"),
        ("counts", {"area": "Main Street"}, "Did you mean 'MAIN ST'"),
        ("counts", {"area": "40.7,-74,40.8,-73.9"}, "longitude first"),
        ("counts", {"min_s": 1}, "It has min_m"),
        ("counts", {"min_m": "1); DROP TABLE zone; --"}, "Give a number"),
    ],
)
def test_a_question_that_cannot_be_asked_says_why(busy, name, options, message):
    with pytest.raises(Nyc3dgeoError, match=message):
        busy.query(name, **options)


def test_no_answer_is_told_from_an_answer_of_none(conn, db, tmp_path, capsys):
    plan.load_tracks(conn, tmp_path, stands("a", 0, 0, 0, 9))

    assert Database(db).query("on-sidewalk").empty
    assert "on-sidewalk cannot be answered. There are no sidewalks" in capsys.readouterr().err


def test_installing_the_sql_again_keeps_a_view_of_the_users_own(town):
    town.conn.execute("CREATE VIEW mine AS SELECT count(*) AS n FROM speeds")

    install(town.conn)

    assert one(town.conn, "SELECT n FROM mine") == 0
