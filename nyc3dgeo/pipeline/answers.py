"""Every traffic query, asked of one scene."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
from geopandas import GeoDataFrame

from nyc3dgeo.db.bulk import to_ewkb
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.db.sql_files import questions
from nyc3dgeo.output.intervals import round_interval
from nyc3dgeo.output.palette import OFFENCES
from nyc3dgeo.pipeline.layers import read_layer
from nyc3dgeo.pipeline.queries import read_query
from nyc3dgeo.pipeline.query_needs import what_is_missing
from nyc3dgeo.pipeline.scope import OWN_PHOTOS, OWN_SIGHTINGS, Scope
from nyc3dgeo.pipeline.traffic import trace_photos

_MOST_COUNT_INTERVALS, _SHORTEST = 16, timedelta(minutes=1)
_OTHER_CAMERAS = f"""FROM viewshed WHERE NOT coalesce(
    source_id = ANY(%(sources)s) OR camera_id IN (SELECT camera_id FROM {OWN_PHOTOS} p), false)"""
_OF_OTHERS = "active AND source_id <> ALL(%(sources)s)"
_OF_VEHICLES = ("presence", "stop", "trip", "passage", "crossing", "turn", "journey")


@dataclass(frozen=True)
class Answers:
    frames: dict[str, GeoDataFrame]  # by the name of each view, the zones and the stops
    missing: dict[str, str]  # why a query has no answer

    @property
    def evidence(self) -> list[str]:
        """The photos that show the offences."""
        return list(pd.concat([self.frames[name].photo for name in OFFENCES]).dropna())


def ask_all(scope: Scope) -> Answers:
    """The queries take in the whole database, so the rest of it is hidden while they run."""
    conn, first, last = scope.conn, scope.times["first"], scope.times["last"]
    with conn.transaction(force_rollback=True):
        _hide_other_scenes(scope)
        frames, missing = {name: read_layer(conn, name) for name in ("zones", "stops")}, {}
        for question in questions().values():
            name, every = question.sql_name, None
            if name == "counts" and first:
                every = round_interval(max((last - first) / _MOST_COUNT_INTERVALS, _SHORTEST))
            frames[name] = read_query(conn, question.name, every=every)
            if reason := what_is_missing(conn, question.name):
                missing[name] = reason
    return Answers(frames, missing)


def _hide_other_scenes(scope: Scope) -> None:
    execute = scope.conn.execute
    values = scope.parameters | {"area": to_ewkb(scope.area, map_crs(scope.conn).srid)}
    execute(
        """DELETE FROM zone USING source WHERE source.id = source_id
           AND source_id <> ALL(%(sources)s)
           AND (scene IS NOT NULL OR NOT zone.area && %(area)s::geometry)""",
        values,
    )
    shared = f"camera_id IN (SELECT camera_id FROM {OWN_PHOTOS} p)"
    if execute(f"SELECT FROM photo WHERE {_OF_OTHERS} AND {shared} LIMIT 1", values).rowcount:
        # A vehicle may be in the photos of both, so its track is cut up again without theirs.
        execute(
            f"""WITH hidden AS (UPDATE photo SET active = false WHERE {_OF_OTHERS} RETURNING id)
                DELETE FROM track_point t USING sighting s JOIN hidden h ON h.id = s.photo_id
                WHERE t.sighting_id = s.id""",
            values,
        )
        trace_photos(scope.conn)
    if not execute(f"DELETE {_OTHER_CAMERAS}", values).rowcount:
        return
    for table in _OF_VEHICLES:
        execute(
            f"""DELETE FROM {table} t
                WHERE NOT EXISTS (SELECT FROM {OWN_SIGHTINGS} s WHERE vehicle_id = t.vehicle_id)""",
            values,
        )
    execute("DELETE FROM presence WHERE viewshed_id NOT IN (SELECT id FROM viewshed)")
