"""`load KIND PATH`."""

from collections.abc import Callable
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
LayerName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The layer to read, if the file has several.")
]


def _load(db: str | None, kind: str, **options: object) -> None:
    from nyc3dgeo.db.connection import open_database
    from nyc3dgeo.load.scene import source_of
    from nyc3dgeo.pipeline.load import load_source
    from nyc3dgeo.progress import say

    source = source_of(kind, options)
    with open_database(db, write=True, create=True) as conn:
        loaded = load_source(conn, kind, source)
    say(loaded.summary)
    list_skipped(loaded.skipped)


def _vector_command(kind: str) -> Callable[..., None]:
    def command(path: File, layer: LayerName = None, crs: Crs = None, db: Db = None) -> None:
        _load(db, kind, path=path, layer=layer, crs=crs)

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
    _load(db, "osm", path=path)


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
    _load(db, "elevation", path=path, crs=crs, unit=unit)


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
    _load(
        db,
        "photos",
        path=path,
        cameras=cameras,
        crs=crs,
        height_above_ground_m=height_above_ground_m,
    )


@app.command()
def labels(path: File, db: Db = None) -> None:
    """A CSV of ground truth, for `evaluate`."""
    _load(db, "labels", path=path)
