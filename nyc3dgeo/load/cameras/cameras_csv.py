"""A cameras CSV: a row for each photo or pattern of names, describing the photo as displayed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import DISTORTION_NAMES, Camera, Lens, rotation_from_angles
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import (
    ANGLE_ACCURACY_DEG,
    POSITION_ACCURACY_M,
    SOLVE_IT,
    UNKNOWN_TILT_DEG,
    Pose,
    Unusable,
)
from nyc3dgeo.load.table import Table, read_table

_REQUIRED = ("lon", "lat", "focal_px")
_OPTIONAL = (
    *("photo", "heading_deg", "pitch_deg", "roll_deg", "height_above_ground_m", "elevation_m"),
    *("focal_y_px", "cx_px", "cy_px", "width_px", "height_px", *DISTORTION_NAMES, "is_fisheye"),
    *("position_accuracy_m", "angle_accuracy_deg", "height_accuracy_m", "tilt_accuracy_deg"),
    *("mask", "solved_on", "time", "time_s"),
)
_SYNONYMS = {
    "photo": ("filename", "image", "image_name", "file", "name"),
    "time": ("timestamp", "datetime", "date_time"),
    "time_s": ("seconds", "video_time_s"),
    "lon": ("longitude", "lng"),
    "lat": ("latitude",),
    "focal_px": ("focal_x_px", "focal_length_px"),
    "position_accuracy_m": ("accuracy_m", "horizontal_accuracy_m", "gps_accuracy_m"),
    "angle_accuracy_deg": ("heading_accuracy_deg", "accuracy_deg"),
    "height_accuracy_m": ("vertical_accuracy_m", "elevation_accuracy_m"),
    "tilt_accuracy_deg": ("pitch_accuracy_deg",),
}
# These may have another unit, zero or sign. Ignored, they would be replaced by an assumption.
_LOOKALIKES = {
    ("heading_deg",): ("yaw", "yaw_deg", "bearing", "azimuth", "direction"),
    ("pitch_deg",): ("tilt", "tilt_deg"),
    ("height_above_ground_m", "elevation_m"): ("alt", "altitude", "altitude_m", "height_m", "z"),
    ("position_accuracy_m",): ("accuracy", "horizontal_accuracy", "gps_accuracy", "hdop", "dop"),
    ("angle_accuracy_deg",): ("heading_accuracy", "compass_accuracy"),
}
_YES, _NO = ("true", "t", "yes", "1"), ("false", "f", "no", "0", "")
# About 150° of view. A shorter focal length was typed in millimetres.
_SHORTEST_FOCAL_IN_WIDTHS = 0.13
_FARTHEST_CENTRE = 0.24  # of the photo, from its middle


@dataclass(frozen=True)
class TypedOptics:
    """NaN for what the row leaves out."""

    origin: str
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    size_px: tuple[float, float]
    distortion: tuple[float, ...]
    is_fisheye: bool

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        sized = not np.isnan(self.size_px).any()
        width, height = map(int, self.size_px) if sized else (photo.width_px, photo.height_px)
        if self.focal_px[0] < _SHORTEST_FOCAL_IN_WIDTHS * max(width, height):
            raise InputError(
                f"{photo.path} is {width} px wide, so its focal_px of {self.focal_px[0]:g} "
                f"({self.origin}) looks like millimetres. Give pixels: the focal length in mm "
                "times the photo's width in pixels, over the sensor's width in mm."
            )
        cx, cy = np.where(np.isnan(self.centre_px), (width / 2, height / 2), self.centre_px)
        if not sized and max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _FARTHEST_CENTRE:
            raise InputError(
                f"{photo.path} is {width}×{height}, but its centre is at {cx:g}, {cy:g} "
                f"({self.origin}), so it was probably resized. Add width_px and height_px: the "
                "size that the row describes."
            )
        lens = Lens(width, height, *self.focal_px, cx, cy, self.distortion, self.is_fisheye)
        return photo.fitted(Camera(lens, np.zeros(3), cam_from_enu), self.origin)


def cameras_table(path: Path) -> Table:
    return read_table(path, _REQUIRED, _SYNONYMS)


def read_cameras_csv(path: Path) -> dict[str, Pose]:
    table, poses = cameras_table(path), {}
    for row, (pose, name) in enumerate(zip(poses_in(table), _names(table), strict=True)):
        if name in poses:
            raise table.error(row, f"{name} has a second row. Remove one.")
        poses[name] = pose
    return poses


def poses_in(table: Table) -> list[Pose]:
    _refuse_unread_columns(table)
    lon = table.numbers("lon", required=True, low=-180, high=180)
    lat = table.numbers("lat", required=True, low=-90, high=90)
    heading_deg = table.numbers("heading_deg", low=-360, high=360)
    pitch_deg = table.numbers("pitch_deg", low=-90, high=90)
    roll_deg = table.numbers("roll_deg", low=-360, high=360)
    elevation_m = table.numbers("elevation_m", low=-500, high=12000)
    height_m = table.numbers("height_above_ground_m", low=0.05, high=5000)

    position_m = _filled(table, "position_accuracy_m", POSITION_ACCURACY_M)
    angle_deg = _filled(table, "angle_accuracy_deg", ANGLE_ACCURACY_DEG)
    usual_up_m = np.where(np.isnan(height_m), position_m, POSITION_ACCURACY_M)
    up_m = _filled(table, "height_accuracy_m", usual_up_m)
    tilt_deg = _filled(table, "tilt_accuracy_deg", angle_deg)
    tilt_deg = np.where(np.isnan(pitch_deg), np.fmax(tilt_deg, UNKNOWN_TILT_DEG), tilt_deg)
    numbers = np.column_stack([elevation_m, height_m, position_m, angle_deg, up_m, tilt_deg])
    angles_deg = np.nan_to_num(np.column_stack([heading_deg, pitch_deg, roll_deg]))

    poses = []
    rows = zip(_optics(table), _files(table, "mask"), _files(table, "solved_on"), strict=True)
    for row, (optics, mask, solved_on) in enumerate(rows):
        if np.isnan(heading_deg[row]):
            poses.append(Unusable(f"has no heading_deg in {optics.origin}. {SOLVE_IT}.").pose)
            continue
        rotation = rotation_from_angles(*angles_deg[row])
        pose = Pose(lon[row], lat[row], rotation, optics, *numbers[row].tolist())
        poses.append(replace(pose, mask=mask, solved_on=solved_on) if mask or solved_on else pose)
    return poses


def _files(table: Table, column: str) -> list[Path | None]:
    cells = table.text(column)
    return [table.path.parent / cell.replace("\\", "/") if cell else None for cell in cells]


def _refuse_unread_columns(table: Table) -> None:
    table.refuse_misspelt(_REQUIRED + _OPTIONAL)
    for meant, others in _LOOKALIKES.items():
        if not any(map(table.has, meant)) and (found := next(filter(table.has, others), None)):
            raise InputError(
                f"{table.path} has no column {' or '.join(meant)}, and its column {found} is not "
                "read. Rename it, minding the unit and the sign, or remove it."
            )


def _names(table: Table) -> list[str]:
    if not table.has("photo"):
        if len(table) > 1:
            raise InputError(
                f"{table.path} has no column photo. Add it, or keep one row for a fixed camera. "
                "For `load video`, a column time or time_s gives a pose for each time."
            )
        return ["*"]
    names = table.text("photo")
    if "" in names:
        raise table.error(names.index(""), "photo is empty. Fill it in (* is every photo).")
    return names


def _filled(table: Table, column: str, usual: NDArray | float) -> NDArray:
    given = table.numbers(column, low=0)
    return np.where(np.isnan(given), usual, given)


def _fisheyes(table: Table) -> list[bool]:
    words = [cell.lower() for cell in table.text("is_fisheye")]
    for row, word in enumerate(words):
        if word not in _YES + _NO:
            raise table.error(row, f"is_fisheye is {word!r}. Write true or false.")
    return [word in _YES for word in words]


def _optics(table: Table) -> list[TypedOptics]:
    focal_x = table.numbers("focal_px", required=True, low=1)
    focal_y = table.numbers("focal_y_px", low=1)
    focal = zip(focal_x, np.where(np.isnan(focal_y), focal_x, focal_y), strict=True)
    centre = zip(table.numbers("cx_px"), table.numbers("cy_px"), strict=True)
    size = zip(table.numbers("width_px", low=1), table.numbers("height_px", low=1), strict=True)
    distortion = np.nan_to_num(np.column_stack([table.numbers(name) for name in DISTORTION_NAMES]))
    origins = [f"{table.path}, line {line}" for line in table.lines]
    terms = map(tuple, distortion.tolist())
    return list(
        map(TypedOptics, origins, focal, centre, size, terms, _fisheyes(table), strict=True)
    )
