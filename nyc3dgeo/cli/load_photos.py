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
        Path | None,
        typer.Option(
            help="A cameras CSV, a COLMAP, OpenSfM, OpenDroneMap or Bundler model, a Mapillary "
            "reply or a KITTI calibration. Without it, the photos' own metadata."
        ),
    ] = None,
    crs: Annotated[
        str | None,
        typer.Option(
            "--crs", metavar="CRS", help="The coordinate system of a COLMAP or Bundler model."
        ),
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option(
            metavar="LON,LAT,HEADING",
            help="Places a model in local metres with z up: where its origin is, and where its "
            "y axis points. A fourth number is the elevation of z = 0. For a KITTI calibration, "
            "where the camera is and looks.",
        ),
    ] = None,
    height_above_ground_m: Annotated[
        float | None, typer.Option(help="The cameras' height, where the source gives none.")
    ] = None,
    elevation_offset_m: Annotated[
        float | None,
        typer.Option(help="Added to the cameras' elevations to reach the raster's datum."),
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(
            help="A picture that is black over a bonnet or a caption, white elsewhere. Or a folder "
            "of them, each named as its photos' names start."
        ),
    ] = None,
    position_accuracy_m: Annotated[
        float | None, typer.Option(help="One sigma, in place of the source's own.")
    ] = None,
    angle_accuracy_deg: Annotated[
        float | None, typer.Option(help="One sigma of the heading, in place of the source's own.")
    ] = None,
    tilt_accuracy_deg: Annotated[
        float | None,
        typer.Option(help="One sigma of pitch and roll, in place of the source's own."),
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
        origin=origin,
        height_above_ground_m=height_above_ground_m,
        elevation_offset_m=elevation_offset_m,
        mask=mask,
        position_accuracy_m=position_accuracy_m,
        angle_accuracy_deg=angle_accuracy_deg,
        tilt_accuracy_deg=tilt_accuracy_deg,
    )
