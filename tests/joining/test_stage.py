"""The match stage on real PostGIS: a fixed camera, drawn photos, and boxes that are known."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import psycopg
import pytest
from PIL import Image

from nyc3dgeo.cli.results import export
from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.geometry.camera import Lens
from nyc3dgeo.pipeline import comparisons, match
from nyc3dgeo.pipeline.freshness import is_matched
from nyc3dgeo.pipeline.given_boxes import GIVEN
from nyc3dgeo.pipeline.glimpses import read_glimpses
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.pipeline.status import status
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles
from tests.place.scenery import camera, described, seen
from tests.street import ORIGIN, load, one, write_cameras

EYE = camera(1.5, lens=Lens.centred(400, 300, 400))
START = datetime(2025, 6, 17, 12, tzinfo=UTC)
DAY_S = 86_400
# Each paint in RGB and in CIELAB.
RED, BLUE = ((184, 22, 26), (39, 60, 43)), ((26, 92, 186), (40, 16, -55))
PARKED = (-2.5, 10, 45, RED)


def driving(time_s):
    return (3, 12 + 5 * time_s, 90, BLUE)


@pytest.fixture
def shoot(conn, tmp_path):
    """Adds a placed photo for each time, of vehicles given as x, y, yaw in degrees and paint."""
    folder = tmp_path / "photos"
    folder.mkdir()

    def add(shots):
        for time_s, vehicles in shots.items():
            posed = [
                PosedShape(
                    shape_named("compact_sedan"),
                    (*np.add(ORIGIN, (x, y)), 0),
                    np.radians(yaw),
                    paint=rgb,
                )
                for x, y, yaw, (rgb, _) in vehicles
            ]
            drawn = render_vehicles(EYE, posed)
            street = np.random.default_rng(time_s).integers(110, 130, (300, 400, 1), np.uint8)
            pixels = np.where(drawn.instance[..., None] >= 0, drawn.colour, street)
            Image.fromarray(pixels).save(folder / f"{time_s}.png")
        names = [path.name for path in folder.iterdir()]
        load(conn, "photos", folder, cameras=write_cameras(tmp_path / "cameras.csv", names))
        for time_s, vehicles in shots.items():
            boxes, columns = described(seen(EYE, *each[:3]) for each in vehicles)
            columns |= dict(zip(("x1", "y1", "x2", "y2"), boxes.T, strict=True))
            columns["paint"] = np.array([lab for *_, (_, lab) in vehicles])
            photo_id = one(conn, "SELECT id FROM photo WHERE name = %s", f"{time_s}.png")
            copy_columns(conn, "detection", columns | {"photo_id": photo_id, "score": 0.95})
        conn.execute(
            """UPDATE photo SET detector = %s, detect_fingerprint = content_hash,
                                taken_at = %s + split_part(name, '.', 1)::int * interval '1 s'""",
            [GIVEN, START],
        )
        place_photos(conn)

    return add


@pytest.fixture
def street(conn, shoot):
    """A red car is parked and a blue one drives north at 5 m/s, in four photos."""
    shoot({time_s: [PARKED, driving(time_s)] for time_s in range(4)})
    match_sightings(conn)
    return conn


def ids_by_colour(conn):
    return dict(conn.execute("SELECT colour, vehicle_id FROM vehicles").fetchall())


def counts(conn):
    views = ("vehicles", "track_points", "links", "sightings WHERE vehicle_id IS NOT NULL")
    return [one(conn, f"SELECT count(*) FROM {view}") for view in views]


def correct(conn, kind, *sightings):
    boxes = [
        conn.execute(
            f"SELECT photo_id, ARRAY[x1 + 1, y1, x2, y2] FROM sightings WHERE {each}"
        ).fetchone()
        for each in sightings
    ]
    conn.execute(
        """INSERT INTO correction (kind, photo_id, box, other_photo_id, other_box)
           VALUES (%s, %s, %s, %s, %s)""",
        [kind, *boxes[0], *(boxes[1] if kind != "reject" else (None, None))],
    )


def test_every_confident_sighting_gets_a_vehicle_that_sums_it_up(street):
    parked, moving = street.execute(
        """SELECT state, type, n_sightings, first_seen, last_seen, ST_X(geom), ST_Y(geom),
                  heading_deg, length_m, speed_m_per_s
           FROM vehicles ORDER BY colour DESC"""
    ).fetchall()

    assert counts(street) == [2, 8, 6, 8]
    assert parked[:5] == ("stationary", "sedan", 4, START, START + timedelta(seconds=3))
    assert parked[5:7] - ORIGIN == pytest.approx(PARKED[:2], abs=0.4)
    assert parked[7:] == pytest.approx((45, 4.6, 0), rel=0.1)
    assert moving[0] == "moving"
    assert one(street, "SELECT ARRAY[distance_m, speed_m_per_s] FROM tracks") == pytest.approx(
        [15, 5], rel=0.1
    )


def test_sightings_keep_their_own_estimates_and_doubtful_ones_get_no_vehicle(conn, shoot):
    shoot({time_s: [PARKED, driving(time_s)] for time_s in range(3)})
    conn.execute("UPDATE sighting SET score = 0.3 WHERE id = 1")
    estimates = "SELECT id, geom, heading_deg, error_m, length_m FROM sighting ORDER BY id"
    before = conn.execute(estimates).fetchall()

    match_sightings(conn)

    assert conn.execute(estimates).fetchall() == before
    assert one(conn, "SELECT array_agg(id) FROM sighting WHERE vehicle_id IS NULL") == [1]


def test_ids_survive_more_photos_and_placing_again(street, shoot):
    street.execute("UPDATE detection SET last_vehicle_id = last_vehicle_id + 100")
    place_photos(street, again=True)
    match_sightings(street)
    before = ids_by_colour(street)
    assert sorted(before.values()) == [101, 102]

    shoot({4: [PARKED, driving(4), (-2, 25, 0, ((240, 240, 240), (95, 0, 0)))]})
    match_sightings(street)

    assert ids_by_colour(street) == before | {"white": 3}
    assert counts(street) == [3, 11, 8, 11]


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM detection WHERE photo_id = 2",
        "DELETE FROM sighting WHERE photo_id = 2",
        "UPDATE photo SET active = false WHERE id = 2",
    ],
)
def test_no_vehicle_outlives_a_sighting_or_a_photo(street, change):
    before = ids_by_colour(street)

    street.execute(change)

    assert counts(street) == [0, 0, 0, 0]
    match_sightings(street)
    assert counts(street) == [2, 6, 4, 6]
    assert ids_by_colour(street) == before


def test_matching_is_skipped_unless_something_has_changed(street, capsys):
    capsys.readouterr()
    match_sightings(street)
    assert "Matching" not in capsys.readouterr().err

    match_sightings(street, "paper")
    assert "Matching" in capsys.readouterr().err


def test_a_match_that_fails_leaves_the_last_one_whole(street, shoot):
    shoot({4: [PARKED]})
    street.execute("ALTER TABLE link ADD CHECK (false) NOT VALID")
    before = street.execute("SELECT * FROM vehicles").fetchall(), counts(street)

    with pytest.raises(psycopg.errors.CheckViolation):
        match_sightings(street)

    assert (street.execute("SELECT * FROM vehicles").fetchall(), counts(street)) == before
    assert not is_matched(street)


def test_corrections_hold_through_placing_again(street):
    red = "photo = '{}.png' AND x1 < 200".format
    correct(street, "reject", red(0))
    correct(street, "different", red(1), red(2))
    assert not is_matched(street)
    place_photos(street, again=True)

    match_sightings(street)

    ids = [one(street, f"SELECT vehicle_id FROM all_sightings WHERE {red(k)}") for k in range(3)]
    assert ids[0] is None
    assert one(street, f"SELECT score FROM all_sightings WHERE {red(0)}") == 0
    assert None not in ids[1:]
    assert ids[1] != ids[2]

    correct(street, "same", red(2), red(1))
    match_sightings(street)
    assert counts(street) == [2, 7, 5, 7]
    assert one(street, "SELECT count(*) FROM links WHERE decided_by = 'correction'") == 1


def test_status_and_exports_tell_of_vehicles_that_are_out_of_date(street, db, tmp_path, capsys):
    def note():
        return next(row["note"] for row in status(street) if row["item"] == "vehicles")

    export(tmp_path / "a.geojson", "tracks", db=db)
    (track,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert len(track["geometry"]["coordinates"]) == 4
    assert "Warning" not in capsys.readouterr().err + note()

    place_photos(street, again=True)
    export(tmp_path / "a.csv", "vehicles", db=db)

    assert "nyc3dgeo match" in note()
    assert "nyc3dgeo match" in capsys.readouterr().err


def test_the_command_says_what_it_did_or_what_is_missing(cli, conn, db, shoot):
    assert "nyc3dgeo detect" in cli("match", "--db", db, status=1).stderr

    shoot({0: [PARKED]})

    assert "Joined 1 sighting into 1 vehicle" in cli("match", "--db", db).stderr


def test_the_matcher_is_not_loaded_when_nothing_is_in_doubt(street, monkeypatch):
    monkeypatch.setattr(comparisons, "Matcher", lambda *_: pytest.fail("it was loaded"))

    match_sightings(street, again=True)


def test_the_matcher_knows_a_car_a_day_later_unless_its_photos_are_gone(
    conn, shoot, tmp_path, capsys
):
    shoot({time_s: [PARKED] for time_s in (0, 1, DAY_S, DAY_S + 1)})

    match_sightings(conn)
    assert one(conn, "SELECT count(*) FROM links WHERE decided_by = 'matcher'") == 1

    for photo in (tmp_path / "photos").iterdir():
        photo.unlink()
    match_sightings(conn, "paper", again=True)
    assert counts(conn) == [2, 4, 2, 4]
    assert "missing or have changed" in capsys.readouterr().err


def test_the_papers_matcher_gets_no_learned_embedding(street, monkeypatch):
    street.execute("UPDATE detection SET embedding = %s", [bytes(range(128))])
    join, has_embedding = match.join, []

    def watched(observed, *others):
        has_embedding.append(observed.embedding.any())
        return join(observed, *others)

    monkeypatch.setattr(match, "join", watched)
    for matcher in ("paper", "full"):
        match_sightings(street, matcher)

    assert has_embedding == [False, True]


def test_glimpses_show_their_own_vehicles_in_the_order_asked(street, tmp_path):
    query = "SELECT array_agg(id ORDER BY photo, x1) FROM sightings"
    red, blue, changed, *_ = one(street, query)
    Image.new("RGB", (400, 300)).save(tmp_path / "photos/1.png")

    *found, none = read_glimpses(street, [blue, red, changed])

    assert [each.image.mean(axis=(0, 1)).argmax() for each in found] == [2, 0]
    assert none is None


def test_frames_that_share_a_whole_second_are_spread_over_it(conn, shoot):
    shoot({frame: [driving(frame / 3)] for frame in range(6, 12)})
    conn.execute("UPDATE photo SET taken_at = %s + (taken_at - %s) / 3", [START, START])
    conn.execute("UPDATE photo SET taken_at = date_trunc('second', taken_at)")
    place_photos(conn)

    match_sightings(conn)

    assert conn.execute("SELECT n_sightings, speed_m_per_s FROM vehicles").fetchall() == [
        (6, pytest.approx(5, rel=0.2))
    ]
