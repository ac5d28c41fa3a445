"""Tells which format a source of cameras is in."""

from pathlib import Path

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.cameras_csv import read_cameras_csv
from nyc3dgeo.load.colmap import read_colmap
from nyc3dgeo.load.colmap_files import model_folder
from nyc3dgeo.load.files import require
from nyc3dgeo.load.pose import Pose


def read_cameras(
    path: Path, crs: str | None = None, height_above_ground_m: float | None = None
) -> dict[str, Pose]:
    """Each pose, by its photo's name as the source spells it."""
    require(path)
    if folder := model_folder(path):
        return read_colmap(folder, crs, height_above_ground_m)
    if path.is_dir():
        raise InputError(
            f"{path} holds no COLMAP model (images.txt or images.bin). "
            "Give a model's folder or a cameras CSV."
        )
    return read_cameras_csv(path, height_above_ground_m)
