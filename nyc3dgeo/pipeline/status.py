"""What a database holds, what it lacks, and what is amiss in it."""

import psycopg

from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.pipeline.freshness import count_stale, is_matched
from nyc3dgeo.pipeline.problems import find_problems
from nyc3dgeo.wording import counted

_COUNTED = {
    "photos": "photos",
    "detections": "detection d JOIN photos p ON p.id = d.photo_id",
    "sightings": "sightings",
    "vehicles": "vehicles",
    "labels": "labels",
    "roadbed": "roadbed",
    "sidewalk": "sidewalk",
    "median": "median",
    "buildings": "building",
    "streets": "street",
    "elevation_tiles": "elevation_tile",
    "zones": "zone",
}
_WHEN_EMPTY = {
    "photos": "add them with `nyc3dgeo load photos`",
    "labels": "`evaluate` needs them",
    "roadbed": "roads are the streets, widened by their lanes",
    "streets": "no traffic directions; add them with `load osm` or `load centerline`",
    "elevation_tiles": "the ground follows from each camera's height",
}


def status(conn: psycopg.Connection) -> list[dict[str, object]]:
    settings = read_settings(conn)
    counts = {
        name: conn.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0]
        for name, rows in _COUNTED.items()
    }
    notes = {name: note for name, note in _WHEN_EMPTY.items() if not counts[name]}
    if not counts["streets"] and not counts["roadbed"]:
        notes["roadbed"] = "no road coverage; add it with `load roadbed` or `load osm`"
    undetected, unplaced = count_stale(conn)
    if undetected:
        notes["detections"] = f"run `nyc3dgeo detect` for {counted(undetected, 'photo')}"
    if unplaced:
        notes["sightings"] = f"run `nyc3dgeo place` for {counted(unplaced, 'photo')}"
    if not is_matched(conn):
        notes["vehicles"] = "missing or out of date; run `nyc3dgeo match`"
    if settings.timezone is None:
        notes["timezone"] = "photos' times need one; set it with `init --timezone`"
    problems = find_problems(conn)
    values = {
        "database": conn.info.dbname,
        "crs": settings.srid and f"EPSG:{settings.srid}",
        "timezone": settings.timezone and settings.timezone.key,
        "driving_side": settings.driving_side,
        **counts,
        "problems": len(problems),
    }
    return [
        *({"item": k, "value": v, "note": notes.get(k, "")} for k, v in values.items()),
        *({"item": p.name, "value": p.count, "note": p.message} for p in problems),
    ]
