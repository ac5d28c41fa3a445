"""Each traffic query on generated tracks, for one street and one day, and over everything.

    python -m benchmarks.queries [--sightings 1000000] [--streets 10] [--days 10]

Each street is watched for an hour or more a day, once a second. Its traffic queues at a light and
goes on or turns into the next block, and vehicles park, double-park and drive the wrong way.
Times are the best of three, with every row fetched. "plain" is the same question asked of the raw
track points, with PostGIS and its indexes alone.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import psycopg
import shapely

from benchmarks.city import CRS, on_map, write_city
from benchmarks.scenes import machine, scratch_database
from nyc3dgeo import Database
from nyc3dgeo.db.sql_files import questions
from nyc3dgeo.pipeline.queries import Asked, run_query

_START = pd.Timestamp("2025-06-02 08:00", tz="America/New_York")
_ROWS_AN_HOUR = 10_000
_PLAIN = {
    "counts": """
        SELECT z.id, date_bin('15 min', seen_at, '2000-01-01'),
               ST_LineCrossingDirection(z.geom, leg), count(DISTINCT vehicle_id)
        FROM (SELECT vehicle_id, seen_at, ST_MakeLine(lag(geom) OVER w, geom) AS leg
              FROM track_point WINDOW w AS (PARTITION BY vehicle_id ORDER BY seen_at)) legs
        JOIN zone z ON z.kind = 'count line' AND ST_Intersects(z.geom, leg) GROUP BY 1, 2, 3""",
    "speeds": """
        SELECT street_id, percentile_cont('{0.5, 0.85}'::float[]) WITHIN GROUP (ORDER BY speed)
        FROM (SELECT s.street_id, avg(t.speed_m_per_s) AS speed
              FROM track_point t JOIN road_segment s ON ST_Intersects(s.zone, t.geom)
              WHERE t.speed_m_per_s > 0.5 GROUP BY 1, t.vehicle_id) each GROUP BY 1""",
    "wrong-way": """
        SELECT vehicle_id FROM track_point t JOIN road_segment s ON ST_Intersects(s.zone, t.geom)
        WHERE t.speed_m_per_s > 0.5 AND NOT s.two_way AND cosd(t.heading_deg - s.heading_deg) < -0.7
        GROUP BY 1 HAVING count(*) > 2""",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sightings", type=int, default=1_000_000)
    parser.add_argument("--streets", type=int, default=10)
    parser.add_argument("--days", type=int, default=10)
    options = parser.parse_args()
    with scratch_database() as name, tempfile.TemporaryDirectory() as folder:
        fill(Database(name), Path(folder), options.sightings, options.streets, options.days)
        print(machine())
        print(measure(Database(name)).round(3).to_string())


def fill(db: Database, folder: Path, n_sightings: int, n_streets: int, n_days: int) -> None:
    db.init(CRS, "America/New_York")
    paths = {kind: source.path for kind, source in write_city(folder)[:3]}
    geopandas.read_file(paths["centerline"]).assign(trafdir="FT").to_file(paths["centerline"])
    for kind, path in paths.items():
        db.load(kind, path)
    corners = np.array([(750.0 * (n // 8), 240.0 * (n % 8)) for n in range(n_streets)])
    shapes = {
        "count line": [shapely.LineString([(x, -5), (x, 5)]) for x in (180, 225)],
        "bike lane": [shapely.box(150, -2.6, 230, -1.1)],
        "curb": [shapely.LineString([(150, -5), (230, -5)])],
    }
    zones = [
        {"kind": kind, "geometry": on_map(shapely.transform(shape, partial(np.add, corner)))}
        for corner in corners
        for kind, each in shapes.items()
        for shape in each
    ]
    geopandas.GeoDataFrame(zones, crs=CRS).to_file(folder / "zones.gpkg")
    db.load("zones", folder / "zones.gpkg")

    rng, hours = np.random.default_rng(0), n_sightings / n_streets / n_days / _ROWS_AN_HOUR
    parts = []
    for street, day in np.ndindex(n_streets, n_days):
        rows = _afternoon(rng, hours * 3600, n_sightings // (n_streets * n_days))
        rows[["x", "y"]] += corners[street]
        rows["track"] = f"{street}-{day}-" + rows.track.astype(str)
        parts.append(rows.assign(time_s=rows.time_s + 86_400 * day, camera=f"street {street}"))
    rows = pd.concat(parts)
    points = geopandas.GeoSeries(on_map(shapely.points(rows.pop("x"), rows.pop("y"))), crs=CRS)
    lonlat = shapely.get_coordinates(points.to_crs(4326)).round(8)
    rows.assign(lon=lonlat[:, 0], lat=lonlat[:, 1]).to_csv(folder / "tracks.csv", index=False)
    start = time.perf_counter()
    summary = db.load("tracks", folder / "tracks.csv", start=_START).summary
    print(f"{summary}: {len(rows):,} rows in {time.perf_counter() - start:.0f} s")


def _afternoon(rng: np.random.Generator, watched_s: float, n_rows: int) -> pd.DataFrame:
    """On the last 100 m of a block that ends at x = 250."""
    tracks: list[np.ndarray] = []
    while n_rows > 0:
        start_s, kind = rng.integers(watched_s), rng.random()
        if kind < 0.04:  # at the curb, outside the curb lane, or on the sidewalk
            place = (
                rng.uniform(155, 225),
                rng.choice([-3.9, 3.9, -1.4, -7], p=[0.5, 0.3, 0.18, 0.02]),
            )
            xy = np.tile(place, (rng.integers(20, 300), 1))
        else:
            along = np.arange(150, 280, rng.uniform(6, 13))
            if kind < 0.25:
                at_light = np.searchsorted(along, rng.uniform(215, 232))
                along = np.insert(along, at_light, [along[at_light]] * rng.integers(3, 30))
            past = (along - 250).clip(0) * (rng.random() < 0.3)
            xy = np.column_stack([along - past, 1 + past])[:: -1 if kind > 0.995 else 1]
        xy = (xy + rng.normal(0, 0.05, xy.shape))[:n_rows]
        times_s = start_s + np.arange(len(xy))
        tracks.append(np.column_stack([np.full(len(xy), len(tracks)), times_s, xy]))
        n_rows -= len(xy)
    rows = pd.DataFrame(np.vstack(tracks), columns=["track", "time_s", "x", "y"])
    return rows.astype({"track": int})


def measure(db: Database) -> pd.DataFrame:
    block = geopandas.GeoSeries([on_map(shapely.box(5, -10, 265, 10))], crs=CRS)
    day = _START.normalize()
    one_day = Asked(day, day + pd.Timedelta(days=1), block)
    figures = {}
    with db.connect() as conn:
        for name in questions():
            figures[name] = {}
            for what, asked in (("one street, one day", one_day), ("everything", Asked())):
                seconds, n_rows = _best_time(partial(run_query, conn, name, asked, {}))
                figures[name] |= {f"{what} s": seconds, f"{what} rows": n_rows}
            if name in _PLAIN:
                figures[name]["plain s"] = _best_time(partial(conn.execute, _PLAIN[name]), 1)[0]
    return pd.DataFrame(figures).T


def _best_time(run: partial[psycopg.Cursor], n_runs: int = 3) -> tuple[float, int]:
    times_s = []
    for _ in range(n_runs):
        start = time.perf_counter()
        n_rows = len(run().fetchall())
        times_s.append(time.perf_counter() - start)
    return min(times_s), n_rows


if __name__ == "__main__":
    main()
