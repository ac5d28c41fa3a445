"""Holds a film's counts and stops against what happened."""

from collections import Counter
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import psycopg
import shapely

from benchmarks.filmed_street import COUNT_LINES, FPS, Film, traffic_at
from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.demo.layout import Site
from nyc3dgeo.load.scene import source_of
from nyc3dgeo.pipeline.load import load_source
from nyc3dgeo.pipeline.queries import read_query

_STILL_M_PER_S = 0.5
# A stop is scored if it begins and ends in the film, and mostly shows as a scored label would.
_FARTHEST_M, _MOST_OCCLUSION = 50.0, 1
_SAME_PLACE_M = 3.0
_COMPASS = ("northbound", "eastbound", "southbound", "westbound")


def true_tracks(film: Film) -> pd.DataFrame:
    rows = [
        (track, time_s - film.times_s[0], *vehicle.position[:2], np.hypot(*step) / 0.02)
        for time_s in film.times_s
        for before, after in [(traffic_at(time_s - 0.01), traffic_at(time_s + 0.01))]
        for track, vehicle in after.items()
        if track in before
        for step in [(vehicle.position - before[track].position)[:2]]
    ]
    return pd.DataFrame(rows, columns=["track", "time_s", "x", "y", "speed"])


def counts(
    conn: psycopg.Connection, folder: Path, film: Film, tracks: pd.DataFrame
) -> pd.DataFrame:
    """For each count line and direction, how many crossed and how many were counted."""
    site, true = Site(), Counter[tuple[str, str]]()
    lines = [shapely.LineString(site.to_map(COUNT_LINES[name])) for name in film.count_lines]
    zones = {"name": film.count_lines, "kind": "count line"}
    geopandas.GeoDataFrame(zones, geometry=lines, crs=site.crs.srid).to_file(folder / "lines.gpkg")
    load_source(conn, "zones", source_of("zones", {"path": folder / "lines.gpkg"}))
    for _, track in tracks.groupby("track"):
        xy = track[["x", "y"]].to_numpy()
        for name in film.count_lines:
            if len(xy) > 1 and shapely.LineString(xy).crosses(
                shapely.LineString(COUNT_LINES[name])
            ):
                heading_deg = site.heading_deg(xy[0], np.arctan2(*(xy[-1] - xy[0])[::-1]))
                true[name, _COMPASS[round(float(heading_deg) / 90) % 4]] += 1
    found = read_query(conn, "counts").query("unit == 'count line'")
    counted = found.groupby(["name", "direction"]).n_vehicles.sum()
    table = pd.DataFrame({"true": pd.Series(true), "counted": counted}).fillna(0).astype(int)
    return table[table.any(axis=1)]


def dwells(conn: psycopg.Connection, folder: Path, tracks: pd.DataFrame) -> pd.DataFrame:
    """Each scored stop, and the duration of the stop found there that overlaps it most."""
    shown = pd.read_csv(folder / "shown.csv")
    clear = shown.query(
        f"range_m <= {_FARTHEST_M} and occlusion <= {_MOST_OCCLUSION} and truncated == 0"
    )
    found = read_columns(
        conn,
        """SELECT ARRAY[ST_X(geom), ST_Y(geom)] AS xy, duration_s,
                  date_part('epoch', since - (SELECT min(taken_at) FROM photos)) AS since_s
           FROM stops""",
    )
    xy, since_s = Site().from_map(found["xy"]), found["since_s"]
    rows = []
    for name, still in tracks.query(f"speed < {_STILL_M_PER_S}").groupby("track"):
        first_s, last_s = still.time_s.min(), still.time_s.max()
        n_clear = clear.time_s[clear.track == name].between(first_s, last_s).sum()
        if first_s == 0 or last_s == tracks.time_s.max() or n_clear < len(still) / 2:
            continue
        overlap_s = np.minimum(since_s + found["duration_s"], last_s) - np.maximum(since_s, first_s)
        overlap_s *= np.hypot(*(xy - still[["x", "y"]].mean().to_numpy()).T) < _SAME_PLACE_M
        found_s = found["duration_s"][overlap_s.argmax()] if overlap_s.max() > 0 else 0.0
        rows.append((name, last_s - first_s, found_s, (found_s - last_s + first_s) * FPS))
    return pd.DataFrame(rows, columns=["track", "true_s", "found_s", "error_samples"])
