"""`train`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Device, Format, FormatOption, group
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.detect import CPU
lazy from nyc3dgeo.db.connection import DEFAULT_DATABASE, open_database
lazy from nyc3dgeo.detect.dpm.training import Recipe
lazy from nyc3dgeo.detect.training import train_heads
lazy from nyc3dgeo.evaluate.protocol import MAX_OCCLUSION
lazy from nyc3dgeo.pipeline.train_dpm import Sources, train_dpm
lazy from nyc3dgeo.pipeline.training_examples import read_labelled

app = group("Train models on your own labels.")

_Folders = Annotated[
    list[Path] | None, typer.Argument(help="Crops: each has images/ and labels.csv.")
]
_LabelledDb = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="NAME|URL", help="Learn from its labelled photos. Implied by no folders."
    ),
]


@app.command()
def heads(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Use it with --heads FILE.")],
    folders: _Folders = None,
    db: _LabelledDb = None,
    adapt_steps: Annotated[
        int, typer.Option(min=0, help="First fine-tune the encoder for this many batches.")
    ] = 0,
    device: Device = CPU,
    style: FormatOption = Format.table,
) -> None:
    """Train the viewpoint, shape and edge heads on crops, and print their held-out figures."""
    labelled = []
    if db := _database(db, folders):
        with open_database(db) as conn:
            labelled = [
                crop for crop in read_labelled(conn).crops if crop.occlusion <= MAX_OCCLUSION
            ]
    _print(map(asdict, train_heads(folders or [], out, adapt_steps, device, labelled)), style)


class Loss(StrEnum):
    lsvm = "lsvm"
    wl_ssvm = "wl-ssvm"


@app.command()
def dpm(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Use it with --detector FILE.npz.")],
    folders: _Folders = None,
    db: _LabelledDb = None,
    negatives: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="More photos to take background from. May be repeated."),
    ] = None,
    all_labelled: Annotated[
        bool,
        typer.Option(
            "--all-labelled",
            help="The photos show no vehicle that lacks a label, so no neural detector need look.",
        ),
    ] = False,
    loss: Annotated[
        Loss, typer.Option(help="wl-ssvm also penalises a wrong viewpoint.")
    ] = Loss.wl_ssvm,
    unsupervised: Annotated[
        bool, typer.Option("--unsupervised", help="The baseline: six components, by lsvm.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    style: FormatOption = Format.table,
) -> None:
    """Train the paper's part model. If it is interrupted, the same command goes on from there."""
    sources = Sources(folders or [], _database(db, folders), negatives or [], all_labelled)
    done = train_dpm(sources, out, Recipe(loss.value, unsupervised, seed))
    _print((each._asdict() for each in done), style)


def _database(db: str | None, folders: list[Path] | None) -> str | None:
    return db if db or folders else os.environ.get("NYC3DGEO_DB") or DEFAULT_DATABASE


def _print(figures: Iterable[Mapping[str, object]], style: Format) -> None:
    rows = [
        {
            name: round(value, 3) if isinstance(value, float) else value
            for name, value in row.items()
        }
        for row in figures
    ]
    print_rows(list(rows[0]), rows, style)
