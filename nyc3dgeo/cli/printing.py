"""Results, on standard output."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence

from nyc3dgeo.cli.options import Format
from nyc3dgeo.output.spreadsheet import inert
lazy from nyc3dgeo.output.figures import spelled
lazy from nyc3dgeo.progress import warn


def print_rows(columns: Sequence[str], rows: Sequence[Mapping[str, object]], style: Format) -> None:
    if style is Format.json:
        print(json.dumps(rows, indent=2))
    elif style is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([columns, *([inert(row[name]) for name in columns] for row in rows)])
    else:
        # Never wrapped or cut to the terminal's width, so that every value can be copied.
        cells = [["-" if row[name] is None else str(row[name]) for name in columns] for row in rows]
        widths = [max(map(len, column)) for column in zip(columns, *cells, strict=True)]
        for line in (columns, ["-" * width for width in widths], *cells):
            print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def print_figures(by_column: Mapping[str, Mapping[str, float | None]]) -> None:
    columns = {name: spelled(figures) for name, figures in by_column.items()}
    rows = [
        {"figure": figure} | {name: column[figure] for name, column in columns.items()}
        for figure in next(iter(columns.values()))
    ]
    print_rows(["figure", *columns], rows, Format.table)


def list_skipped(reasons: Sequence[str]) -> None:
    if reasons:
        count = "1 photo was" if len(reasons) == 1 else f"{len(reasons)} photos were"
        warn("\n  ".join([f"{count} left out:", *reasons]))
