"""A CSV of boxes, with a score or a position and a heading where they are known."""

from pathlib import Path

import pandas as pd

from nyc3dgeo.load.boxes.model import BOX, LONLAT, SIZE, Boxes, Frame, refuse
from nyc3dgeo.load.table import read_table

_RANGES = {
    "occlusion": (-1, 4),
    "truncated": (-1, 2),
    "lon": (-180, 180),
    "lat": (-90, 90),
    "elevation_m": (-500, 9000),
    "heading_deg": (-360, 360),
    "azimuth_deg": (-360, 360),
    **dict.fromkeys((*SIZE, "range_m"), (0, 100_000)),
}
_SYNONYMS = {
    "photo": ("filename", "image", "image_name", "image_path", "file"),
    "x1": ("xmin", "left"),
    "y1": ("ymin", "top"),
    "x2": ("xmax", "right"),
    "y2": ("ymax", "bottom"),
    "score": ("confidence", "conf", "probability", "prob"),
    "class": ("class_name", "label", "category", "type", "name", "class_id", "category_id", "cls"),
    "lon": ("longitude", "lng"),
    "lat": ("latitude",),
}


def read_csv_boxes(path: Path) -> Boxes:
    """A row with a photo and no box says that the photo holds no vehicle."""
    table = read_table(path, ("photo", *BOX), _SYNONYMS)
    table.refuse_misspelt(("photo", "track", "class", "score", *BOX, *_RANGES))
    frame, photos = pd.factorize(pd.Series(table.text("photo")))
    rows = pd.DataFrame(
        {
            "frame": frame,
            "origin": [f"{path}, line {line}" for line in table.lines],
            "class": table.text("class"),
            "track": [track or None for track in table.text("track")],
            **{name: table.numbers(name) for name in (*BOX, "score")},
            **{name: table.numbers(name, low=a, high=b) for name, (a, b) in _RANGES.items()},
        }
    )
    refuse(rows, rows.frame.isin(photos.get_indexer([""])), "photo is empty. Fill it in.")
    rows = rows[rows[[*BOX, *LONLAT]].notna().any(axis=1)]
    refuse(
        rows,
        rows.lon.isna() != rows.lat.isna(),
        "only one of lon and lat is given. Give both or neither.",
    )
    return Boxes.of([Frame((photo,)) for photo in photos], rows)
