"""`init`, `status` and `db`."""

from enum import StrEnum
from typing import Annotated

import typer

from nyc3dgeo.api import Database
from nyc3dgeo.cli.options import Db, Format, FormatOption, group
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.errors import InputError
lazy from nyc3dgeo.db.catalogue import drop_database, list_databases, require_database
lazy from nyc3dgeo.db.connection import DEFAULT_DATABASE, is_url, open_database
lazy from nyc3dgeo.db.server import EmbeddedServer
lazy from nyc3dgeo.pipeline.status import status as read_status
lazy from nyc3dgeo.progress import say

app = group("Look after the embedded PostGIS server.")


class Side(StrEnum):
    left = "left"
    right = "right"


def init(
    db: Db = None,
    crs: Annotated[
        str | None,
        typer.Option(
            "--crs", metavar="CRS", help="Projected, in metres. By default the first data decides."
        ),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the photos, such as America/New_York.")
    ] = None,
    driving_side: Annotated[
        Side | None, typer.Option(help="By default that of the time zone's country.")
    ] = None,
) -> None:
    """Make a database, or change its settings."""
    Database(db).init(crs, timezone, driving_side.value if driving_side else None)


def status(db: Db = None, style: FormatOption = Format.table) -> None:
    """Show what a database holds, what is missing and what does not fit together."""
    with open_database(db) as conn:
        print_rows(["item", "value", "note"], read_status(conn), style)


@app.command()
def start() -> None:
    """Start the server, installing it first if need be. Any command that needs it does so too."""
    EmbeddedServer().start()
    say(f"The server in {EmbeddedServer().folder} is running.")


@app.command()
def stop() -> None:
    """Stop the server. Its databases stay on the disk."""
    say("The server has stopped." if EmbeddedServer().stop() else "The server was not running.")


@app.command()
def url(db: Db = None) -> None:
    """Print a database's URL, password included, for psql or QGIS."""
    if db and is_url(db):
        print(db)
        return
    with open_database(db, create=not db):
        print(EmbeddedServer().url(db or DEFAULT_DATABASE))


@app.command("list")
def list_(style: FormatOption = Format.table) -> None:
    """List the server's databases."""
    rows = [
        {"name": name, "size_mb": round(size / 1e6), "scene": scene}
        for name, size, scene in list_databases()
    ]
    print_rows(["name", "size_mb", "scene"], rows, style)


@app.command()
def drop(
    name: Annotated[str | None, typer.Argument(help="A database of the embedded server.")] = None,
    db: Annotated[str | None, typer.Option(metavar="NAME", help="The same as NAME.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a database with all that it holds."""
    # NYC3DGEO_DB is not read: what is destroyed must be named.
    chosen = {each for each in (name, db) if each}
    if len(chosen) != 1:
        raise InputError("Name one database to drop. `nyc3dgeo db list` shows them.")
    (name,) = chosen
    if is_url(name):
        raise InputError(
            "`db drop` leaves your own server alone. To remove our objects from it, run "
            "DROP SCHEMA nyc3dgeo CASCADE there."
        )
    require_database(name, create=False)
    question = f"Delete the database {name}, with its labels and results?"
    if not yes and not typer.confirm(f"{question} (--yes skips this)", err=True):
        raise typer.Abort
    drop_database(name)
    say(f"Dropped {name}.")
