"""`overlay`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.api import Database
from nyc3dgeo.cli.options import Db, MinScore
from nyc3dgeo.overlay.choices import Kind, Layer
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.progress import say, warn

_MOST_WARNINGS = 10


def overlay(
    out: Annotated[
        Path,
        typer.Option(metavar="DIR|FILE", help="A folder, one photo's .jpg or .png, or an .mp4."),
    ],
    photos: Annotated[
        list[str] | None,
        typer.Argument(metavar="PHOTO", help="Names, paths or patterns. Default: all."),
    ] = None,
    kinds: Annotated[
        list[Kind] | None,
        typer.Option(
            "--as",
            metavar="picture|labels|occlusion",
            help="Repeat it for several. Default: picture.",
        ),
    ] = None,
    horizon: bool = True,
    roadbed: bool = True,
    sidewalk: bool = True,
    median: bool = True,
    buildings: bool = True,
    zones: bool = True,
    shapes: Annotated[bool, typer.Option(help="The placed vehicles.")] = True,
    min_score: MinScore = 0.5,
    speed: Annotated[float, typer.Option(help="How many times faster than life a video runs.")] = 1,
    db: Db = None,
) -> None:
    """Draw the map and the placed vehicles on photos, as images or as a video.

    It works before `detect` too: if a camera is right, the map lies on its street.
    """
    switches = (horizon, roadbed, sidewalk, median, buildings, zones, shapes)
    layers = [layer for layer, is_on in zip(Layer, switches, strict=True) if is_on]
    drawn = Database(db).overlay(
        out, photos or (), kinds=kinds or (), layers=layers, min_score=min_score, speed=speed
    )
    for reason in list(dict.fromkeys(drawn.skipped))[:_MOST_WARNINGS]:
        warn(reason)
    left_out = f", and left out {len(drawn.skipped):,}" if drawn.skipped else ""
    say(f"Drew {counted(drawn.n_photos, 'photo')} in {out}{left_out}")
