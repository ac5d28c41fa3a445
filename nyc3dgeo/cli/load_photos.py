"""`load photos`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.load import load
from nyc3dgeo.cli.options import Db

app = typer.Typer()


@app.command()
def photos(
    path: Annotated[Path, typer.Argument(help="A folder of photos, or one photo.")],
    cameras: Annotated[
        Path | None, typer.Option(help="A COLMAP model's folder, or a cameras CSV.")
    ] = None,
    crs: Annotated[
        str | None,
        typer.Option("--crs", metavar="CRS", help="The coordinate system of a COLMAP model."),
    ] = None,
    height_above_ground_m: Annotated[
        float | None, typer.Option(help="The cameras' height, where the source gives none.")
    ] = None,
    db: Db = None,
) -> None:
    """Photos with their cameras."""
    load(
        db,
        "photos",
        path=path,
        cameras=cameras,
        crs=crs,
        height_above_ground_m=height_above_ground_m,
    )
