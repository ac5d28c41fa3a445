"""Hypotheses scored in a second: one set-based query, against a query for each hypothesis.

Every contender works out elevation, coverage and direction for the same footprints, from Python
arrays to Python arrays. Footprints lie on and beside the roads, at any heading.

Usage: python -m benchmarks.sql_scoring [SCENE...]   (a generated city, then each scene)
"""

import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from benchmarks.city import write_city
from benchmarks.scenes import machine
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.db.catalogue import drop_database
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.load.scene import read_scene, scene_file
from nyc3dgeo.load.source import FileSource
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.load import load_source

N_BATCH, N_SINGLY, REPEATS = 20_000, 1_000, 5

# The public functions, which read the same prepared tables as the batch.
OUR_FUNCTIONS = """
    SELECT ground_height(ST_Centroid(f)), road_coverage(f), traffic_deviation(f, %(heading)s)
    FROM (SELECT %(footprint)s::geometry AS f) hypothesis"""

# What one would write for the layers as they are loaded, with their spatial indexes.
PLAIN_SQL = """
    SELECT (SELECT ST_Value(rast, 1, ST_Centroid(f), true, 'bilinear') FROM elevation_tile
            WHERE ST_Intersects(geom, ST_Centroid(f)) LIMIT 1),
           (SELECT ST_Area(ST_Intersection(ST_Union(geom), f)) / ST_Area(f) FROM {roads}
            WHERE ST_Intersects(geom, f)),
           (SELECT degrees(ST_Azimuth(ST_StartPoint(piece.geom), ST_EndPoint(piece.geom)))
                   - %(heading)s
            FROM (SELECT geom FROM street ORDER BY geom <-> ST_Centroid(f) LIMIT 1) nearest,
                 ST_DumpSegments(nearest.geom) piece
            ORDER BY piece.geom <-> ST_Centroid(f) LIMIT 1)
    FROM (SELECT %(footprint)s::geometry AS f) hypothesis"""


def hypotheses(conn: psycopg.Connection) -> tuple[NDArray, NDArray]:
    """Footprint corners and headings, about points spread evenly over the road."""
    random = np.random.default_rng(0)
    on_road = read_columns(
        conn,
        """SELECT ARRAY[ST_X(point.geom), ST_Y(point.geom)] AS xy
           FROM road_surface r, ST_Dump(ST_GeneratePoints(r.geom, (
               ST_Area(r.geom) * %s / (SELECT sum(ST_Area(geom)) FROM road_surface) + 0.5)::int, 1
           )) point""",
        [2 * N_BATCH],
    )["xy"]
    centres = random.choice(on_road, N_BATCH) + random.normal(0, 1.5, (N_BATCH, 2))
    headings_deg = random.uniform(0, 360, N_BATCH)
    return footprint_corners(centres, np.radians(90 - headings_deg), [4.6, 1.8]), headings_deg


def per_second(count: int, work: Callable[[], object]) -> float:
    durations = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        durations.append(time.perf_counter() - start)
    return count / statistics.median(durations)


def measure(name: str, conn: psycopg.Connection) -> dict[str, object]:
    geography, (corners, headings_deg) = Geography(conn, map_crs(conn)), hypotheses(conn)
    has_roadbed = conn.execute("SELECT FROM roadbed LIMIT 1").rowcount

    def singly(query: str, prepare: bool) -> None:
        for footprint, heading in zip(corners[:N_SINGLY], headings_deg, strict=False):
            wkb = to_ewkb(shapely.polygons(footprint), geography.crs.srid)
            conn.execute(query, {"footprint": wkb, "heading": heading}, prepare=prepare).fetchone()

    rest = np.ones((3, N_BATCH))
    batch = per_second(N_BATCH, lambda: geography.score(corners, headings_deg, *rest))
    plain_sql = PLAIN_SQL.format(roads="roadbed" if has_roadbed else "road_surface")
    row: dict[str, object] = {"map": name, "one batch": f"{batch:,.0f}"}
    for title, query, prepare in (
        ("plain SQL each", plain_sql, False),
        ("plain SQL each, prepared", plain_sql, True),
        ("our functions each, prepared", OUR_FUNCTIONS, True),
    ):
        rate = per_second(N_SINGLY, partial(singly, query, prepare))
        row[title] = f"{rate:,.0f} ({batch / rate:.1f}x)"
    return row


def measure_map(name: str, sources: list[tuple[str, FileSource]]) -> dict[str, object]:
    db = f"benchmark-{uuid.uuid4().hex[:8]}"
    try:
        with open_database(db, create=True) as conn:
            for kind, source in sources:
                if kind not in ("photos", "labels"):
                    load_source(conn, kind, source)
            return measure(name, conn)
    finally:
        drop_database(db)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure_map("generated city", write_city(Path(folder)))]
    for path in map(scene_file, map(Path, sys.argv[1:])):
        rows.append(measure_map(path.resolve().parent.name, read_scene(path).sources()))
    print(f"Hypotheses a second, median of {REPEATS} runs, on {machine()}")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main()
