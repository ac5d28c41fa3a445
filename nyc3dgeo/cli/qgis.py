"""`qgis`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Db
from nyc3dgeo.cli.run import Pictures
from nyc3dgeo.output import MOST_PICTURES
lazy from nyc3dgeo.db.connection import is_url, open_database
lazy from nyc3dgeo.output.qgis import login
lazy from nyc3dgeo.pipeline.freshness import warn_if_unmatched
lazy from nyc3dgeo.pipeline.live_project import write_live_project
lazy from nyc3dgeo.progress import say


def qgis(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .qgz.")] = Path("live.qgz"),
    db: Db = None,
    pictures: Pictures = MOST_PICTURES,
    save_password: Annotated[
        bool,
        typer.Option("--save-password", help="Add the password to ~/.pgpass, where QGIS looks."),
    ] = False,
) -> None:
    """Write a QGIS project on the live database, with no password inside it."""
    with open_database(db) as conn:
        write_live_project(conn, out, pictures)
        warn_if_unmatched(conn)
        say(f"Wrote {out}. Open it in QGIS.")
        if not is_url(db or ""):
            say("It needs the server, which `nyc3dgeo db start` brings back after a restart.")
        if login.needs_password(conn):
            say(
                f"The password is now in {login.save_password(conn)}, which only you can read."
                if save_password
                else "QGIS will ask for the password unless it is in ~/.pgpass. "
                "To put it there, run this again with --save-password."
            )
