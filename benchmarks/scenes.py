"""What the benchmarks share: scenes that have been run, a stopwatch, and the machine's name."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from nyc3dgeo.db.catalogue import drop_database
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.load.scene import read_scene, scene_file
from nyc3dgeo.pipeline.run import run_scene


@contextmanager
def scratch_database() -> Iterator[str]:
    """A new one each time, so that no figure comes from what older code stored."""
    name = f"benchmark-{uuid.uuid4().hex[:8]}"
    try:
        yield name
    finally:
        drop_database(name)


def each_scene(paths: list[Path]) -> Iterator[tuple[str, psycopg.Connection]]:
    """Each scene's name and database, as `run` leaves it."""
    for path in map(scene_file, paths):
        name, scene = path.resolve().parent.name, read_scene(path)
        with scratch_database() as db, open_database(db, write=True, create=True) as conn:
            with tempfile.TemporaryDirectory() as out:
                run_scene(conn, path, scene, Path(out))
            yield name, conn


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    peak_mb: float


def timed(module: str, *arguments: object) -> Timing:
    """A Python module's whole process, from start to exit."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    peak_mb = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.processor()}"
