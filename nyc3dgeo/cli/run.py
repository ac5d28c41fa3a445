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
    Method,
    MethodOption,
    MinScore,
)
from nyc3dgeo.cli.printing import list_skipped, print_figures
from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.output import MOST_PICTURES
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.api import Database
lazy from nyc3dgeo.demo.scene import write_scene
lazy from nyc3dgeo.output.files import require_writable
lazy from nyc3dgeo.pipeline.run import PROJECT, REPORT
lazy from nyc3dgeo.progress import say

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
Pictures = Annotated[
    int,
    typer.Option(
        min=0, metavar="N", help="How many photos the QGIS project carries, besides offences'."
    ),
]


def demo(
    out: Out = Path("out/demo"),
    db: Db = None,
    method: MethodOption = Method.fit,
    matcher: MatcherOption = None,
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
    matcher: MatcherOption = None,
    min_score: MinScore = 0.5,
    pictures: Pictures = MOST_PICTURES,
) -> None:
    """Load a scene, detect, place and match its vehicles, and write the results.

    The results are sightings.csv, vehicles.csv, result.gpkg, report.html and project.qgz. Running
    it again does only the work that a change calls for. Without --db, the database is named after
    the scene.
    """
    database = Database(db) if db else Database.for_scene(scene)
    if not db:
        say(
            f"Using the database {database.name}. Other commands reach it with --db {database.name}"
        )
    outcome = database.run(
        scene,
        out,
        detector=detector,
        heads=heads,
        device=device,
        method=method.value,
        matcher=matcher,
        min_score=min_score,
        pictures=pictures,
    )
    if outcome.figures:
        print_figures({"value": outcome.figures})
    in_photos = f" in {counted(outcome.n_photos, 'photo')}" if outcome.n_photos else ""
    say(
        f"{counted(outcome.n_sightings, 'sighting')} of {counted(outcome.n_vehicles, 'vehicle')}"
        f"{in_photos}. Open {out / REPORT}, or {out / PROJECT} in QGIS."
    )
    list_skipped(outcome.skipped)
