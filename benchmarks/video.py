"""Counts, dwell times and speed on rendered films of the demo's street.

Usage: python -m benchmarks.video DATA [--speed]   (a folder with meshes/)
Each film is rendered once, into out/benchmarks.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from joblib import cpu_count
from PIL import Image

from benchmarks.accuracy import WORK
from benchmarks.film_truth import counts, dwells, true_tracks
from benchmarks.filmed_street import FILMS, FPS, write_film, write_video
from benchmarks.scenes import each_scene, machine, scratch_database, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.load.photos import read_pixels

_CAMERA_FPS, _TIMED_S = 30, 120
# The loop takes long, and the same time for each frame. Two runs leave its start-up out.
_LOOP_FRAMES = (1, 7)


def rendered(data: Path, name: str) -> Path:
    folder = WORK / f"film-{name}"
    if not (folder / "scene.toml").exists():
        write_film(data / "meshes", folder, FILMS[name])
    return folder


def accuracy(data: Path) -> None:
    rows = []
    for name, film in FILMS.items():
        folder, tracks = rendered(data, name), true_tracks(film)
        for _, conn in each_scene([folder]):
            crossed, stood = counts(conn, folder, film, tracks), dwells(conn, folder, tracks)
        print(name, crossed, stood.to_string(index=False), "", sep="\n")
        miscounted, off = (crossed.counted - crossed.true).abs().sum(), stood.error_samples.abs()
        rows.append(
            {
                "film": name,
                "counted / true": f"{crossed.counted.sum()} / {crossed.true.sum()}",
                "miscounted": f"{miscounted / crossed.true.sum():.1%}",
                "stops within 2 samples": f"{(off <= 2).sum()} / {len(off)}",
                "worst, samples": f"{off.max():g}",
            }
        )
    print_rows(list(rows[0]), rows, Format.table)


def at_a_camera_s_rate(film: Path) -> Path:
    """Each frame is held, under fresh noise, so that there is as much to decode as usual."""
    folder = film.with_name(f"{film.name}-{_CAMERA_FPS}")
    if not (folder / "scene.toml").exists():
        shutil.copytree(film, folder, ignore=shutil.ignore_patterns("*.toml"), dirs_exist_ok=True)
        frames = (read_pixels(film / "street.mp4", 1, n / FPS) for n in range(_TIMED_S * FPS))
        held = (frame for frame in frames for _ in range(_CAMERA_FPS // FPS))
        write_video(folder / "street.mp4", held, _CAMERA_FPS)
        shutil.copy(film / "scene.toml", folder)
    return folder


def loop_s_per_frame(video: Path) -> float:
    """At best: its CPU time on one thread, shared perfectly among the cores."""
    times_s = []
    for count in _LOOP_FRAMES:
        with tempfile.TemporaryDirectory() as out:
            for number in range(count):
                Image.fromarray(read_pixels(video, 1, number / FPS)).save(f"{out}/{number}.jpg")
            with patch.dict(os.environ, OMP_NUM_THREADS="1", MKL_NUM_THREADS="1"):
                loop = timed("benchmarks.transformers_loop", out, f"{out}/boxes.json")
            times_s.append(loop.cpu_s / cpu_count())
    return (times_s[1] - times_s[0]) / (_LOOP_FRAMES[1] - _LOOP_FRAMES[0])


def speed(data: Path) -> None:
    folder = at_a_camera_s_rate(rendered(data, "pole"))
    with scratch_database() as db, tempfile.TemporaryDirectory() as out:
        ours = timed("nyc3dgeo", "run", folder, "--out", out, "--db", db)
    loop_s = loop_s_per_frame(folder / "street.mp4") * _TIMED_S * FPS
    print(
        f"{_TIMED_S} s of 720p at {_CAMERA_FPS} frames a second, on {machine()}:\n"
        f"`run` takes {ours.wall_s:.0f} s and {ours.peak_mb:,.0f} MB, and the loop would take "
        f"at least {loop_s:.0f} s: {loop_s / ours.wall_s:.1f} times as long."
    )


if __name__ == "__main__":
    (speed if "--speed" in sys.argv else accuracy)(Path(sys.argv[1]).resolve())
