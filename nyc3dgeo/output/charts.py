"""Tables and charts as plain numbers and text, which templates/traffic.html draws."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

MOST_ROWS = 15


@dataclass(frozen=True)
class Piece:
    """Of a bar, in percent of the longest that there is room for."""

    start: float
    length: float
    colour: str
    name: str


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[tuple[list[str], list[Piece]]]  # cells, and the bar beside them
    n_named: int  # the first columns hold names, and the others figures
    legend: Mapping[str, str] = field(default_factory=dict)
    n_left_out: int = 0

    @classmethod
    def of(
        cls,
        cells: Mapping[str, Iterable[str]],
        n_named: int,
        bars: pd.DataFrame,
        colours: Mapping[str, str],
        full: float | None = None,
    ) -> Table:
        """`bars` has a row for each of the table's, and a column for each colour that it uses."""
        shown = bars.head(MOST_ROWS)
        pieces = _stacked(shown, colours, full or shown.sum(axis=1).max())
        rows = list(zip(map(list, zip(*cells.values(), strict=True)), pieces, strict=False))
        return cls(list(cells), rows, n_named, _legend(shown, colours), len(bars) - len(shown))


@dataclass(frozen=True)
class Columns:
    title: str
    columns: list[tuple[str, list[Piece], bool]]  # each with its label, and whether it was watched
    ticks: list[str]  # evenly from the bottom to the top
    legend: Mapping[str, str]

    @classmethod
    def of(
        cls,
        title: str,
        labels: Sequence[str],
        bars: pd.DataFrame,
        colours: Mapping[str, str],
        is_watched: Iterable[bool],
    ) -> Columns:
        tallest = max(bars.sum(axis=1).max(), 1)
        decade = 10 ** math.floor(math.log10(tallest / 4))
        step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= tallest / 4)
        if (bars.fillna(0) % 1 == 0).all(axis=None):
            step = math.ceil(step)
        n_steps = math.ceil(tallest / step)
        pieces = _stacked(bars, colours, step * n_steps)
        columns = list(zip(labels, pieces, is_watched, strict=True))
        ticks = [f"{step * index:,g}" for index in range(n_steps + 1)]
        return cls(title, columns, ticks, _legend(bars, colours))


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    table: Table | None = None
    charts: Sequence[Columns] = ()


def _stacked(bars: pd.DataFrame, colours: Mapping[str, str], full: float) -> list[list[Piece]]:
    lengths = bars[[name for name in colours if name in bars]].astype(float).fillna(0)
    lengths *= 100 / (full or 1)
    return [
        [
            Piece(round(end - length, 2), round(length, 2), colours[name], name)
            for (name, length), end in zip(row.items(), row.cumsum(), strict=True)
            if length > 0
        ]
        for _, row in lengths.iterrows()
    ]


def _legend(bars: pd.DataFrame, colours: Mapping[str, str]) -> dict[str, str]:
    return {name: colour for name, colour in colours.items() if name in bars and bars[name].sum()}
