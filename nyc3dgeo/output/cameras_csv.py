"""A cameras CSV that grows by a row for each camera that is calibrated."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.table import read_table
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.spreadsheet import inert


def put_camera(path: Path, photo: str, columns: Mapping[str, float], *, fixed: bool) -> bool:
    """Whether the row replaced an earlier one. A file from anywhere else is left as it is."""
    rows = _rows_of(path, ["photo", *columns]) if path.exists() else {}
    # A name that a spreadsheet would run as a formula is still the same path after "./".
    own = photo if inert(photo) == photo else f"./{photo}"
    key = "*" if fixed else own
    replaced = own in rows or key in rows
    if fixed:
        rows.pop(own, None)  # it would overrule the pattern
    rows[key] = columns
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["photo", *columns])
        for name, row in rows.items():
            writer.writerow([name, *(_cell(column, row[column]) for column in columns)])
    return replaced


def _rows_of(path: Path, header: list[str]) -> dict[str, Mapping[str, float]]:
    try:
        table = read_table(path, header)
    except InputError:
        table = None
    if table is None or len(table.header) > len(header):
        raise InputError(
            f"{path} exists and was not written by `calibrate`, so it is kept. "
            "Name another file with --out."
        )
    numbers = {name: table.numbers(name) for name in header[1:]}
    return {
        photo: {name: values[row] for name, values in numbers.items()}
        for row, photo in enumerate(table.text("photo"))
    }


def _cell(column: str, value: float) -> str:
    decimals = {"lon": 9, "lat": 9, "k1": 6, "k2": 6}.get(column, 4)
    return "" if np.isnan(value) else np.format_float_positional(value, decimals, trim="-")
