"""`load` for map layers and elevation."""

from collections.abc import Callable
from typing import Annotated

import typer

from nyc3dgeo.cli.load import Crs, File, load
from nyc3dgeo.cli.options import Db

app = typer.Typer()

LayerName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The layer to read, if the file has several.")
]


def _vector_command(kind: str) -> Callable[..., None]:
    def command(path: File, layer: LayerName = None, crs: Crs = None, db: Db = None) -> None:
        load(db, kind, path=path, layer=layer, crs=crs)

    return command


for _kind, _summary in {
    "roadbed": "Polygons of paved road, curb to curb.",
    "sidewalk": "Sidewalk polygons, which are not road.",
    "median": "Median polygons. Raised ones are not road; painted ones are.",
    "buildings": "Building footprints.",
    "centerline": "Street centrelines with traffic directions, as New York publishes them.",
}.items():
    app.command(_kind, help=_summary)(_vector_command(_kind))


@app.command()
def osm(path: File, db: Db = None) -> None:
    """Streets and their directions from OpenStreetMap (.osm or .pbf)."""
    load(db, "osm", path=path)


@app.command()
def elevation(
    path: File,
    crs: Crs = None,
    unit: Annotated[
        str | None, typer.Option(metavar="m|ft", help="Of the heights, if not the file's own.")
    ] = None,
    db: Db = None,
) -> None:
    """A raster of ground heights."""
    load(db, "elevation", path=path, crs=crs, unit=unit)
