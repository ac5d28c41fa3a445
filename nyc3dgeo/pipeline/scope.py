"""The part of a database that a report or a project covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import psycopg
import shapely
from psycopg.rows import dict_row

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.output.figures import has_date
from nyc3dgeo.output.street_map import MOST_ON_THE_MAP, MapFrame
from nyc3dgeo.place import CONFIDENT

# For the FROM of a query that is run with a scope's parameters.
OWN_SIGHTINGS = """(SELECT * FROM sighting WHERE score >= %(min_score)s
                    AND (photo_id = ANY(%(photos)s) OR source_id = ANY(%(sources)s)))"""
OWN_PHOTOS = "(SELECT * FROM photos WHERE id = ANY(%(photos)s))"

_SURROUNDINGS_M = 200


@dataclass(frozen=True)
class Scope:
    conn: psycopg.Connection
    photo_ids: Sequence[int]
    source_ids: Sequence[int]
    min_score: float = CONFIDENT

    @classmethod
    def whole(cls, conn: psycopg.Connection) -> Scope:
        ((photo_ids, source_ids),) = conn.execute(
            "SELECT ARRAY(SELECT id FROM photo WHERE active), ARRAY(SELECT id FROM source)"
        )
        return cls(conn, photo_ids, source_ids)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"photos": self.photo_ids, "sources": self.source_ids, "min_score": self.min_score}

    def rows(self, query: str, **more: object) -> list[dict[str, Any]]:
        with self.conn.cursor(row_factory=dict_row) as cursor:
            return cursor.execute(query, self.parameters | more).fetchall()

    @cached_property
    def n_sightings(self) -> int:
        return self.rows(f"SELECT count(*) FROM {OWN_SIGHTINGS} s")[0]["count"]

    @cached_property
    def frame(self) -> MapFrame:
        """The first view: the cameras, most of what they saw and all tracks, or else the map."""
        cameras = self._places(
            f"""(SELECT geom FROM {OWN_PHOTOS} p
                 UNION SELECT (ST_DumpPoints(ST_Extent(geom))).geom FROM {OWN_SIGHTINGS} s
                       WHERE photo_id IS NULL)"""
        )
        vehicles = self._places(
            f"(SELECT geom FROM {OWN_SIGHTINGS} s ORDER BY hashint8(id) LIMIT {MOST_ON_THE_MAP})"
        )
        if not len(cameras) + len(vehicles):
            cameras = self._places(
                "(SELECT (ST_DumpPoints(area)).geom FROM source WHERE id = ANY(%(sources)s))"
            )
            if not len(cameras):
                raise InputError(
                    f"The database {self.conn.info.dbname} holds nothing to show. Fill it with "
                    "`nyc3dgeo run` or `nyc3dgeo load`, or pick another with --db."
                )
        return MapFrame.around(cameras, vehicles)

    @cached_property
    def area(self) -> shapely.Geometry:
        """Everything that was seen, and its surroundings."""
        (found,) = self.rows(f"SELECT ST_AsBinary(ST_Extent(geom)) AS box FROM {OWN_SIGHTINGS} s")
        both = [shapely.from_wkb(found["box"]), shapely.box(*self.frame.bounds)]
        return shapely.box(*shapely.total_bounds(both)).buffer(_SURROUNDINGS_M, join_style="mitre")

    @cached_property
    def times(self) -> dict[str, Any]:
        """The `first` and `last` look, and the usual `gap` between two. None where unknown."""
        return self.rows(
            f"""SELECT min(at) AS first, max(at) AS last,
                       percentile_disc(0.5) WITHIN GROUP (ORDER BY gap) AS gap
                FROM (SELECT at, at - lag(at) OVER (ORDER BY at) AS gap, max(at) OVER () AS latest
                      FROM (SELECT taken_at FROM {OWN_PHOTOS} p
                            UNION SELECT seen_at FROM {OWN_SIGHTINGS} s) looks (at)) gaps
                -- What has no clock counts from 1970, which is no part of a dated scene's period.
                WHERE at >= '1971-01-01' OR latest < '1971-01-01'"""
        )[0]

    @cached_property
    def zone(self) -> ZoneInfo:
        """That in which times are shown."""
        is_dated = self.times["first"] is None or has_date(self.times["first"])
        return (is_dated and read_settings(self.conn).timezone) or ZoneInfo("UTC")

    @property
    def local_span(self) -> tuple[datetime, datetime] | None:
        first, last = self.times["first"], self.times["last"]
        return first and (first.astimezone(self.zone), last.astimezone(self.zone))

    @property
    def credit(self) -> str:
        uses_osm = self.conn.execute("SELECT FROM source WHERE kind = 'osm'").rowcount
        return "Streets © OpenStreetMap contributors, ODbL." if uses_osm else ""

    def _places(self, rows: str) -> np.ndarray:
        query = f"SELECT ARRAY[ST_X(geom), ST_Y(geom)] AS xy FROM {rows} own"
        return read_columns(self.conn, query, self.parameters)["xy"].reshape(-1, 2)
