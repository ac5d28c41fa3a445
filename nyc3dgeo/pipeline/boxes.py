"""Brings a file's boxes to the photos that are loaded, for labels and detections alike."""

from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import psycopg

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes import classes
from nyc3dgeo.load.boxes.formats import read_boxes
from nyc3dgeo.load.boxes.model import BOX, FRACTIONS, Boxes, Frame, refuse
from nyc3dgeo.load.names import PhotoNames
from nyc3dgeo.load.source import BoxSource
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted


def boxes_in_photos(
    conn: psycopg.Connection, source: BoxSource, boxes: Boxes | None = None
) -> tuple[list[int], pd.DataFrame]:
    """The photos that the file covers, and its rows in their pixels, with classes as words."""
    boxes = boxes or read_boxes(source.path, source.images)
    query = """SELECT p.id, p.name, p.path, c.width_px, c.height_px
               FROM photo p JOIN camera c ON c.id = p.camera_id WHERE p.active"""
    photos = pd.DataFrame(read_columns(conn, query))
    found = _find_photos(source, boxes.frames, photos)
    rows = boxes.rows[found[boxes.rows.frame] >= 0].reset_index(drop=True)
    own = photos.iloc[found[rows.frame]].reset_index(drop=True)
    rows[["photo_id", "width_px", "height_px"]] = own[["id", "width_px", "height_px"]]
    rows[BOX] *= np.tile(_scales(rows, boxes.frames, own), 2)
    if len(rows) and rows[BOX].to_numpy().max() <= 2:
        refuse(rows, rows.x2 <= 2, "the boxes look like fractions of the photo. Give pixels.")
    refuse(
        rows,
        (rows.x1 > rows.width_px) | (rows.y1 > rows.height_px),
        "the box lies outside its photo. Give pixels of the photo at the size that is loaded.",
    )
    rows["class"] = classes.named(source.path, rows["class"], boxes.class_names, source.classes)
    return sorted(set(photos.id.to_numpy()[found[found >= 0]].tolist())), rows


def vehicles_among(source: BoxSource, rows: pd.DataFrame, fate: str) -> pd.Series:
    """Which rows are vehicles. `fate` is what becomes of a class that cannot be told."""
    is_vehicle = rows["class"].map(classes.car_truck_bus).notna()
    unknown = rows["class"][rows["class"].map(classes.is_unknown).astype(bool)]
    if len(unknown):
        names = unknown.value_counts().index
        listing = ", ".join(names[:8]) + (" and more" if len(names) > 8 else "")
        remedy = f"name it with --classes '{names[0]}=car' (classes in a scene file)."
        if not is_vehicle.any():
            raise InputError(
                f"{source.path} has no class known as a vehicle: {listing}. If one is, {remedy}"
            )
        warn(
            f"{source.path}: {counted(len(unknown), 'box', 'boxes')} of {listing} {fate}. "
            f"If one of these is a vehicle, {remedy}"
        )
    return is_vehicle


def _find_photos(source: BoxSource, frames: list[Frame], photos: pd.DataFrame) -> np.ndarray:
    """Each frame's row among the photos, or -1."""
    row_of: dict[str | None, int] = {name: row for row, name in enumerate(photos.name)}
    written = {name for frame in frames for name in frame.names if name}
    whole = PhotoNames(photos.name).find_all(written)
    bare = _unique([str(PurePosixPath(name).with_suffix("")) for name in photos.name])
    # COCO calls 000000000139.jpg image 139, and a spreadsheet drops the zeros too.
    numbers = _unique([PurePosixPath(name).stem.lstrip("0") for name in photos.name])
    are_numbers = all(name.isdecimal() and name.lstrip("0") in numbers for name in written)

    def find(frame: Frame) -> int:
        for name in filter(None, frame.names):
            if (row := row_of.get(whole[name], bare.get(name))) is not None:
                return row
        return numbers[frame.names[0].lstrip("0")] if are_numbers else -1

    found = np.array([find(frame) for frame in frames], dtype=int)
    if len(frames) == 1 and found[0] < 0 and source.path.suffix.lower() == ".txt":
        folder = source.path.resolve().parent
        beside = [row for row, path in enumerate(photos.path) if Path(path).parent == folder]
        found[0] = beside[0] if len(beside) == 1 else -1
    _report_strangers(
        source, [frames[index].names[0] for index in np.flatnonzero(found < 0)], found
    )
    return found


def _report_strangers(source: BoxSource, names: list[str], found: np.ndarray) -> None:
    is_json = source.path.suffix.lower() == ".json"
    if names and is_json and all(name.isdecimal() for name in names):
        raise InputError(
            f"{source.path} names its photos by number, and no loaded photo is called {names[0]}. "
            "Give the COCO file that lists them with --images (images in a scene file)."
        )
    if len(names) == len(found):
        raise InputError(
            f"{source.path} labels no photo that is loaded; it names {names[0]!r}. "
            "Load the photos first, and make the names agree."
        )
    if names:
        warn(
            f"{source.path}: left out the boxes of {counted(len(names), 'photo')} not loaded, "
            f"such as {names[0]!r}."
        )


def _unique(keys: list[str]) -> dict[str, int]:
    return {key: row for row, key in pd.Series(keys).drop_duplicates(keep=False).items()}


def _scales(rows: pd.DataFrame, frames: list[Frame], own: pd.DataFrame) -> np.ndarray:
    """From the size that the boxes were drawn at to that of the photo."""
    size_px = own[["width_px", "height_px"]].to_numpy(dtype=float)
    drawn_at = np.array([frame.size or (np.nan, np.nan) for frame in frames])[rows.frame]
    scales = np.nan_to_num(size_px / drawn_at, nan=1.0)
    # Scaling rounds each side by up to a pixel.
    stretched = np.ptp(scales, axis=1) > (np.maximum(scales, 1) / drawn_at).sum(axis=1)
    for row in np.flatnonzero(stretched & (drawn_at != FRACTIONS).any(axis=1)):
        raise InputError(
            "{}: the box was drawn on a photo of {:g}×{:g}, but {} is {:g}×{:g} as displayed, so "
            "one was cropped, stretched or turned. Use the same photos for both.".format(
                rows.origin[row], *drawn_at[row], own.name[row], *size_px[row]
            )
        )
    return scales
