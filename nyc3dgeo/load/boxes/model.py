"""What every reader of boxes gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from nyc3dgeo.errors import InputError

BOX = ["x1", "y1", "x2", "y2"]
SIZE = ["length_m", "width_m", "height_m"]
LONLAT = ["lon", "lat"]
IN_CAMERA = ["right_m", "down_m", "forward_m"]
LABEL_NUMBERS = [*BOX, "occlusion", "truncated", "elevation_m", "heading_deg", *SIZE, "range_m"]
FRACTIONS = (1.0, 1.0)

# Data sets keep boxes and photos in folders side by side.
_PHOTO_FOLDERS = {"labels": "images", "annotations": "images", "Annotations": "JPEGImages"}
_NUMBERS = [*LABEL_NUMBERS, *LONLAT, *IN_CAMERA, "rotation_y", "score", "azimuth_deg"]


@dataclass(frozen=True)
class Frame:
    """A photo as a file of boxes knows it."""

    names: tuple[str, ...]  # likeliest first
    size: tuple[float, float] | None = None  # that its boxes refer to, if the file says


@dataclass(frozen=True, eq=False)
class Boxes:
    frames: list[Frame]  # with those that hold no box
    rows: pd.DataFrame  # NaN for what the file does not say
    class_names: Mapping[str, str] = field(default_factory=dict)  # by number

    @classmethod
    def of(
        cls,
        frames: list[Frame],
        rows: Sequence[Mapping[str, object]] | pd.DataFrame,
        class_names: Mapping[str, str] | None = None,
    ) -> Boxes:
        """Each row has its `frame`'s index, and an `origin` that tells people where it stands."""
        table = pd.DataFrame(rows).reindex(columns=["frame", "origin", "class", "track", *_NUMBERS])
        table = table.astype({"frame": int, "class": object} | dict.fromkeys(_NUMBERS, float))
        table = table.fillna({"class": ""})
        refuse(
            table, ~np.isfinite(table[BOX]).all(axis=1), "the box is not four numbers. Correct it."
        )
        refuse(
            table,
            (table.x2 < table.x1) | (table.y2 < table.y1),
            "x2, y2 is not below and right of x1, y1. Give two corners, not a width and height.",
        )
        return cls(frames, table, class_names or {})


def refuse(rows: pd.DataFrame, is_faulty: pd.Series, problem: str) -> None:
    if is_faulty.any():
        raise InputError(f"{rows.origin[is_faulty].iloc[0]}: {problem}")


def names_within(folder: Path, file: Path) -> tuple[str, ...]:
    """What the photo of a file of boxes may be called, without a suffix.

    >>> names_within(Path("set"), Path("set/labels/val/7.txt"))
    ('labels/val/7', 'images/val/7', 'val/7')
    """
    name = file.relative_to(folder).with_suffix("").as_posix()
    twins = [
        name.replace(f"{of_boxes}/", of_photos)
        for of_boxes, twin in _PHOTO_FOLDERS.items()
        for of_photos in (f"{twin}/", "")
    ]
    return tuple(dict.fromkeys([name, *twins]))
