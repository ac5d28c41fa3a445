"""Refuses a file that lies nowhere near the rest."""

import psycopg

from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.load_map import MAP_TABLES
from nyc3dgeo.wording import distance

# Few vehicles can be made out beyond this.
_REACH_M = 200
_SAME_REGION_M = 50_000

CRS_REMEDY = (
    "Check that it is the right file, and its coordinate system: a stored one can be wrong, and "
    "--crs (crs in a scene file) overrides it."
)


def check_map_meets_cameras(conn: psycopg.Connection, among: list[int] | None) -> None:
    """Each kind of layer must reach a camera. `among` limits the check to those sources."""
    for path, distance_m, photos in conn.execute(
        """WITH chosen AS (SELECT * FROM source WHERE coalesce(id = ANY(%(among)s), true)),
           nearest AS (
               SELECT DISTINCT ON (s.kind) s.path, c.distance_m, c.photos
               FROM chosen s, LATERAL (
                   SELECT ST_Distance(s.area, c.geom) AS distance_m, own.path AS photos
                   FROM camera c
                   JOIN photo p ON p.camera_id = c.id AND p.active
                   JOIN chosen own ON own.id = p.source_id
                   ORDER BY c.geom <-> s.area LIMIT 1
               ) c
               WHERE s.kind = ANY(%(kinds)s)
               ORDER BY s.kind, c.distance_m
           )
           SELECT * FROM nearest WHERE distance_m > %(reach)s LIMIT 1""",
        {"among": among, "kinds": list(MAP_TABLES), "reach": _REACH_M},
    ):
        raise InputError(
            f"{path} does not overlap the cameras of {photos}: the nearest is "
            f"{distance(distance_m)} away. {CRS_REMEDY}"
        )


def check_near_other_sources(conn: psycopg.Connection, source_id: int) -> None:
    for path, other, distance_m in conn.execute(
        """SELECT s.path, other.path, ST_Distance(s.area, other.area) AS distance_m
           FROM source s JOIN source other ON other.id <> s.id
           WHERE s.id = %s AND s.area IS NOT NULL AND other.area IS NOT NULL
           ORDER BY distance_m LIMIT 1""",
        [source_id],
    ):
        if distance_m > _SAME_REGION_M:
            raise InputError(
                f"{path} does not overlap what is loaded: the nearest, {other}, is "
                f"{distance(distance_m)} away. {CRS_REMEDY} Another region takes another --db."
            )
