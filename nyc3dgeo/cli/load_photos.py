"""`load photos` and `load video`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nyc3dgeo.cli.load import load
from nyc3dgeo.cli.options import Db

app = typer.Typer()

ModelCrs = Annotated[
    str | None,
    typer.Option(
        "--crs", metavar="CRS", help="The coordinate system of a COLMAP or Bundler model."
    ),
]
Origin = Annotated[
    str | None,
    typer.Option(
        metavar="LON,LAT,HEADING",
        help="Places a model in local metres with z up: where its origin is, and where its "
        "y axis points. A fourth number is the elevation of z = 0. For a KITTI calibration, "
        "where the camera is and looks.",
    ),
]
Height = Annotated[
    float | None, typer.Option(help="The cameras' height, where the source gives none.")
]
Offset = Annotated[
    float | None, typer.Option(help="Added to the cameras' elevations to reach the raster's datum.")
]
Mask = Annotated[
    Path | None,
    typer.Option(
        help="A picture that is black over a bonnet or a caption, white elsewhere. Or a folder "
        "of them, each named as its photos' names start."
    ),
]
PositionAccuracy = Annotated[
    float | None, typer.Option(help="One sigma, in place of the source's own.")
]
AngleAccuracy = Annotated[
    float | None, typer.Option(help="One sigma of the heading, in place of the source's own.")
]
TiltAccuracy = Annotated[
    float | None, typer.Option(help="One sigma of pitch and roll, in place of the source's own.")
]


@app.command()
def photos(
    path: Annotated[Path, typer.Argument(help="A folder of photos, or one photo.")],
    cameras: Annotated[
        Path | None,
        typer.Option(
            help="A cameras CSV, a COLMAP, OpenSfM, OpenDroneMap or Bundler model, a Mapillary "
            "reply or a KITTI calibration. Without it, the photos' own metadata."
        ),
    ] = None,
    crs: ModelCrs = None,
    origin: Origin = None,
    height_above_ground_m: Height = None,
    elevation_offset_m: Offset = None,
    mask: Mask = None,
    position_accuracy_m: PositionAccuracy = None,
    angle_accuracy_deg: AngleAccuracy = None,
    tilt_accuracy_deg: TiltAccuracy = None,
    db: Db = None,
) -> None:
    """Photos with their cameras."""
    _load("photos", **locals())


@app.command()
def video(
    path: Annotated[
        Path, typer.Argument(help="A video, or a folder of snapshots with times in their names.")
    ],
    cameras: Annotated[
        Path | None,
        typer.Option(
            help="A cameras CSV: one row for a fixed camera, as `calibrate` writes it, or a row "
            "for each time or time_s."
        ),
    ] = None,
    fps: Annotated[float, typer.Option(help="How many frames to take from each second.")] = 2.0,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When the video began, such as '2025-06-17 15:30:00'. Without it, by the "
            "file's tags or name.",
        ),
    ] = None,
    crs: ModelCrs = None,
    origin: Origin = None,
    height_above_ground_m: Height = None,
    elevation_offset_m: Offset = None,
    mask: Mask = None,
    position_accuracy_m: PositionAccuracy = None,
    angle_accuracy_deg: AngleAccuracy = None,
    tilt_accuracy_deg: TiltAccuracy = None,
    db: Db = None,
) -> None:
    """A video's frames, or a camera's snapshots. Says when a fixed camera has moved."""
    _load("video", **locals())


def _load(kind: str, db: str | None, **options: Any) -> None:
    load(db, kind, **options)
