"""What the benchmarks share: scenes that have been run, and the name of the machine."""

import os
import platform
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psycopg

from nyc3dgeo.db.catalogue import database_for_scene
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.load.scene import read_scene, scene_file
from nyc3dgeo.pipeline.run import run_scene


def each_scene(paths: list[Path]) -> Iterator[tuple[str, psycopg.Connection]]:
    """Each scene's name and database, brought up to date as `run` would."""
    for path in map(scene_file, paths):
        name, scene = path.resolve().parent.name, read_scene(path)
        with open_database(database_for_scene(path, name), write=True, create=True) as conn:
            with tempfile.TemporaryDirectory() as out:
                run_scene(conn, path, scene, Path(out))
            yield name, conn


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.processor()}"
