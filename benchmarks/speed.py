"""The speed table: `run` from start to exit, beside a transformers loop that only detects.

Each scene goes into a new database. Run it twice if the models are not yet cached.

Usage: python -m benchmarks.speed SCENE...   (with JPEGs in photos/ and a text model in colmap/)
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psycopg

from benchmarks.scenes import machine, scratch_database, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.evaluate.metrics import figures
from nyc3dgeo.evaluate.protocol import Predictions
from nyc3dgeo.pipeline.evaluate import evaluate, labelled_photos, read_truth
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos


def loop_ap(conn: psycopg.Connection, boxes: Path) -> float:
    photo_ids = labelled_photos(conn)
    ids = dict(conn.execute("SELECT photo, id FROM photos WHERE id = ANY(%s)", [photo_ids]))
    names, box, score = zip(*(r for r in json.loads(boxes.read_text()) if r[0] in ids), strict=True)
    unknown = np.full(len(names), np.nan)
    photo_id, xy = np.array([ids[name] for name in names]), np.column_stack([unknown, unknown])
    found = Predictions(photo_id, np.array(box), xy, unknown, unknown, np.array(score), unknown)
    return figures(found, read_truth(conn, photo_ids))["ap"]


def measure(scene: Path, out: Path, db: str) -> dict[str, str]:
    ours = timed("nyc3dgeo", "run", scene, "--out", out, "--db", db)
    loop = timed("benchmarks.transformers_loop", scene / "photos", out / "boxes.json")
    again = timed("nyc3dgeo", "place", "--db", db)
    with open_database(db) as conn:
        start = time.perf_counter()
        n_photos = place_photos(conn, again=True)
        placing_s = time.perf_counter() - start
        match_sightings(conn)
        matching_s = time.perf_counter() - start - placing_s
        ((n_detections,),) = conn.execute("SELECT count(*) FROM detection")
        aps = evaluate(conn)["ap"], loop_ap(conn, out / "boxes.json")
    return {
        "scene": f"{scene.name}, {n_photos} photos",
        "run": f"{ours.wall_s:.1f} s, {n_photos / ours.wall_s:.1f}/s, {ours.peak_mb:,.0f} MB",
        "loop": f"{loop.wall_s:.1f} s, {n_photos / loop.wall_s:.2f}/s",
        "ratio": f"{loop.wall_s / ours.wall_s:.1f}x",
        "AP, run / loop": "{:.3f} / {:.3f}".format(*aps),
        "placing": f"{placing_s:.2f} s, {placing_s / ours.wall_s:.0%}",
        "matching": f"{matching_s:.2f} s, {matching_s / ours.wall_s:.0%}",
        "`place`": f"{again.wall_s:.1f} s for {n_detections:,}",
    }


def tenfold(scene: Path, copy: Path) -> Path:
    """A scene whose photos are links to the original's, under ten names each."""
    shutil.copytree(scene, copy, ignore=shutil.ignore_patterns("photos"))
    (copy / "photos").mkdir()
    poses = (scene / "colmap/images.txt").read_text().splitlines()
    lines = []
    for index, pose in enumerate(10 * [line for line in poses if line.endswith(".jpg")], 1):
        _, *numbers, name = pose.split()
        link = f"{index}-{name}" if (copy / "photos" / name).exists() else name
        (copy / "photos" / link).symlink_to((scene / "photos" / name).resolve())
        lines.append(" ".join([str(index), *numbers, link]) + "\n\n")
    (copy / "colmap/images.txt").write_text("".join(lines))
    return copy


def main(scenes: list[Path]) -> None:
    rows = []
    for scene in scenes:
        with scratch_database() as db, tempfile.TemporaryDirectory() as out:
            rows.append(measure(scene, Path(out), db))
    print(f"On {machine()}")
    print_rows(list(rows[0]), rows, Format.table)
    with scratch_database() as db, tempfile.TemporaryDirectory() as out:
        scene = tenfold(scenes[0], Path(out) / "scene")
        large = timed("nyc3dgeo", "run", scene, "--out", out, "--db", db)
    print(f"\nTen times {scenes[0].name}: {large.wall_s:.0f} s, {large.peak_mb:,.0f} MB")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
