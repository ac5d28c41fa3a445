"""A cameras CSV that grows by a row for each camera that is calibrated."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.table import read_table
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.spreadsheet import inert


def put_camera(path: Path, photo: Path, columns: Mapping[str, float], *, fixed: bool) -> bool:
    """Whether the row replaced an earlier one. A file from anywhere else is left as it is."""
    header = ["photo", *columns, "solved_on"]
    rows = _rows_of(path, header) if path.exists() else {}
    own = _inert_path(photo.name)
    key = "*" if fixed else own
    replaced = own in rows or key in rows
    if fixed:
        rows.pop(own, None)  # it would overrule the pattern
    # A fixed camera's frames are compared with this picture, to tell whether it has moved.
    solved_on = _inert_path(os.path.relpath(photo, path.parent)) if fixed else ""
    rows[key] = [*(_cell(*each) for each in columns.items()), solved_on]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([name, *cells] for name, cells in rows.items())
    return replaced


def _inert_path(name: str) -> str:
    """A name that a spreadsheet would run as a formula is still the same path after "./"."""
    return name if inert(name) == name else f"./{name}"


def _rows_of(path: Path, header: list[str]) -> dict[str, list[str]]:
    try:
        table = read_table(path, header)
    except InputError:
        table = None
    if table is None or len(table.header) > len(header):
        raise InputError(
            f"{path} exists and was not written by `calibrate`, so it is kept. "
            "Name another file with --out."
        )
    numbers = {name: table.numbers(name) for name in header[1:-1]}
    solved_on = table.text(header[-1])
    return {
        photo: [*(_cell(name, values[row]) for name, values in numbers.items()), solved_on[row]]
        for row, photo in enumerate(table.text("photo"))
    }


def _cell(column: str, value: float) -> str:
    decimals = {"lon": 9, "lat": 9, "k1": 6, "k2": 6}.get(column, 4)
    return "" if np.isnan(value) else np.format_float_positional(value, decimals, trim="-")
