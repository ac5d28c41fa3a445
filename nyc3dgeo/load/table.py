"""The one reader of users' CSV files, as people type them and spreadsheets save them."""

import csv
import difflib
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import read_text

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
# 1,234 is a thousand and more in New York, and little over one in Berlin.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_BY_DECIMAL_MARK = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)"
        rf"(\d*|[1-9]\d{{0,2}}(?P<group>[{group} '’])\d{{3}}((?P=group)\d{{3}})*)"
        rf"([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}

Synonyms = Mapping[str, Sequence[str]]


def column_key(name: str) -> str:
    """Names match whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


@dataclass
class Table:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file
    is_plain: bool = False  # no cell holds a comma, so every point is a decimal point

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.header)

    def refuse_misspelt(self, known: Sequence[str]) -> None:
        """Other columns are ignored, so a misspelt optional one would be lost without a word."""
        absent = {column_key(name): name for name in known if not self.has(name)}
        for name in self.header:
            key = column_key(name)
            if len(key) > 1 and key not in map(column_key, known):
                without_unit = [k for k, full in absent.items() if full.rpartition("_")[0] == key]
                for meant in without_unit or difflib.get_close_matches(key, absent, 1, 0.85):
                    raise InputError(
                        f"{self.path} has a column {name!r}, which is not read. If it is "
                        f"{absent[meant]}, rename it so (mind the unit); if not, remove it."
                    )

    def text(self, column: str) -> list[str]:
        """The column's cells; empty ones if the file lacks it."""
        found = [i for i, name in enumerate(self.header) if column_key(name) == column_key(column)]
        if len(found) > 1:
            raise InputError(f"{self.path} has two columns named {column}. Remove or rename one.")
        return [row[found[0]] if found and found[0] < len(row) else "" for row in self.rows]

    def numbers(
        self, column: str, *, required: bool = False, low: float = -np.inf, high: float = np.inf
    ) -> NDArray:
        """The column as floats, NaN where a cell is blank."""
        values = np.full(len(self), np.nan)
        if not required and not self.has(column):
            return values
        cells = self.text(column)
        if self.is_plain and "_" not in "".join(cells):
            with suppress(ValueError):  # twenty times as fast, where it works
                plain = np.array(cells, dtype=float)
                if (np.isfinite(plain) & (low <= plain) & (plain <= high)).all():
                    return plain
        for row, cell in enumerate(cells):
            if cell.lower() not in _BLANKS:
                values[row] = self._number(row, column, cell, low, high)
            elif required:
                raise self.error(row, f"{column} is empty. Fill it in, or remove the row.")
        return values

    def error(self, row: int | np.integer, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _number(self, row: int, column: str, cell: str, low: float, high: float) -> float:
        spelled = _plain_spelling(cell)
        if column.endswith(("_m", "_px", "_deg")):
            spelled = spelled.removesuffix(column.rpartition("_")[2]).rstrip()
        by_mark = {
            mark: float(re.sub(rf"[^\de+\-{mark}]", "", spelled).replace(",", "."))
            for mark, pattern in _NUMBER_BY_DECIMAL_MARK.items()
            if pattern.fullmatch(spelled)
        }
        if _AMBIGUOUS.fullmatch(spelled):
            # Where thousands are marked with points, commas are decimal and do not part cells.
            is_plain = "." in spelled and self.delimiter == ","
            marks = self._decimal_marks or ({"."} if is_plain else {".", ","})
            by_mark = {mark: by_mark[mark] for mark in marks}
        values = set(filter(math.isfinite, by_mark.values()))
        possible = [value for value in values if low <= value <= high]
        if len(possible) == 1:
            return possible[0]
        if possible:
            problem = (
                f"{cell}, which may be a decimal or count thousands. "
                "Remove the thousands separator, or add a 0 if it is a decimal."
            )
        elif values:
            problem = f"{cell}. Give a value from {low:g} to {high:g}."
        else:
            problem = f"{cell!r}, which is not a number. Correct the cell."
        raise self.error(row, f"{column} is {problem}")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that the file's unambiguous numbers use."""
        cells = {_plain_spelling(cell) for row in self.rows for cell in row}
        return {
            mark
            for mark, pattern in _NUMBER_BY_DECIMAL_MARK.items()
            if any(
                mark in c and pattern.fullmatch(c) and not _AMBIGUOUS.fullmatch(c) for c in cells
            )
        }


def read_table(path: Path, required: Sequence[str], synonyms: Synonyms | None = None) -> Table:
    """Read the table whose header holds the `required` columns; titles above it are skipped.

    A column that is absent is taken from the first of its `synonyms` that is there.
    """
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path} is a workbook. Save its sheet as CSV.")
    text = read_text(path).replace("\0", "")
    try:
        delimiter, header_line, header = _find_header(path, text, required, synonyms or {})
        table = Table(path, delimiter, _renamed(header, synonyms or {}), [], [])
        table.is_plain = delimiter == "," and '"' not in text
        for line, cells in _records(text, delimiter):
            if line > header_line and cells != header and not _is_comment(cells):
                table.rows.append(cells)
                table.lines.append(line)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file ({error}). Save it as CSV.") from error
    for row, cells in enumerate(table.rows):
        if any(cells[len(header) :]):
            raise table.error(
                row,
                f"the row has {len(cells)} cells and the header {len(header)}. "
                f"Put quotes around values that contain {delimiter!r}.",
            )
    if not table.rows:
        raise InputError(f"{path} has a header but no rows. Add rows, or give another file.")
    return table


def _renamed(header: list[str], synonyms: Synonyms) -> list[str]:
    names, keys = list(header), list(map(column_key, header))
    for name, others in synonyms.items():
        if present := [key for key in map(column_key, (name, *others)) if key in keys]:
            names[keys.index(present[0])] = name
    return names


def _find_header(
    path: Path, text: str, required: Sequence[str], synonyms: Synonyms
) -> tuple[str, int, list[str]]:
    fewest_missing = list(required)
    for delimiter in _DELIMITERS:
        for (line, cells), _ in zip(
            _records(text[:100_000], delimiter), range(_ROWS_ABOVE_HEADER), strict=False
        ):
            keys = set(map(column_key, _renamed(cells, synonyms)))
            missing = [name for name in required if column_key(name) not in keys]
            if not missing and len(cells) > 1:
                return delimiter, line, cells
            fewest_missing = min(fewest_missing, missing or fewest_missing, key=len)
    raise InputError(
        f"{path} has no column {', '.join(fewest_missing)}. "
        f"Save it as CSV with a header row that includes {', '.join(required)}."
    )


def _records(text: str, delimiter: str) -> Iterable[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for record in reader:
        cells = [unicodedata.normalize("NFC", cell.strip()) for cell in record]
        if any(cells):
            yield reader.line_num, cells


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "```")) and not any(cells[1:])


def _plain_spelling(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().replace("−", "-").removesuffix("°")
