"""A labels CSV: ground truth boxes, with a position and a heading where they are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.load.table import read_table

_BOX = ("x1", "y1", "x2", "y2")
_RANGES = {
    "occlusion": (-1, 4),
    "truncated": (-1, 2),
    "elevation_m": (-500, 9000),
    "heading_deg": (-360, 360),
    **dict.fromkeys(("length_m", "width_m", "height_m", "range_m"), (0, 100_000)),
}


@dataclass(frozen=True, eq=False)
class Labels:
    photos: list[str]
    lonlat: NDArray  # (N, 2); NaN for a label that is only a box
    columns: dict[str, NDArray]


def read_labels(path: Path) -> Labels:
    table = read_table(path, ("photo", *_BOX))
    table.refuse_misspelt(("photo", "track", "class", "lon", "lat", *_BOX, *_RANGES))
    columns = {name: table.numbers(name, required=True) for name in _BOX}
    columns |= {name: table.numbers(name, low=a, high=b) for name, (a, b) in _RANGES.items()}
    columns["heading_deg"] %= 360
    columns["track"] = np.array([track or None for track in table.text("track")], dtype=object)
    classes = [name.lower() or "car" for name in table.text("class")]
    columns["class"] = np.array(["ignore" if name == "dontcare" else name for name in classes])
    lonlat = np.column_stack(
        [table.numbers("lon", low=-180, high=180), table.numbers("lat", low=-90, high=90)]
    )
    for row in np.flatnonzero((columns["x2"] < columns["x1"]) | (columns["y2"] < columns["y1"])):
        raise table.error(
            row,
            "x2, y2 is not below and right of x1, y1. Give two corners, not a width and height.",
        )
    for row in np.flatnonzero(np.isnan(lonlat).sum(axis=1) == 1):
        raise table.error(row, "only one of lon and lat is given. Give both or neither.")
    if max(columns[name].max() for name in _BOX) <= 2:
        raise table.error(0, "the boxes look like fractions of the photo. Give them in pixels.")
    return Labels(table.text("photo"), lonlat, columns)
