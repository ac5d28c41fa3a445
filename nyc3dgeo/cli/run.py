"""`run` and `demo`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import (
    Db,
    Detector,
    Device,
    Heads,
    MatcherOption,
    Matching,
    Method,
    MethodOption,
    MinScore,
)
from nyc3dgeo.cli.printing import list_skipped, print_figures
from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.db.catalogue import database_for_scene
lazy from nyc3dgeo.db.connection import open_database
lazy from nyc3dgeo.demo.scene import write_scene
lazy from nyc3dgeo.detect.models import Models
lazy from nyc3dgeo.load.scene import read_scene, scene_file
lazy from nyc3dgeo.output.files import require_writable
lazy from nyc3dgeo.pipeline.run import REPORT, run_scene
lazy from nyc3dgeo.progress import say

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]


def demo(
    out: Out = Path("out/demo"),
    db: Db = None,
    method: MethodOption = Method.fit,
    matcher: MatcherOption = Matching.full,
) -> None:
    """Render a synthetic Manhattan crossing, then run the whole job on it."""
    require_writable(out)
    run(write_scene(out / "demo-scene"), out, db, method=method, matcher=matcher)


def run(
    scene: Annotated[Path, typer.Argument(help="A scene file, or a folder with a scene.toml.")],
    out: Out,
    db: Db = None,
    detector: Detector = DEFAULT_DETECTOR,
    heads: Heads = None,
    device: Device = CPU,
    method: MethodOption = Method.fit,
    matcher: MatcherOption = Matching.full,
    min_score: MinScore = 0.5,
) -> None:
    """Load a scene, detect, place and match its vehicles, and write the results.

    The results are sightings.csv, vehicles.csv, result.gpkg and report.html. Running it again does
    only the work that a change calls for. Without --db, the database is named after the scene.
    """
    path = scene_file(scene)
    described = read_scene(path)
    require_writable(out)
    if not db:
        name = path.resolve().parent.name if path.stem == "scene" else path.stem
        db = database_for_scene(path, name)
        say(f"Using the database {db}. Other commands reach it with --db {db}")
    with open_database(db, write=True, create=True) as conn:
        outcome = run_scene(
            conn,
            path,
            described,
            out,
            models=Models(detector, heads, device),
            method=method.value,
            matcher=matcher.value,
            min_score=min_score,
        )
    if outcome.figures:
        print_figures({"value": outcome.figures})
    say(
        f"{counted(outcome.n_sightings, 'sighting')} of {counted(outcome.n_vehicles, 'vehicle')} "
        f"in {counted(outcome.n_photos, 'photo')}. Open {out / REPORT}"
    )
    list_skipped(outcome.skipped)
