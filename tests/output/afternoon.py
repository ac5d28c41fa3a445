"""A scene of tracks with no photos: a one-way avenue that runs east, and a street across it.

Each minute a car drives the avenue at 10 m/s, and every third one turns left. One drives it the
wrong way, one is parked throughout, and a van stands in the bike lane for two minutes.
"""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from nyc3dgeo.geometry.crs import MapCRS
from tests.street import CRS, ORIGIN, write_osm, write_vector

ODD_NAME = """Joe's <b>"lane"</b> & [% 1+1 %]"""
START = datetime(2025, 7, 1, 14)


def write_afternoon(folder, minutes=range(6), start=START):
    folder.mkdir(parents=True)
    avenue = {"highway": "primary", "name": "Long Avenue", "oneway": "yes", "lanes": 4}
    street = {"highway": "residential", "name": "Cross Street"}
    write_osm(
        folder / "map.osm",
        ([(-100, 0), (0, 0), (100, 0)], avenue),
        ([(0, -60), (0, 0), (0, 60)], street),
    )
    zones = {
        "LINESTRING(-60 -10, -60 10)": ("West gate", "count line"),
        "LINESTRING(60 -10, 60 10)": ("East gate", "count line"),
        "LINESTRING(15 5, 55 5)": (ODD_NAME, "bike lane"),
    }
    names, kinds = zip(*zones.values(), strict=True)
    write_vector(folder / "zones.gpkg", zones, name=names, kind=kinds)
    last_s = 60 * max(minutes) + 60
    legs = [
        ("parked", "car", 0, last_s, [(-40, -6), (-40, -6)]),
        ("van", "van", 60, 180, [(30, 5), (30, 5)]),
        (ODD_NAME, "car", 30, 42, [(90, 2), (-30, 2)]),
    ]
    for minute in minutes:
        route = [(-90, 0), (0, 0), (0, 50)] if minute % 3 == 2 else [(-90, 0), (90, 0)]
        legs.append(
            (f"car {minute}", "car", 60 * minute, 60 * minute + 22 - 4 * (len(route) - 1), route)
        )
    pd.concat(_rows(start, *leg) for leg in legs).to_csv(folder / "tracks.csv", index=False)
    (folder / "scene.toml").write_text(
        f"""title = '''{ODD_NAME}'''
        crs = "{CRS}"
        timezone = "America/New_York"
        osm.path = "map.osm"
        zones.path = "zones.gpkg"
        tracks = {{ path = "tracks.csv", area = "{_area()}" }}
        """
    )
    return folder / "scene.toml"


def _area():
    corners = MapCRS(CRS).to_lonlat(ORIGIN + np.array([(-100, -60), (100, 60)]))
    return ",".join(map(str, corners.ravel()))


def _rows(start, track, kind, since_s, until_s, route):
    times_s = np.arange(since_s, until_s + 1)
    along_m = np.r_[0, np.linalg.norm(np.diff(route, axis=0), axis=1).cumsum()]
    reached_m = np.linspace(0, along_m[-1], len(times_s))
    xy = np.column_stack([np.interp(reached_m, along_m, each) for each in np.transpose(route)])
    east, north = np.gradient(xy, axis=0).T if along_m[-1] else (1, 0)
    lon, lat = MapCRS(CRS).to_lonlat(ORIGIN + xy).T
    return pd.DataFrame(
        {
            "track": track,
            "class": kind,
            "time": [start + timedelta(seconds=int(each)) for each in times_s],
            "lon": lon,
            "lat": lat,
            "heading_deg": np.degrees(np.arctan2(east, north)) % 360,
        }
    )
