"""`load KIND PATH`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nyc3dgeo.api import Database
from nyc3dgeo.cli.options import Db, group
from nyc3dgeo.cli.printing import list_skipped
from nyc3dgeo.errors import InputError
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.db.connection import open_database
lazy from nyc3dgeo.pipeline.load_detections import unload_detections
lazy from nyc3dgeo.progress import say

app = group("Load maps, photos, video, boxes or tracks. Loading a file again replaces its rows.")

File = Annotated[Path, typer.Argument(help="The file to load.")]
Crs = Annotated[
    str | None,
    typer.Option("--crs", metavar="CRS", help="The file's coordinate system, such as EPSG:2263."),
]
BoxFile = Annotated[Path, typer.Argument(help="A file, or a folder with a file for each photo.")]
Classes = Annotated[
    str,
    typer.Option(
        metavar="PAIRS", help="What the file's classes mean: 0=car,ups=truck, coco80 or coco91."
    ),
]
Images = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For COCO results: the COCO file that lists the images."),
]


def load(db: str | None, kind: str, /, path: Path, **options: Any) -> None:
    loaded = Database(db).load(kind, path, **options)
    for part in loaded.parts:
        say(part.summary)
    list_skipped(loaded.skipped)


@app.command()
def nyc3dcars(
    path: Annotated[Path, typer.Argument(help="The folder that the archives were unpacked into.")],
    photos: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The images, if they are elsewhere or one site's only."),
    ] = None,
    height_above_ground_m: Annotated[
        float | None, typer.Option(help="For cameras that the release puts under the ground.")
    ] = None,
    db: Db = None,
) -> None:
    """The NYC3DCars release: its photos, cameras, vehicles and train/test split."""
    load(db, "nyc3dcars", path=path, photos=photos, height_above_ground_m=height_above_ground_m)


@app.command()
def labels(path: BoxFile, classes: Classes = "", images: Images = None, db: Db = None) -> None:
    """Ground truth for `evaluate`, as CSV, KITTI, VOC, COCO or YOLO."""
    load(db, "labels", path=path, classes=classes, images=images)


@app.command()
def detections(
    path: BoxFile,
    classes: Classes = "",
    images: Images = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Unload the file: its photos go back to the detector.")
    ] = False,
    db: Db = None,
) -> None:
    """Another detector's boxes, as CSV, COCO, YOLO, VOC or KITTI. `detect` then places them."""
    if not remove:
        load(db, "detections", path=path, classes=classes, images=images)
        return
    with open_database(db, write=True) as conn, conn.transaction():
        n_photos = unload_detections(conn, [path])
    if not n_photos:
        raise InputError(f"No photo takes its boxes from {path}. Give the path that was loaded.")
    say(f"Handed {counted(n_photos, 'photo')} back to the detector. Run `nyc3dgeo detect`.")
