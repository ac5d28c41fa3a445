"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    fit = "fit"
    paper = "paper"


class Matching(StrEnum):
    full = "full"
    paper = "paper"


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # rich's help takes longer to import than all the rest
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 100},
    )


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        envvar="NYC3DGEO_DB",
        metavar="NAME|URL",
        help="A database in the embedded server, or postgresql://... for your own.",
    ),
]
Detector = Annotated[
    str,
    typer.Option(
        metavar="NAME|FOLDER|dpm|FILE",
        help="A Hugging Face object detector, or the paper's part model: dpm, or your own file.",
    ),
]
Heads = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Viewpoint and shape heads from `train heads`.")
]
Device = Annotated[
    str, typer.Option("--device", metavar="cpu|cuda", help="cuda runs the models through torch.")
]
MethodOption = Annotated[
    Method, typer.Option(help="fit: shapes fitted to each box. paper: NYC3DCars, section 5.")
]
MinScore = Annotated[
    float, typer.Option(min=0, max=1, help="Leave out sightings that score less; 0 keeps all.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
MatcherOption = Annotated[
    Matching | None,
    typer.Option(
        help="full: every cue, as a probability. paper: Guo et al., with no training. The default "
        "is full, but paper after --detector dpm."
    ),
]
