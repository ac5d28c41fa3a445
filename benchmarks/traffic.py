"""Wrong-way flags and speeds on true tracks.

    python -m benchmarks.traffic ../shared/data/traffic/*

Each folder has roadbed.gpkg, lanes.gpkg and vehicles.csv, in which nobody drives the wrong way.
A vehicle is moving if it ends 10 m or more from where it began. Its true speed is the length of
its path, between rows a second apart, over the time.
"""

import argparse
import tempfile
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely

from benchmarks.scenes import scratch_database
from nyc3dgeo import Database

_MOVING_M, _ON_LANE_M = 10.0, 2.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--noise-m", type=float, default=0, help="sigma added to each position")
    parser.add_argument("--thin", type=int, default=1, help="keep every so many rows")
    options = parser.parse_args()
    figures = {each.name: measure(each, options.noise_m, options.thin) for each in options.folders}
    print(pd.DataFrame(figures).round(2).to_string())


def measure(folder: Path, noise_m: float = 0, thin: int = 1) -> dict[str, float]:
    lanes = geopandas.read_file(folder / "lanes.gpkg")
    rows = pd.read_csv(folder / "vehicles.csv", dtype={"track": str})
    points = geopandas.points_from_xy(rows.lon, rows.lat, crs=4326).to_crs(lanes.crs)
    rows = rows.assign(x=points.x, y=points.y, off_m=shapely.distance(points, lanes.union_all()))
    tracks = rows.sort_values("time_s").groupby("track")
    net_m = np.hypot(*(tracks[["x", "y"]].last() - tracks[["x", "y"]].first()).to_numpy().T)
    moving = tracks.size().index[net_m >= _MOVING_M]
    on_lanes = moving[tracks.off_m.median()[moving] < _ON_LANE_M]
    true_speeds = tracks.apply(_true_speed)[moving]

    given = rows[np.rint(rows.time_s * 10) % thin == 0]
    noise = np.random.default_rng(0).normal(0, noise_m, (2, len(given)))
    noisy = geopandas.points_from_xy(given.x + noise[0], given.y + noise[1], crs=lanes.crs)
    given = given.assign(lon=noisy.to_crs(4326).x, lat=noisy.to_crs(4326).y)
    given = given.drop(columns=["x", "y", "off_m"])
    backward = given.assign(
        time_s=given.time_s.max() - given.time_s, heading_deg=(given.heading_deg + 180) % 360
    )
    with scratch_database() as name, tempfile.TemporaryDirectory() as scratch:
        db, file = Database(name), Path(scratch) / "tracks.csv"
        db.init(timezone="America/New_York")
        db.load("roadbed", folder / "roadbed.gpkg")
        db.load("centerline", folder / "lanes.gpkg")

        def flagged(table: pd.DataFrame) -> pd.Series:
            table.to_csv(file, index=False)
            db.load("tracks", file, start="2025-06-17 15:30", error_m=max(0.5, 2.15 * noise_m))
            return db.query("wrong-way").track

        found = flagged(backward)
        false_flags = flagged(given)
        speeds = db.layer("vehicles").set_index("track").speed_m_per_s.reindex(moving)
        street_errors = _street_speed_errors(db, rows)
    errors = 100 * (speeds / true_speeds - 1).abs()
    return {
        "moving vehicles": len(moving),
        "flagged, of all vehicles": false_flags.nunique(),
        "moving on a lane": len(on_lanes),
        "flagged when reversed": on_lanes.isin(found).sum(),
        "vehicle's speed, median error %": errors.median(),
        "vehicle's speed, worst error %": errors.max(),
        "streets with a speed": len(street_errors),
        "street's median speed, median error %": np.median(street_errors),
        "street's median speed, worst error %": max(street_errors),
    }


def _true_speed(track: pd.DataFrame) -> float:
    kept = track.iloc[np.unique(np.r_[0 : len(track) : 10, len(track) - 1])]
    return np.hypot(np.diff(kept.x), np.diff(kept.y)).sum() / max(np.ptp(kept.time_s), 0.1)


def _street_speed_errors(db: Database, rows: pd.DataFrame) -> list[float]:
    """Against the median of the same vehicles' true speeds while they moved on that street."""
    rows = rows.sort_values(["track", "time_s"])
    steps = rows.groupby("track")[["x", "y", "time_s"]].diff()
    rows["speed"] = np.hypot(steps.x, steps.y) / steps.time_s
    with db.connect() as conn:
        passages = conn.execute(
            """SELECT street_id, track, date_part('epoch', since - start),
                      date_part('epoch', until - start)
               FROM passage p JOIN vehicle v ON v.id = p.vehicle_id,
                    CAST('2025-06-17 15:30-04' AS timestamptz) start
               WHERE distance_m >= 10"""
        ).fetchall()
    true_speeds: dict[int, list[float]] = {}
    for street_id, track, since_s, until_s in passages:
        own = rows.speed[
            (rows.track == track) & rows.time_s.between(since_s + 0.05, until_s + 0.05)
        ]
        true_speeds.setdefault(street_id, []).append(own[own >= 0.5].mean())
    return [
        100 * abs(row.median_m_per_s / np.median(true_speeds[row.street_id]) - 1)
        for row in db.query("speeds").itertuples()
    ]


if __name__ == "__main__":
    main()
