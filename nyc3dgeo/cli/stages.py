"""`detect`, `place` and `match`."""

from nyc3dgeo.cli.options import (
    Db,
    Detector,
    Device,
    Heads,
    MatcherOption,
    Method,
    MethodOption,
)
from nyc3dgeo.cli.printing import list_skipped
from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.errors import InputError
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.db.connection import open_database
lazy from nyc3dgeo.detect.models import Models
lazy from nyc3dgeo.pipeline.detect import detect_photos
lazy from nyc3dgeo.pipeline.freshness import match_fingerprint, warn_if_stale
lazy from nyc3dgeo.pipeline.match import match_sightings
lazy from nyc3dgeo.pipeline.place import place_photos
lazy from nyc3dgeo.progress import say

_NEXT = "Join their sightings into vehicles with `nyc3dgeo match`."


def detect(
    db: Db = None,
    detector: Detector = DEFAULT_DETECTOR,
    heads: Heads = None,
    device: Device = CPU,
    method: MethodOption = Method.fit,
) -> None:
    """Find the vehicles in photos that are new or changed, then place them."""
    with open_database(db, write=True) as conn:
        if not conn.execute("SELECT FROM photos LIMIT 1").rowcount:
            raise InputError(
                f"The database {conn.info.dbname} has no photos. Add them with "
                "`nyc3dgeo load photos`, or pick another database with --db."
            )
        detected = detect_photos(conn, Models(detector, heads, device))
        n_placed = place_photos(conn, method.value)
    say(f"Searched {counted(detected.n_photos, 'photo')}, and placed the vehicles of {n_placed:,}.")
    if n_placed:
        say(_NEXT)
    list_skipped(detected.skipped)


def place(db: Db = None, method: MethodOption = Method.fit) -> None:
    """Place the stored detections again, with the current cameras and map."""
    with open_database(db, write=True) as conn:
        n_placed = place_photos(conn, method.value, again=True)
        warn_if_stale(conn)
    if not n_placed:
        raise InputError("There are no detections to place. Run `nyc3dgeo detect` first.")
    say(f"Placed the vehicles of {counted(n_placed, 'photo')}. {_NEXT}")


def match(db: Db = None, matcher: MatcherOption = None, device: Device = CPU) -> None:
    """Join the confident sightings into vehicles, with their places, tracks and speeds."""
    with open_database(db, write=True) as conn:
        if not match_fingerprint(conn):
            raise InputError(
                f"The database {conn.info.dbname} has no confident sightings to match. Run "
                "`nyc3dgeo detect` first, or pick another database with --db."
            )
        match_sightings(conn, matcher, device, again=True)
        warn_if_stale(conn)
        ((n_sightings, n_vehicles),) = conn.execute(
            "SELECT coalesce(sum(n_sightings), 0), count(*) FROM vehicles"
        )
    say(f"Joined {counted(n_sightings, 'sighting')} into {counted(n_vehicles, 'vehicle')}.")
