"""Folders of labelled vehicle crops: `images/` and `labels.csv`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.vehicle import TYPES
from nyc3dgeo.load.table import Table, read_table

# A label may leave several of our types open.
_TYPES_BY_LABEL = {name: (name,) for name in TYPES} | {
    "coupe": ("sedan",),
    "convertible": ("sedan",),
    "wagon": ("sedan", "hatchback"),
    "minibus": ("minivan", "van"),
    "car": ("sedan", "hatchback", "suv", "minivan"),
}
# A detection data set's `class` is coarser: its vans include minivans.
TYPES_BY_CLASS = _TYPES_BY_LABEL | {"van": ("minivan", "van")}
_BOX_COLUMNS = ("x1", "y1", "x2", "y2")
_SIZE_COLUMNS = ("length_m", "width_m", "height_m")
_MODEL_SIZES = Path(__file__).parent / "weights" / "model_sizes.csv"
# Crops that share one of these show the same vehicles, so they are held out together.
_GROUP_COLUMNS = ("drive", "vehicle")
_LONGEST_BOX_PX = 160
MOST_TRUNCATION = 0.1  # of a vehicle that counts as whole


@dataclass(frozen=True, eq=False)
class Crop:
    image: NDArray
    box: NDArray  # x1, y1, x2, y2
    azimuth_deg: float  # NaN if unknown
    types: tuple[str, ...]  # those that it may be; none if unknown
    size_m: NDArray  # NaN if unknown
    group: str
    occlusion: float = 0  # as KITTI counts it
    is_truncated: bool = False

    @property
    def has_surroundings(self) -> bool:
        return bool(
            self.box[:2].any() or (self.box[2:] < np.array(self.image.shape[1::-1]) - 1).any()
        )


def read_crop_set(folder: Path, *, unlabelled: bool = False) -> list[Crop]:
    """`unlabelled` reads no types, and takes in the crops that have no viewpoint."""
    labels = folder / "labels.csv"
    if not labels.is_file() or not (folder / "images").is_dir():
        raise InputError(
            f"{folder} is not a folder of crops. Give one that holds images/ and labels.csv."
        )
    table = read_table(labels, ["file"])
    azimuths_deg = table.numbers("azimuth_deg", low=-360, high=360) % 360
    types = [()] * len(table) if unlabelled else _read_types(table)
    if np.isnan(azimuths_deg).all() and not any(types) and not unlabelled:
        raise InputError(
            f"{labels} has nothing to learn from. Fill in a column azimuth_deg or body_type."
        )
    boxes = np.column_stack([table.numbers(column) for column in _BOX_COLUMNS])
    files, sizes_m = table.text("file"), _read_sizes_m(table)
    groups = table.text(next(filter(table.has, _GROUP_COLUMNS), "file"))
    occlusion, truncation = (np.nan_to_num(table.numbers(n)) for n in ("occlusion", "truncation"))
    return [
        Crop(
            *_read_image(table, row, files[row], boxes[row]),
            azimuths_deg[row],
            types[row],
            sizes_m[row],
            groups[row] or files[row],
            occlusion[row],
            truncation[row] > MOST_TRUNCATION,
        )
        for row in range(len(table))
        if unlabelled or types[row] or np.isfinite(azimuths_deg[row])
    ]


def _read_types(table: Table) -> list[tuple[str, ...]]:
    column = next(filter(table.has, ("body_type", "type")), "class")
    known = TYPES_BY_CLASS if column == "class" else _TYPES_BY_LABEL
    labels = [cell.lower() for cell in table.text(column)]
    for row, label in enumerate(labels):
        if label and label not in known:
            raise table.error(
                row, f"{column} is {label!r}. Leave it empty or use one of {', '.join(known)}."
            )
    return [known.get(label, ()) for label in labels]


def _read_sizes_m(table: Table) -> NDArray:
    """From the table's own columns, or else by the name of the model."""

    def sizes_m(source: Table) -> NDArray:
        return np.column_stack([source.numbers(name, low=0.5, high=30) for name in _SIZE_COLUMNS])

    models = read_table(_MODEL_SIZES, ["model"])
    of_model = dict(zip(models.text("model"), sizes_m(models), strict=True))
    by_model = [of_model.get(name, np.full(3, np.nan)) for name in table.text("model")]
    return np.where(np.isnan(sizes_m(table)), by_model, sizes_m(table))


def _read_image(table: Table, row: int, name: str, box: NDArray) -> tuple[NDArray, NDArray]:
    path = table.path.parent / "images" / name
    if not path.is_file():
        raise table.error(row, f"there is no image {path}. Correct the name or remove the row.")
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise table.error(
            row, f"{path} is not a readable image ({error}). Replace it or remove the row."
        ) from error

    size = np.array(image.size, dtype=float)
    if np.isnan(box).all():
        box = np.array([0, 0, *size])
    low, high = box.reshape(2, 2).clip(0, size)
    if not np.all(high - low >= 2):
        raise table.error(
            row,
            f"the box is incomplete, empty or outside the {image.width}×{image.height} image. "
            "Give x1, y1, x2, y2 in pixels, or leave all four empty to use the whole image.",
        )
    return surroundings(np.asarray(image), np.concatenate([low, high]))


def surroundings(image: NDArray, box: NDArray) -> tuple[NDArray, NDArray]:
    """Those of a box, no larger than training needs, and the box within them."""
    low, high = box.reshape(2, 2)
    context = (high - low) / 4
    origin = np.floor(low - context).clip(0).astype(int)
    right, bottom = np.ceil(high + context).astype(int)
    near = Image.fromarray(image[origin[1] : bottom, origin[0] : right])
    scale = min(1.0, _LONGEST_BOX_PX / (high - low).max())
    near = near.resize((max(round(near.width * scale), 1), max(round(near.height * scale), 1)))
    return np.asarray(near), np.concatenate([low - origin, high - origin]) * scale
