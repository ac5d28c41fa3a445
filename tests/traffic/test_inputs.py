"""`load tracks` and `load zones`."""

import pytest
import shapely
from pytest import approx  # noqa: PT013

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.scene import read_scene
from nyc3dgeo.pipeline.load import load_scene
from tests.street import load, lonlat, one, write_vector
from tests.traffic.town import CURB_LANE, at, drives_east, stands, write_tracks

HERE, THERE = ("{:.8f},{:.8f}".format(*lonlat(x, 0)) for x in (50, 60))


def load_text(conn, folder, text, **options):
    (folder / "own.csv").write_text(text)
    return load(conn, "tracks", folder / "own.csv", **options)


def test_tracks_become_vehicles_with_states_speeds_and_their_own_names(town):
    town.tracks(
        drives_east("007", 0, **{"class": "Box_Truck"}),
        stands("van", 60, CURB_LANE, 0, 9, **{"class": "car"}, length_m=5.9, height_m=2.6),
        stands("once", 70, CURB_LANE, 5, 5),
        stands("walker", 80, -9, 0, 9, **{"class": "pedestrian"}),
    )

    query = (
        "SELECT track, type, state, speed_m_per_s, heading_deg FROM vehicles ORDER BY vehicle_id"
    )
    assert town.conn.execute(query).fetchall() == [
        ("007", "truck", "moving", approx(10), approx(90, abs=0.01)),
        ("van", "van", "stationary", 0, approx(90)),
        ("once", "sedan", "unknown", None, approx(90)),
    ]
    assert one(town.conn, "SELECT count(*) FROM sightings WHERE track = '007'") == 11


@pytest.mark.parametrize(
    "time",
    [
        "2025-06-17 08:00:00",
        "2025/6/17 8:00",
        "2025-06-17T12:00:00Z",
        "2025-06-17 14:00:00+02:00",
        "1750161600",
        "1750161600000",
    ],
)
def test_a_time_may_be_spelled_in_many_ways(town, tmp_path, time):
    load_text(town.conn, tmp_path, f"id,timestamp,longitude,latitude\na,{time},{HERE}\n")

    assert one(town.conn, "SELECT seen_at FROM sightings") == at(0)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"a,6/7/2025 8:00,{HERE}", "line 2: time is '6/7/2025 8:00'.*year first"),
        (f"a,2024-11-03 01:30,{HERE}", "line 2: .*repeat or skip"),
        (f"a,2025-06-17 08:00,{HERE}\na,2025-06-17 08:00,{THERE}", "line 3: .*two places"),
        (f",2025-06-17 08:00,{HERE}", "line 2: track is empty"),
        ("a,2025-06-17 08:00,0,0", "line 2: .*no fix"),
        ("a,2025-06-17 08:00,40.75,-73.98", "swapped"),
    ],
)
def test_bad_tracks_are_refused_and_the_old_ones_stay(town, tmp_path, rows, message):
    load_text(town.conn, tmp_path, f"track,time,lon,lat\nold,2025-06-17 08:00,{HERE}\n")

    with pytest.raises(InputError, match=f"own.csv.*{message}"):
        load_text(town.conn, tmp_path, f"track,time,lon,lat\n{rows}\n")

    assert one(town.conn, "SELECT track FROM vehicles") == "old"


def test_seconds_with_no_start_are_no_time_of_day(town, tmp_path):
    load_text(town.conn, tmp_path, f"track,time_s,lon,lat\na,0,{HERE}\na,1,{THERE}\n")

    assert town.ask("speeds", "median_m_per_s", min_m=5) == [approx(10, abs=0.01)]
    assert town.ask("by-hour", "hour") == []


def test_loading_a_file_again_replaces_its_tracks_alone(town, tmp_path):
    other = write_tracks(tmp_path / "other.csv", drives_east("a", 0, m_per_s=5))
    load(town.conn, "tracks", other, start=at(0))
    town.tracks(drives_east("a", 0), drives_east("b", 0))
    town.tracks(drives_east("a", 0, m_per_s=20))

    assert town.ask("speeds", "n_vehicles median_m_per_s") == [(2, approx(12.5))]
    assert one(town.conn, "SELECT count(DISTINCT vehicle_id) FROM presence") == 2


def test_a_scene_brings_and_drops_its_tracks_and_zones(town, tmp_path):
    write_tracks(tmp_path / "a.csv", drives_east("a", 0))
    write_tracks(tmp_path / "b.csv", drives_east("b", 0), drives_east("c", 5))
    write_vector(tmp_path / "area.gpkg", [shapely.box(0, -20, 200, 20)])
    write_vector(tmp_path / "gate.gpkg", ["LINESTRING(100 7, 100 -7)"])
    scene, counts = tmp_path / "scene.toml", []
    for name in "ba":
        scene.write_text(
            f'[tracks]\npath = "{name}.csv"\nstart = 2025-06-17 08:00:00\narea = "area.gpkg"\n'
            '[zones]\npath = "gate.gpkg"\nkind = "Count_Lines"\n'
        )
        load_scene(town.conn, scene, read_scene(scene))
        counts += town.ask("counts", "name n_vehicles", "zone_id > 0 and n_vehicles > 0")

    assert counts == [("count line 1", 2), ("count line 1", 1)]
    assert town.ask("coverage", "since area_m2") == [(at(0), approx(8000))]


def test_a_map_that_comes_after_the_tracks_applies_to_them(town, tmp_path):
    town.tracks(stands("a", 100, 30, 0, 60))
    load(
        town.conn, "sidewalk", write_vector(tmp_path / "plaza.gpkg", [shapely.box(90, 20, 110, 40)])
    )

    assert town.ask("on-sidewalk", "track") == ["a"]


def test_zones_come_from_every_layer_and_a_line_gets_its_width(town, tmp_path):
    file = tmp_path / "zones.gpkg"
    write_vector(file, ["LINESTRING(0 0, 100 0)"], crs="EPSG:4326", layer="Bike lanes")
    write_vector(file, [shapely.box(0, 0, 4, 10)], layer="b", Name=["=Élan's"], Kind=["CROSSING"])
    load(town.conn, "zones", file)

    assert town.conn.execute(
        "SELECT name, kind, ST_Area(geom) FROM zones ORDER BY id"
    ).fetchall() == [
        ("bike lane 1", "bike lane", approx(150)),
        ("=Élan's", "crosswalk", approx(40)),
    ]


@pytest.mark.parametrize(
    ("kind", "shape", "message"),
    [
        ("taxi rank", "LINESTRING(0 0, 9 0)", "unknown kind 'taxi rank'"),
        ("", "LINESTRING(0 0, 9 0)", "no kind"),
        ("count line", shapely.box(0, 0, 9, 9), "Draw it as a line"),
        ("bus stop", "POINT(0 0)", "is a Point"),
    ],
)
def test_a_zone_that_cannot_be_used_is_named(town, kind, shape, message):
    with pytest.raises(InputError, match=f"zones.gpkg.*{message}"):
        town.zones(("a", kind, shape))
