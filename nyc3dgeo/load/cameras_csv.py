"""A cameras CSV: one row for each photo, describing it as displayed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import DISTORTION_NAMES, Camera, Lens, rotation_from_angles
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import ANGLE_ACCURACY_DEG, POSITION_ACCURACY_M, Pose
from nyc3dgeo.load.table import Table, read_table

_REQUIRED = ("photo", "lon", "lat", "heading_deg", "pitch_deg", "roll_deg", "focal_px")
_OPTIONAL = (
    *("height_above_ground_m", "elevation_m", "focal_y_px", "cx_px", "cy_px"),
    *("position_accuracy_m", "angle_accuracy_deg", "width_px", "height_px", *DISTORTION_NAMES),
)
# About 150° of view. A shorter focal length was typed in millimetres.
_SHORTEST_FOCAL_IN_WIDTHS = 0.13


@dataclass(frozen=True)
class _TypedOptics:
    """NaN for what the row leaves out."""

    origin: str
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    size_px: tuple[float, float]
    distortion: tuple[float, ...]

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        sized = not np.isnan(self.size_px).any()
        width, height = map(int, self.size_px) if sized else (photo.width_px, photo.height_px)
        if self.focal_px[0] < _SHORTEST_FOCAL_IN_WIDTHS * max(width, height):
            raise InputError(
                f"{photo.path} is {width} px wide, so its focal_px of {self.focal_px[0]:g} "
                f"({self.origin}) looks like millimetres. Give pixels: the focal length in mm "
                "times the photo's width in pixels, over the sensor's width in mm."
            )
        centre = np.where(np.isnan(self.centre_px), (width / 2, height / 2), self.centre_px)
        lens = Lens(width, height, *self.focal_px, centre[0], centre[1], self.distortion)
        return photo.fitted(Camera(lens, np.zeros(3), cam_from_enu), self.origin)


def read_cameras_csv(path: Path, height_above_ground_m: float | None = None) -> dict[str, Pose]:
    """`height_above_ground_m` serves the rows that give none."""
    table = read_table(path, _REQUIRED)
    table.refuse_misspelt(_REQUIRED + _OPTIONAL)
    lon = table.numbers("lon", required=True, low=-180, high=180)
    lat = table.numbers("lat", required=True, low=-90, high=90)
    angles_deg = np.column_stack(
        [
            table.numbers("heading_deg", required=True, low=-360, high=360),
            table.numbers("pitch_deg", required=True, low=-90, high=90),
            table.numbers("roll_deg", required=True, low=-360, high=360),
        ]
    )
    elevation_m = table.numbers("elevation_m", low=-500, high=12000)
    height_m = table.numbers("height_above_ground_m", low=0.05, high=5000)
    if height_above_ground_m is not None:
        height_m[np.isnan(height_m)] = height_above_ground_m
    position_m = np.nan_to_num(table.numbers("position_accuracy_m", low=0), nan=POSITION_ACCURACY_M)
    angle_deg = np.nan_to_num(table.numbers("angle_accuracy_deg", low=0), nan=ANGLE_ACCURACY_DEG)

    poses: dict[str, Pose] = {}
    for row, (name, optics) in enumerate(zip(table.text("photo"), _optics(table), strict=True)):
        if not name:
            raise table.error(row, "photo is empty. Fill it in, or remove the row.")
        if name in poses:
            raise table.error(row, f"{name} has a second row. Remove one.")
        if np.isnan(elevation_m[row]) and np.isnan(height_m[row]):
            raise table.error(row, "no height. Fill in height_above_ground_m or elevation_m.")
        rotation = rotation_from_angles(*angles_deg[row])
        poses[name] = Pose(
            lon[row],
            lat[row],
            rotation,
            optics,
            elevation_m[row],
            height_m[row],
            position_m[row],
            angle_deg[row],
        )
    return poses


def _optics(table: Table) -> list[_TypedOptics]:
    focal_x = table.numbers("focal_px", required=True, low=1)
    focal_y = table.numbers("focal_y_px", low=1)
    focal = zip(focal_x, np.where(np.isnan(focal_y), focal_x, focal_y), strict=True)
    centre = zip(table.numbers("cx_px"), table.numbers("cy_px"), strict=True)
    size = zip(table.numbers("width_px", low=1), table.numbers("height_px", low=1), strict=True)
    distortion = np.nan_to_num(np.column_stack([table.numbers(name) for name in DISTORTION_NAMES]))
    origins = [f"{table.path}, line {line}" for line in table.lines]
    return list(map(_TypedOptics, origins, focal, centre, size, map(tuple, distortion.tolist())))
