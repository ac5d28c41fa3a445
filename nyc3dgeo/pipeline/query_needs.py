"""What each traffic query cannot do without. No answer differs from an answer of none."""

import psycopg

from nyc3dgeo.db.sql_files import question_named
from nyc3dgeo.progress import warn
lazy from nyc3dgeo.pipeline.freshness import warn_if_unmatched

_STREETS = ("street", "There are no streets. Add them with `load osm` or `load centerline`.")
_CURBS = "roadbed UNION ALL SELECT FROM sidewalk UNION ALL SELECT FROM zone WHERE kind = 'curb'"
_TIMES = ("watch WHERE since IS NOT NULL", "The photos have no times, or no time zone.")
_MOTION = (
    "trip",
    "No vehicle was followed while it moved. That takes video, or photos a few seconds apart.",
)
_CERTAINTY = (
    "vehicle HAVING coalesce(min(error_m), 0) <= 2.5",
    "No vehicle is placed to within 2.5 m, the default max_error_m.",
)
# The rows that each needs, and what to say if there are none.
_NEEDS = {
    "counts": (
        ("street UNION ALL SELECT FROM zone WHERE kind = 'count line'",
         "Add count lines with `load zones`, or streets with `load osm`."),
        ("trip UNION ALL SELECT FROM viewshed WHERE is_continuous", _MOTION[1]),
    ),
    "turns": (_STREETS, ("intersection", "No two streets on the map meet."), _MOTION),
    "speeds": (_STREETS, _MOTION),
    "wrong-way": (_STREETS, _MOTION),
    "double-parked": (
        (_CURBS, "It needs real curbs, from `load roadbed`, `load sidewalk` or `load zones`."),
        _TIMES,
        ("watch HAVING max(until) - min(since) >= '20 s'", "It takes at least 20 s of watching."),
        _CERTAINTY,
    ),
    "on-sidewalk": (
        ("sidewalk", "There are no sidewalks. Add them with `load sidewalk`."),
        _CERTAINTY,
    ),
    "blocked": (
        ("zone WHERE kind NOT IN ('curb', 'count line')",
         "There is no lane, stop, crosswalk or loading zone. Add them with `load zones`."),
        _TIMES,
    ),
    "occupancy": (
        ("street UNION ALL SELECT FROM zone WHERE kind IN ('curb', 'loading zone', 'bus stop')",
         "There are no curbs. Add them with `load zones`, or streets with `load osm`."),
        _TIMES,
    ),
    "journeys": (
        ("journey UNION ALL SELECT FROM crossing",
         "No vehicle was seen by two cameras some way apart, or crossed a count line."),
    ),
    "by-hour": (
        ("watch WHERE since >= '1971-01-01'",
         "Nothing has a time of day. Photos need times and a time zone, and tracks --start."),
    ),
}  # fmt: skip


def what_is_missing(conn: psycopg.Connection, name: str) -> str | None:
    anything = ("watch", "Nothing has been watched. Run `nyc3dgeo match`, or `load tracks`.")
    for rows, message in (anything, *_NEEDS.get(question_named(name).name, ())):
        if not conn.execute(f"SELECT FROM {rows} LIMIT 1").rowcount:
            return message
    return None


def warn_of_what_is_missing(conn: psycopg.Connection, name: str, n_rows: int) -> None:
    if conn.execute("SELECT FROM photo LIMIT 1").rowcount:
        warn_if_unmatched(conn)
    if not n_rows and (message := what_is_missing(conn, name)):
        warn(f"{question_named(name).name} cannot be answered. {message}")
    elif conn.execute("SELECT FROM settings WHERE timezone IS NULL").rowcount:
        warn("The database has no time zone, so times are in UTC. Set one with `init --timezone`.")
