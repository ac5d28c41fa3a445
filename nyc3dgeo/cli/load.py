"""`load KIND PATH`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Db, group
from nyc3dgeo.cli.printing import list_skipped

app = group("Load a map layer, photos or labels. Loading a file again replaces its rows.")

File = Annotated[Path, typer.Argument(help="The file to load.")]
Crs = Annotated[
    str | None,
    typer.Option("--crs", metavar="CRS", help="The file's coordinate system, such as EPSG:2263."),
]


def load(db: str | None, kind: str, **options: object) -> None:
    from nyc3dgeo.db.connection import open_database
    from nyc3dgeo.load.scene import source_of
    from nyc3dgeo.pipeline.load import load_source
    from nyc3dgeo.progress import say

    source = source_of(kind, options)
    with open_database(db, write=True, create=True) as conn:
        loaded = load_source(conn, kind, source)
    say(loaded.summary)
    list_skipped(loaded.skipped)


@app.command()
def labels(path: File, db: Db = None) -> None:
    """A CSV of ground truth, for `evaluate`."""
    load(db, "labels", path=path)
