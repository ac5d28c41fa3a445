"""Fingerprints of each stage's inputs, which tell what must be done again."""

import hashlib

import psycopg

from nyc3dgeo import __version__
from nyc3dgeo.db import sql_files
from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.place import CONFIDENT
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted

# Conditions and values on the photo table.
IS_DETECTED = "coalesce(right(detect_fingerprint, length(content_hash)) = content_hash, false)"
# The fingerprint of detections that stand until the photo is searched again.
REOPENED = "'reopened' || content_hash"
_WAITS_FOR_DETECTION = f"(NOT {IS_DETECTED} OR detect_fingerprint = {REOPENED})"
PLACE_INPUTS = "md5(concat(%s::text, camera_id, detect_fingerprint, extract(epoch FROM taken_at)))"
IS_PLACED = f"(right(place_fingerprint, 32) IS NOT DISTINCT FROM {PLACE_INPUTS})"

MATCHED_SIGHTINGS = f"""SELECT s.* FROM sighting s JOIN photo p ON p.id = s.photo_id
                       WHERE p.active AND s.score >= {CONFIDENT}"""


def fingerprint(*inputs: object) -> str:
    """Changes with any of the inputs, and with the version of the code."""
    return lasting_fingerprint(__version__, inputs)


def lasting_fingerprint(*inputs: object) -> str:
    """For what people's work refers to, which an upgrade must find again."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def map_fingerprint(conn: psycopg.Connection) -> str:
    """The parameter of PLACE_INPUTS."""
    layers = conn.execute(
        """SELECT kind, fingerprint FROM source
           WHERE kind NOT IN ('photos', 'video', 'labels', 'zones', 'tracks') ORDER BY 1, 2"""
    ).fetchall()
    return fingerprint(layers, read_settings(conn).driving_side, sql_files.fingerprint())


def ground_fingerprint(conn: psycopg.Connection) -> str:
    query = "SELECT fingerprint FROM source WHERE kind = 'elevation' ORDER BY 1"
    return fingerprint(conn.execute(query).fetchall())


def count_stale(conn: psycopg.Connection) -> tuple[int, int]:
    """How many photos wait for detection, and how many others for placement."""
    ((undetected, unplaced),) = conn.execute(
        f"""SELECT count(*) FILTER (WHERE {_WAITS_FOR_DETECTION}),
                   count(*) FILTER (WHERE NOT {_WAITS_FOR_DETECTION} AND NOT {IS_PLACED})
            FROM photo WHERE active""",
        [map_fingerprint(conn)],
    )
    return undetected, unplaced


def match_fingerprint(conn: psycopg.Connection) -> str:
    """A sighting that is placed again gets a new id, so the ids stand for the rows."""
    (inputs,) = conn.execute(
        f"""SELECT count(*), sum(hashint8extended(id, 0)),
                   (SELECT md5(string_agg(concat(kind, photo_id, box, other_photo_id, other_box),
                                          ' ' ORDER BY id)) FROM correction)
            FROM ({MATCHED_SIGHTINGS}) matched"""
    )
    return fingerprint(inputs) if inputs[0] else ""


def is_matched(conn: psycopg.Connection, matcher: str | None = None) -> bool:
    """Whether the vehicles are up to date, by this matcher or by any."""
    ((stored, used),) = conn.execute("SELECT match_fingerprint, matcher FROM settings")
    current = match_fingerprint(conn)
    return not current or (stored == current and matcher in (None, used))


def warn_if_unmatched(conn: psycopg.Connection) -> None:
    warn_if_stale(conn)
    if not is_matched(conn):
        warn("The vehicles are missing or out of date. Run `nyc3dgeo match`.")


def warn_if_stale(conn: psycopg.Connection) -> None:
    if n_stale := sum(count_stale(conn)):
        warn(
            f"The sightings of {counted(n_stale, 'photo')} are missing or out of date. "
            "Run `nyc3dgeo detect` first."
        )
