"""The speed table: `run` from start to exit, beside a transformers loop that only detects.

Each scene goes into a new database. Run it twice if the models are not yet cached.

Usage: python -m benchmarks.speed SCENE...   (with JPEGs in photos/)
"""

import json
import sys
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np
import psycopg

from benchmarks.scenes import machine, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.catalogue import drop_database
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.evaluate.metrics import figures
from nyc3dgeo.evaluate.protocol import Predictions
from nyc3dgeo.pipeline.evaluate import evaluate, labelled_photos, read_truth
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
        ((n_detections,),) = conn.execute("SELECT count(*) FROM detection")
        aps = evaluate(conn)["ap"], loop_ap(conn, out / "boxes.json")
    return {
        "scene": f"{scene.name}, {n_photos} photos",
        "run": f"{ours.wall_s:.1f} s, {n_photos / ours.wall_s:.1f}/s, {ours.peak_mb:,.0f} MB",
        "loop": f"{loop.wall_s:.1f} s, {n_photos / loop.wall_s:.2f}/s",
        "ratio": f"{loop.wall_s / ours.wall_s:.1f}x",
        "AP, run / loop": "{:.3f} / {:.3f}".format(*aps),
        "placing": f"{placing_s:.2f} s, {placing_s / ours.wall_s:.0%}",
        "`place`": f"{again.wall_s:.1f} s for {n_detections:,}",
    }


def main() -> None:
    rows = []
    for scene in map(Path, sys.argv[1:]):
        db = f"benchmark-{uuid.uuid4().hex[:8]}"
        try:
            with tempfile.TemporaryDirectory() as out:
                rows.append(measure(scene, Path(out), db))
        finally:
            drop_database(db)
    print(f"On {machine()}")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main()
