"""A crossing to work out on paper, and tracks on it.

MAIN ST runs east and west along y = 0, two-way, with its curbs at y = ±7 and sidewalks out to ±11.
Its blocks are 200 m long. ELM ST runs north along x = 0, one-way, with its curbs at x = ±4.
"""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import shapely

from nyc3dgeo.geometry.crs import US_FOOT_M, MapCRS
from nyc3dgeo.pipeline.queries import read_query
from tests.street import CRS, ORIGIN, load, on_map, write_vector

START = datetime(2025, 6, 17, 8, tzinfo=ZoneInfo("America/New_York"))  # a Tuesday
CURB_LANE, SECOND_LANE = -5.9, -3.3  # eastbound

_MAP = MapCRS(CRS)


def load_town(conn, folder, kinds=("roadbed", "sidewalk", "centerline")):
    paved = shapely.box(-200, -7, 200, 7) | shapely.box(-4, -200, 4, 200)
    lines = ["(-200 0, 0 0)", "(0 0, 200 0)", "(0 -200, 0 0)", "(0 0, 0 200)"]
    layers = {
        "roadbed": ([paved], {}),
        "sidewalk": (shapely.get_parts(shapely.box(-200, -11, 200, 11) - paved), {}),
        "centerline": (
            [f"LINESTRING{line}" for line in lines],
            {
                "name": ["MAIN ST", "MAIN ST", "ELM ST", "ELM ST"],
                "trafdir": ["TW", "TW", "FT", "FT"],
                "streetwidth": np.array([14, 14, 8, 8]) / US_FOOT_M,
            },
        ),
    }
    for kind in kinds:
        shapes, columns = layers[kind]
        load(conn, kind, write_vector(folder / f"{kind}.gpkg", shapes, **columns))


def load_zones(conn, folder, *zones):
    """Each is a name, a kind and a shape."""
    names, kinds, shapes = zip(*zones, strict=True)
    return load(conn, "zones", write_vector(folder / "zones.gpkg", shapes, name=names, kind=kinds))


def track(name, *waypoints, step_s=1, **columns):
    """A row each step, on straight lines between (second, x, y)."""
    seconds, xs, ys = np.transpose(waypoints)
    time_s = np.arange(seconds[0], seconds[-1] + step_s / 2, step_s)
    x, y = np.interp(time_s, seconds, xs), np.interp(time_s, seconds, ys)
    usual = {"class": "sedan", "length_m": 4.5, "width_m": 1.8}
    return pd.DataFrame({"track": name, "time_s": time_s, "x": x, "y": y, **usual, **columns})


def stands(name, x, y, since_s, until_s, **columns):
    return track(name, (since_s, x, y), (until_s, x, y), **{"heading_deg": 90} | columns)


def drives_east(name, at_s, y=-1.0, m_per_s=10, **columns):
    """From x = 50 to 150."""
    return track(name, (at_s, 50, y), (at_s + 100 / m_per_s, 150, y), **columns)


def stops_by(name, x, y, since_s, until_s, **columns):
    """Drives up from the west at 10 m/s, stands, and drives on."""
    ends = (since_s - 3, x - 30, y), (until_s + 3, x + 30, y)
    return track(name, ends[0], (since_s, x, y), (until_s, x, y), ends[1], **columns)


def noisy(rows, sigma_m, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma_m, (2, len(rows)))
    return rows.assign(x=rows.x + noise[0], y=rows.y + noise[1])


def write_tracks(path, *tracks):
    rows = pd.concat(tracks)
    lon, lat = _MAP.to_lonlat(np.column_stack([rows.pop("x"), rows.pop("y")]) + ORIGIN).T
    rows.assign(lon=lon, lat=lat).to_csv(path, index=False)
    return path


def load_tracks(conn, folder, *tracks, start=START, watched=(-200, -200, 200, 200), **options):
    if watched:
        options["area"] = in_degrees(shapely.box(*watched)).wkt
    return load(
        conn, "tracks", write_tracks(folder / "tracks.csv", *tracks), start=start, **options
    )


def in_degrees(shape):
    return shapely.transform(on_map(shape), _MAP.to_lonlat)


def at(seconds):
    return START + timedelta(seconds=seconds)


def ask(conn, name, columns, where=None, **parameters):
    """The columns of a query's rows, with None for what is missing."""
    frame = read_query(conn, name, **parameters)
    frame = (frame.query(where) if where else frame)[columns.split()].astype(object)
    rows = [tuple(row) for row in frame.where(frame.notna(), None).to_numpy()]
    return rows if len(columns.split()) > 1 else [cell for (cell,) in rows]
