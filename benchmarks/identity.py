"""How well sightings are joined into vehicles, and how the time grows with their number.

Usage: python -m benchmarks.identity DATA [--stored]   (a folder with scenes/ and traffic/)
--stored uses the databases that `run` has left under the scenes' names, and leaves them unchanged.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import KARLSRUHE, WORK
from benchmarks.scenes import each_scene, machine
from benchmarks.simulation import Passages, busy_street, passages, sighted
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.stations import STATIONS
from nyc3dgeo.evaluate.identity import Identities, identity_figures
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.match.joining.fusion import Fused, fuse
from nyc3dgeo.match.joining.linking import join
from nyc3dgeo.pipeline.evaluate import (
    labelled_photos,
    read_identities,
    read_predictions,
    read_truth,
)
from nyc3dgeo.pipeline.match import match_sightings

REAL = (*KARLSRUHE, "palo-alto")
# Keeps each camera's first photo in every so many seconds. A rig's photos share their time.
_THINNED = """UPDATE photo SET active = false WHERE taken_at NOT IN (
                  SELECT min(taken_at) FROM photo
                  GROUP BY floor(extract(epoch FROM taken_at) / {}))"""
_UNTIMED = "UPDATE photo SET taken_at = NULL; UPDATE sighting SET seen_at = NULL"
VARIANTS = {
    "all photos": ("full", []),
    "--matcher paper": ("paper", []),
    "a photo a second": ("full", [_THINNED.format(1)]),
    "a photo in 2 s": ("full", [_THINNED.format(2)]),
    "a photo a second, no times": ("full", [_THINNED.format(1), _UNTIMED]),
}


def databases(scenes: list[Path]) -> Iterator[tuple[str, psycopg.Connection]]:
    if "--stored" not in sys.argv:
        yield from each_scene(scenes)
        return
    for scene in scenes:
        with open_database(scene.name, write=True) as conn:
            yield scene.name, conn


def rendered_scenes() -> list[Path]:
    """The demo, and 70 s from one of its poles while two queues form and leave."""
    options = {"demo-scene": {}, "queue": {"stations": STATIONS[1:2], "times_s": range(45, 115)}}
    for name, own in options.items():
        if "--stored" not in sys.argv and not (WORK / name / "scene.toml").exists():
            write_scene(WORK / name, **own)
    return [WORK / name for name in options]


def measure(conn: psycopg.Connection, matcher: str, changes: list[str]) -> Identities:
    with conn.transaction(force_rollback=True):
        for change in changes:
            conn.execute(change)
        match_sightings(conn, matcher, again=True)
        photo_ids = labelled_photos(conn)
        found, truth = read_predictions(conn, photo_ids), read_truth(conn, photo_ids)
        joined = read_identities(conn, photo_ids, found, truth)
    return joined.take(joined.stands_still) if _UNTIMED in changes else joined


def pooled(scenes: list[Identities]) -> Identities:
    return Identities.joined(
        [
            replace(own, vehicle=own.vehicle * len(scenes) + k, track=own.track + f" of {k}")
            for k, own in enumerate(scenes)
        ]
    )


def table_row(name: str, joined: Identities) -> dict[str, str]:
    figures = identity_figures(joined)
    miss_m = np.linalg.norm(joined.fused_xy - joined.true_xy, axis=1)
    return {
        "scene": name,
        "sightings": str(len(joined)),
        "IDF1": f"{figures['idf1']:.3f}",
        "counted / true": "{vehicles} / {tracks}".format(**figures),
        "in error_m": f"{np.mean(miss_m < joined.error_m):.0%}",
    } | ({"fused, m": f"{fused_m:.2f}"} if (fused_m := figures["fused_median_m"]) else {})


def simulate(parts: list[Passages]) -> tuple[Passages, Identities, Fused, float]:
    true, seen = sighted(parts)
    start = time.process_time()
    with threadpool_limits(1, "blas"):
        groups, _ = join(seen)
        fused = fuse(seen, groups)
    elapsed_s, never = time.process_time() - start, np.zeros(len(true), dtype=bool)
    joined = Identities(
        groups.of_row, fused.poses.xy, fused.poses.error_m, true.vehicle, true.xy, never
    )
    return true, joined, fused, elapsed_s


def traffic_row(data: Path, step: int) -> dict[str, str]:
    """Real tracks at 10 Hz, as a grid of cameras 60 m apart would see them, each its own square."""
    crs, parts, speeds = MapCRS(32617), [], {}
    for file in sorted(data.glob("traffic/*/vehicles.csv")):
        for _, track in pd.read_csv(file).groupby("track"):
            xy, time_s = crs.from_lonlat(track[["lon", "lat"]].to_numpy()), track.time_s.to_numpy()
            if len(track) < 2:
                continue
            key = len(parts)
            eyes, yaw = np.round(xy / 60) * 60 + 0.5, crs.yaw(xy, track.heading_deg)
            speed = np.linalg.norm(np.gradient(xy, time_s, axis=0), axis=1)
            time_s = time_s.round(1) + 3600 * file.parent.name.endswith("b")
            speeds |= {(key, t): v for t, v in zip(time_s, speed, strict=True)}
            is_shot = np.rint(time_s * 10) % step == 0
            parts.append(passages(key, time_s, xy, eyes, yaw).take(is_shot))
    true, joined, fused, _ = simulate(parts)
    speed = np.array([speeds[key] for key in zip(true.vehicle, true.time_s, strict=True)])
    is_fast = speed > 2
    ratio = (fused.poses.speed_m_per_s / speed.clip(2))[is_fast]
    return table_row(f"{10 / step:g} a second", joined) | {
        "speed error": f"{np.nanmedian(np.abs(ratio - 1)):.1%}",
        "speed bias": f"{np.nanmedian(ratio) - 1:+.1%}",
        "flips": f"{np.mean(np.cos(fused.poses.yaw - true.yaw)[is_fast] < 0):.1%}",
    }


def scale_row(n_sightings: int) -> dict[str, str]:
    true, joined, _, elapsed_s = simulate(busy_street(n_sightings))
    timing = {"CPU s": f"{elapsed_s:.1f}", "ms a sighting": f"{1000 * elapsed_s / len(true):.2f}"}
    return table_row("busy street", joined) | timing


def main(data: Path) -> None:
    rows, by_variant = [], defaultdict(list)
    for name, conn in databases([data / "scenes" / name for name in REAL]):
        for variant, how in VARIANTS.items():
            by_variant[variant].append(measure(conn, *how))
        rows.append(table_row(name, by_variant["all photos"][-1]))
    rows += [table_row(f"pooled, {name}", pooled(each)) for name, each in by_variant.items()]
    for name, conn in databases(rendered_scenes()):
        rows.append(table_row(name, measure(conn, "full", [])))
    traffic = [traffic_row(data, step) for step in (1, 5, 10)]
    for table in (rows, traffic, [scale_row(count) for count in (10_000, 100_000)]):
        print_rows(list(table[0]), table, Format.table)
        print()
    print(machine())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
