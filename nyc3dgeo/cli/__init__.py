"""The `nyc3dgeo` command. Commands import their work lazily, so that help is quick."""

import sys
from typing import Annotated

import typer
lazy import psycopg

from nyc3dgeo import __version__
from nyc3dgeo.cli import (
    calibrate,
    compare,
    database,
    load,
    load_map,
    load_photos,
    load_traffic,
    overlay,
    qgis,
    query,
    results,
    run,
    serve,
    stages,
    train,
)
from nyc3dgeo.cli.options import group
from nyc3dgeo.errors import Nyc3dgeoError

app = group("Turn street photos into vehicles on the map. Start with `nyc3dgeo demo`.")
for command in (
    *(run.demo, run.run, database.init, database.status),
    *(stages.detect, stages.place, stages.match, query.query),
    *(results.evaluate, results.export, overlay.overlay, qgis.qgis),
    *(compare.compare, calibrate.calibrate, serve.serve),
):
    app.command()(command)
load.app.add_typer(load_photos.app)
load.app.add_typer(load_map.app)
load.app.add_typer(load_traffic.app)
app.add_typer(load.app, name="load")
app.add_typer(train.app, name="train")
app.add_typer(database.app, name="db")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nyc3dgeo {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="nyc3dgeo")
    except Exception as error:
        message = _explained(error)
        if message is None:
            raise
        typer.echo(f"Error: {message}", err=True)
        sys.exit(1)


def _explained(error: Exception) -> str | None:
    """None for a fault of ours, whose traceback belongs in a bug report."""
    if isinstance(error, Nyc3dgeoError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    refusals = (
        psycopg.OperationalError,
        psycopg.errors.InsufficientPrivilege,
        psycopg.errors.ReadOnlySqlTransaction,
        psycopg.errors.DependentObjectsStillExist,
    )
    if isinstance(error, refusals):
        return (
            f"The database stopped the command: {str(error).strip()}\n"
            "The unfinished step was undone. Remove that cause and run the command again."
        )
    return None
