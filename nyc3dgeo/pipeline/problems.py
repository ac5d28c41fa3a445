"""What is amiss between files that each load well."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.geometry.crs import US_FOOT_M, in_new_york
from nyc3dgeo.load.cameras import heights
from nyc3dgeo.pipeline.camera_moves import camera_moves
from nyc3dgeo.pipeline.checks import CRS_REMEDY
from nyc3dgeo.pipeline.load_map import MAP_TABLES
from nyc3dgeo.wording import counted, distance

# The layers that should lie under every camera.
_UNDERFOOT = {"roadbed": ["roadbed"], "streets": ["centerline", "osm"], "elevation": ["elevation"]}
_OFF_THE_MAP_M = 50
_HIGHEST_FLIGHT_M = 500
_NEW_YORKS_SUMMIT_M = 130  # Todt Hill, and a little more
_SAMPLES = 500
_OTHER_ELEVATION = "the other elevation data"
_DATUM_REMEDY = (
    "Their elevations may be in another datum than the ground's, or either may be in feet. Load "
    "them with --elevation-offset-m or --height-above-ground-m, or the ground with --unit."
)


@dataclass(frozen=True)
class Problem:
    name: str
    count: int  # of the photos or the files that it concerns
    message: str


def find_problems(conn: psycopg.Connection) -> list[Problem]:
    checks = (
        _layers_apart,
        _heights_in_another_unit,
        _cameras_off_the_map,
        _cameras_off_the_ground,
        _cameras_moved,
    )
    return [problem for check in checks for problem in check(conn)]


def _cameras_moved(conn: psycopg.Connection) -> Iterator[Problem]:
    return (Problem("camera_moved", *move) for move in camera_moves(conn))


def _cameras_off_the_map(conn: psycopg.Connection) -> Iterator[Problem]:
    for layer, kinds in _UNDERFOOT.items():
        ((count, farthest_m, name),) = conn.execute(
            """SELECT count(*), max(off_m), (array_agg(photo ORDER BY off_m DESC, photo))[1]
               FROM photos p, LATERAL (
                   SELECT min(ST_Distance(area, p.geom)) AS off_m FROM source WHERE kind = ANY(%s)
               ) nearest
               WHERE off_m > %s""",
            [kinds, _OFF_THE_MAP_M],
        )
        if count:
            yield Problem(
                "cameras_off_map",
                count,
                f"{counted(count, 'photo')} taken outside the {layer}, {name} by "
                f"{distance(farthest_m)}. Load the {layer} there, or correct the positions.",
            )


def _cameras_off_the_ground(conn: psycopg.Connection) -> Iterator[Problem]:
    """A camera that was stood at street level is judged by the elevation that it came with."""
    cameras = read_columns(
        conn,
        """SELECT photo, sind(pitch_deg) AS rise, is_stood,
                  coalesce(CASE WHEN NOT is_stood THEN height_above_ground_m END,
                           elevation_m - ground_height(geom)) AS above_m
           FROM photos, LATERAL (SELECT height_note IS NOT DISTINCT FROM %s AS is_stood) noted
           ORDER BY photo""",
        [heights.OTHER_DATUM],
    )
    above_m = cameras["above_m"]
    aloft = [
        row
        for row in np.flatnonzero(above_m > heights.HIGHEST_POLE_M)
        if above_m[row] > _HIGHEST_FLIGHT_M or not heights.looks_down(cameras["rise"][row])
    ]
    for name, side, rows in (
        ("cameras_underground", "under", np.flatnonzero(above_m < 0)),
        ("cameras_aloft", "above", np.array(aloft, dtype=int)),
    ):
        if len(rows):
            worst = rows[np.abs(above_m[rows]).argmax()]
            stood = " They are stood at street level for now." * bool(
                cameras["is_stood"][rows].all()
            )
            yield Problem(
                name,
                len(rows),
                f"{counted(len(rows), 'photo')} taken {side} the ground, {cameras['photo'][worst]} "
                f"by {abs(above_m[worst]):.1f} m.{stood} {_DATUM_REMEDY}",
            )


def _layers_apart(conn: psycopg.Connection) -> Iterator[Problem]:
    """Files of one kind may be neighbouring tiles, so each kind counts as a whole."""
    for path, other, distance_m in conn.execute(
        """WITH layer AS (SELECT * FROM source WHERE kind = ANY(%s)), nearest AS (
               SELECT DISTINCT ON (a.kind, b.kind)
                      a.path, b.path AS other, ST_Distance(a.area, b.area) AS distance_m
               FROM layer a JOIN layer b ON a.kind < b.kind
               ORDER BY a.kind, b.kind, distance_m
           )
           SELECT * FROM nearest WHERE distance_m > %s""",
        [list(MAP_TABLES), _OFF_THE_MAP_M],
    ):
        message = f"{path} and {other} do not overlap: they are {distance(distance_m)} apart."
        yield Problem("layers_apart", 2, f"{message} {CRS_REMEDY}")


def _heights_in_another_unit(conn: psycopg.Connection) -> Iterator[Problem]:
    for source_id, path in conn.execute(
        "SELECT id, path FROM source WHERE kind = 'elevation' ORDER BY id"
    ).fetchall():
        if found := next(_unit_evidence(conn, source_id), None):
            unit, evidence = found
            yield Problem(
                "height_unit",
                1,
                f"The heights of {path} look like {'feet' if unit == 'ft' else 'metres'}: "
                f"{evidence}. If so, load it again with --unit {unit} (unit in a scene file).",
            )


# Places whose ground is known from something other than the source %(id)s.
_WITNESSES = {
    "the cameras' elevations": f"""
        SELECT geom, elevation_m - {heights.EYE_HEIGHT_M} AS ground_m FROM photos""",
    "the buildings' ground": """
        SELECT ST_PointOnSurface(geom) AS geom, ground_elevation_m AS ground_m FROM building
        WHERE geom && (SELECT area FROM source WHERE id = %(id)s)""",
    _OTHER_ELEVATION: """
        SELECT place.geom, ST_Value(t.rast, place.geom) AS ground_m
        FROM source own
        JOIN source other ON other.kind = own.kind AND other.id <> own.id
                         AND ST_Relate(own.area, other.area, '2********')
        CROSS JOIN ST_Dump(
            ST_GeneratePoints(ST_Intersection(own.area, other.area), %(samples)s, 1)) place
        JOIN elevation_tile t ON t.source_id = other.id AND ST_Intersects(t.geom, place.geom)
        WHERE own.id = %(id)s""",
}


def _unit_evidence(conn: psycopg.Connection, source_id: int) -> Iterator[tuple[str, str]]:
    """The unit that the source's heights seem to have and were not read in, and why."""
    keys = {"id": source_id, "samples": _SAMPLES}
    for witness, places in _WITNESSES.items():
        pairs = read_columns(
            conn,
            f"""SELECT * FROM (
                    SELECT ST_Value(t.rast, w.geom) AS read_m, w.ground_m
                    FROM ({places}) w JOIN elevation_tile t ON ST_Intersects(t.geom, w.geom)
                    WHERE t.source_id = %(id)s
                ) pair
                WHERE read_m + ground_m IS NOT NULL LIMIT %(samples)s""",
            keys,
        )
        if _agree_once_scaled(US_FOOT_M, **pairs):
            yield "ft", f"as feet they agree with {witness}"
        # Between two rasters, that would be the other one's fault seen from this side.
        elif witness != _OTHER_ELEVATION and _agree_once_scaled(1 / US_FOOT_M, **pairs):
            yield "m", f"as metres they agree with {witness}"

    highest = conn.execute(
        """SELECT (ST_SummaryStats(rast)).min AS height_m, ST_X(lonlat), ST_Y(lonlat)
           FROM (SELECT * FROM elevation_tile WHERE source_id = %(id)s LIMIT %(samples)s) t,
                ST_Transform(ST_Centroid(geom), 4326) AS lonlat
           ORDER BY height_m DESC LIMIT 1""",
        keys,
    )
    for height_m, lon, lat in highest:
        if height_m > _NEW_YORKS_SUMMIT_M and in_new_york(lon, lat):
            yield "ft", f"they reach {height_m:.0f} m, higher than any ground in New York City"


def _agree_once_scaled(scale: float, read_m: NDArray, ground_m: NDArray) -> bool:
    if not len(read_m):
        return False
    as_read_m, scaled_m = (np.median(np.abs(read_m * k - ground_m)) for k in (1, scale))
    return bool(as_read_m > 3 and scaled_m < 1 + 0.05 * as_read_m)
