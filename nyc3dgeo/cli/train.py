"""`train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Device, Format, FormatOption, group
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.detect import CPU
lazy from nyc3dgeo.detect.training import train_heads

app = group("Train models on your own labels.")


@app.command()
def heads(
    folders: Annotated[list[Path], typer.Argument(help="Each has images/ and labels.csv.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Use it with --heads FILE.")],
    adapt_steps: Annotated[
        int, typer.Option(min=0, help="First fine-tune the encoder for this many batches.")
    ] = 0,
    device: Device = CPU,
    style: FormatOption = Format.table,
) -> None:
    """Train the viewpoint, shape and edge heads on crops, and print their held-out figures."""
    rows = [
        {
            name: round(value, 3) if isinstance(value, float) else value
            for name, value in row.items()
        }
        for row in map(asdict, train_heads(folders, out, adapt_steps, device))
    ]
    print_rows(list(rows[0]), rows, style)
