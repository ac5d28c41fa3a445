"""`load zones` and `load tracks`."""

from typing import Annotated

import typer

from nyc3dgeo.cli.load import Classes, Crs, File, load
from nyc3dgeo.cli.load_map import LayerName
from nyc3dgeo.cli.options import Db

app = typer.Typer()


@app.command()
def zones(
    path: File,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="For zones that name none.")
    ] = None,
    layer: LayerName = None,
    crs: Crs = None,
    db: Db = None,
) -> None:
    """Your own polygons and lines, each with a name and a kind.

    The kinds are bike lane, bus lane, bus stop, crosswalk, loading zone, curb and count line.
    """
    load(db, "zones", path=path, kind=kind, layer=layer, crs=crs)


@app.command()
def tracks(
    path: File,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When time_s is 0: '2025-06-17 15:30'.")
    ] = None,
    area: Annotated[
        str | None,
        typer.Option(
            metavar="W,S,E,N|FILE",
            help="The ground that was watched. Without it, the extent of the vehicles.",
        ),
    ] = None,
    classes: Classes = "",
    error_m: Annotated[
        float, typer.Option(help="Holds the true position nine times in ten, if no column says.")
    ] = 0.5,
    max_gap_s: Annotated[
        float | None, typer.Option(help="A longer time with no row was not watched.")
    ] = None,
    db: Db = None,
) -> None:
    """Vehicles that something else has put on the map.

    A CSV with track, lon, lat, and time or time_s; optionally class, heading_deg and sizes.
    """
    options = {"classes": classes, "error_m": error_m, "max_gap_s": max_gap_s}
    load(db, "tracks", path=path, start=start, area=area, **options)
