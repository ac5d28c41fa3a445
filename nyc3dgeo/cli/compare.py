"""`compare`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Device, Format, FormatOption, MatcherOption, Matching
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.detect import CPU
lazy from nyc3dgeo.detect.models import Models
lazy from nyc3dgeo.match.matcher import Matcher
lazy from nyc3dgeo.pipeline.compare import compare_crops
lazy from nyc3dgeo.progress import say


def compare(
    query: Annotated[Path, typer.Argument(help="A crop of a vehicle, or a folder of them.")],
    gallery: Annotated[Path, typer.Argument(help="The crop or folder to look for it in.")],
    matcher: MatcherOption = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw each step, and the scores, there.")
    ] = None,
    device: Device = CPU,
    style: FormatOption = Format.table,
) -> None:
    """Score vehicle crops against each other: higher for the same vehicle.

    A subfolder is one vehicle seen several times. Each query's best match comes first.
    """
    chosen = Matcher(matcher or Matching.full, device)
    found = compare_crops(query, gallery, chosen, Models(device=device), explain)
    rows = [
        {"query": name, "gallery": other, "score": f"{s:.3f}" if style is Format.table else s}
        for name, scores in zip(found.queries, found.scores.tolist(), strict=True)
        for other, s in sorted(zip(found.gallery, scores, strict=True), key=lambda pair: -pair[1])
    ]
    print_rows(["query", "gallery", "score"], rows, style)
    if explain:
        say(f"Drew the steps in {explain}")
