"""Tells which format a source of cameras is in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.cameras.bundler import read_bundler
from nyc3dgeo.load.cameras.cameras_csv import read_cameras_csv
from nyc3dgeo.load.cameras.colmap import read_colmap
from nyc3dgeo.load.cameras.colmap_files import model_folder
from nyc3dgeo.load.cameras.georeference import refuse_origin
from nyc3dgeo.load.cameras.kitti import is_calibration, is_drive, read_calibration, read_drive
from nyc3dgeo.load.cameras.mapillary import read_mapillary
from nyc3dgeo.load.cameras.opensfm import is_reconstruction, read_opensfm
from nyc3dgeo.load.files import read_text, require
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.pose import Pose

_IN_A_PROJECT = (
    *("reconstruction.json", "opensfm/reconstruction.json", "bundle.out", "bundle/bundle.out"),
    *("calib.txt", "cameras.csv"),
)


def find_cameras(path: Path) -> Path | None:
    """The file or the model that a path means, which may be a tool's project folder."""
    if path.is_file() or is_drive(path):
        return model_folder(path) or path
    files = filter(Path.is_file, (path / name for name in _IN_A_PROJECT))
    return model_folder(path) or next(files, None)


def read_cameras(
    path: Path, crs: str | None = None, origin: Origin | None = None
) -> dict[str, Pose]:
    """Each pose, by its photo's name as the source spells it, or by a pattern with `*`."""
    require(path)
    found = find_cameras(path)
    if found is None and (replies := sorted(path.glob("*.json"))):
        return {k: pose for each in replies for k, pose in read_cameras(each, crs, origin).items()}
    if found is None:
        raise InputError(
            f"{path} holds no COLMAP model (images.txt or images.bin), reconstruction.json, "
            "bundle.out, Mapillary reply or KITTI drive. Give the cameras' own file or folder "
            "with --cameras."
        )
    if is_drive(found):
        refuse_origin(found, origin)
        return read_drive(found)
    if found.is_dir():
        return read_colmap(found, crs, origin)
    if not found.stat().st_size:
        raise InputError(f"{found} is empty. Export it again.")
    if found.suffix.lower() in (".json", ".geojson"):
        with _naming_damage(found):
            content = json.loads(read_text(found))
            if is_reconstruction(content):
                return read_opensfm(found, content, crs, origin)
            refuse_origin(found, origin)
            return read_mapillary(found, content)
    if found.suffix.lower() == ".out":
        with _naming_damage(found):
            return read_bundler(found, crs, origin)
    if is_calibration(found):
        return read_calibration(found, origin)
    refuse_origin(found, origin)
    return read_cameras_csv(found)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is cut short or malformed ({cause}). Export it again.") from error
