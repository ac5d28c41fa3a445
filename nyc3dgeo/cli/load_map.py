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
Bbox = Annotated[
    str | None,
    typer.Option(
        metavar="W,S,E,N", help="Load only this part, in degrees of longitude and latitude."
    ),
]


def _vector_command(kind: str) -> Callable[..., None]:
    def command(
        path: File, layer: LayerName = None, crs: Crs = None, bbox: Bbox = None, db: Db = None
    ) -> None:
        load(db, kind, path=path, layer=layer, crs=crs, bbox=bbox)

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
def osm(path: File, bbox: Bbox = None, db: Db = None) -> None:
    """Streets, their directions and buildings from OpenStreetMap (.osm or .pbf)."""
    load(db, "osm", path=path, bbox=bbox)


@app.command()
def elevation(
    path: File,
    layer: LayerName = None,
    crs: Crs = None,
    unit: Annotated[
        str | None, typer.Option(metavar="m|ft", help="Of the heights, if not the file's own.")
    ] = None,
    bbox: Bbox = None,
    db: Db = None,
) -> None:
    """Ground heights: a raster, spot heights, or LiDAR (.las or .laz)."""
    load(db, "elevation", path=path, layer=layer, crs=crs, unit=unit, bbox=bbox)
