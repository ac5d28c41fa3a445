"""COLMAP's text and binary files.

pycolmap is a heavy install for this, and its text reader cuts a name at the first space.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import read_text

# In the order of their ids, with how many parameters each has.
_MODELS = (
    *(("SIMPLE_PINHOLE", 3), ("PINHOLE", 4), ("SIMPLE_RADIAL", 4), ("RADIAL", 5), ("OPENCV", 8)),
    *(("OPENCV_FISHEYE", 8), ("FULL_OPENCV", 12), ("FOV", 5), ("SIMPLE_RADIAL_FISHEYE", 4)),
    *(("RADIAL_FISHEYE", 5), ("THIN_PRISM_FISHEYE", 12), ("RAD_TAN_THIN_PRISM_FISHEYE", 16)),
    *(("SIMPLE_DIVISION", 4), ("DIVISION", 5), ("SIMPLE_FISHEYE", 3), ("FISHEYE", 4)),
)
_IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_CAMERA_SENSOR = 0


@dataclass(frozen=True)
class StoredCamera:
    model: str
    size_px: tuple[int, int]
    parameters: tuple[float, ...]


@dataclass(frozen=True)
class StoredImage:
    name: str
    camera_id: int
    pose: tuple[float, ...]  # camera from world: qw, qx, qy, qz, tx, ty, tz

    @property
    def quaternion(self) -> tuple[float, ...]:
        return self.pose[:4]

    @property
    def translation(self) -> tuple[float, ...]:
        return self.pose[4:]


class _Record:
    """The fields of one record, from a line of text or from a binary file."""

    def __init__(self, source: str | BinaryIO) -> None:
        self._line = source if isinstance(source, str) else ""
        self._file = None if isinstance(source, str) else source

    def take(self, layout: str) -> tuple[Any, ...]:
        """One value for each of `struct`'s letters."""
        if self._file:
            return struct.unpack(f"<{layout}", self._file.read(struct.calcsize(f"<{layout}")))
        return tuple(float(self._word()) if each == "d" else int(self._word()) for each in layout)

    def pose(self) -> tuple[float, ...]:
        pose = self.take("d" * 7)
        if not np.isfinite(pose).all() or not any(pose[:4]):
            raise ValueError("a pose is not a rotation and a translation")
        return pose

    def sensor(self) -> tuple[bool, int]:
        is_camera = self.take("i")[0] == _CAMERA_SENSOR if self._file else self._word() == "CAMERA"
        return is_camera, self.take("I")[0]

    def camera(self) -> StoredCamera:
        if self._file:
            model, count = _MODELS[self.take("i")[0]]
        else:
            model, count = self._word(), len(self._line.split()) - 2
        width_px, height_px = self.take("QQ")
        return StoredCamera(model, (width_px, height_px), self.take("d" * count))

    def image_name(self) -> str:
        if not self._file:
            return self._line.strip()
        name = b"".join(iter(lambda: self.take("c")[0], b"\0")).decode()
        self._file.seek(24 * self.take("Q")[0], 1)  # its 2D points
        return name

    def _word(self) -> str:
        word, *rest = self._line.split(maxsplit=1)
        self._line = "".join(rest)
        return word


def model_folder(path: Path) -> Path | None:
    """The folder that holds a model, given it, one of its files or COLMAP's workspace."""
    if path.is_file():
        is_part = path.name in ("images.txt", "images.bin", "cameras.txt", "cameras.bin")
        return path.parent if is_part and _file(path.parent, "images") else None
    candidates = (path, path / "0", path / "sparse", path / "sparse" / "0")
    return next((folder for folder in candidates if _file(folder, "images")), None)


def read_model(folder: Path) -> tuple[dict[int, StoredCamera], list[StoredImage]]:
    cameras = _read(folder, "cameras", _Record.camera)
    images = _read(folder, "images", _image)
    if _file(folder, "rigs") and _file(folder, "frames"):
        rigs = _read(folder, "rigs", _rig)
        posed = _read(folder, "frames", lambda record: _frame(record, rigs))
        for key, pose in (item for frame in posed.values() for item in frame.items()):
            if key in images:
                images[key] = replace(images[key], pose=pose)
    if not images or any(image.camera_id not in cameras for image in images.values()):
        raise InputError(
            f"{folder} has no images, or one without a camera. Export the model again."
        )
    return cameras, list(images.values())


def _file(folder: Path, stem: str) -> Path | None:
    return next(filter(Path.is_file, (folder / f"{stem}.bin", folder / f"{stem}.txt")), None)


def _read[T](folder: Path, stem: str, parse: Callable[[_Record], T]) -> dict[int, T]:
    path = _file(folder, stem)
    if path is None:
        raise InputError(f"{folder} has no {stem}.txt or {stem}.bin. Export the whole model.")
    parsed = {}
    try:
        for record in _records(path):
            (key,) = record.take("I")
            parsed[key] = parse(record)
    except (ValueError, LookupError, OverflowError, struct.error) as error:
        raise InputError(
            f"{path} is cut short or malformed at record {len(parsed) + 1} ({error}). "
            "Export the model again with `colmap model_converter`."
        ) from error
    return parsed


def _records(path: Path) -> Iterator[_Record]:
    if path.suffix == ".bin":
        with path.open("rb") as file:
            record = _Record(file)
            for _ in range(record.take("Q")[0]):
                yield record
        return
    for line in read_text(path).splitlines():
        # An image's second line, its 2D points, may be empty or missing. It is all numbers.
        is_points = path.stem == "images" and not line.strip("0123456789+-.eE \t")
        if line.strip() and not line.lstrip().startswith("#") and not is_points:
            yield _Record(line)


def _image(record: _Record) -> StoredImage:
    pose, (camera_id,) = record.pose(), record.take("I")
    return StoredImage(record.image_name(), camera_id, pose)


def _rig(record: _Record) -> dict[tuple[bool, int], tuple[float, ...]]:
    """Each sensor's pose from the rig. The first is the rig's reference."""
    (count,) = record.take("I")
    sensors: dict[tuple[bool, int], tuple[float, ...]] = {}
    for index in range(count):
        sensor = record.sensor()
        if index == 0:
            sensors[sensor] = _IDENTITY
        elif record.take("B")[0]:
            sensors[sensor] = record.pose()
    return sensors


def _frame(record: _Record, rigs: dict[int, dict]) -> dict[int, tuple[float, ...]]:
    """The poses of a frame's images."""
    sensors, rig_from_world = rigs[record.take("I")[0]], record.pose()
    poses = {}
    for _ in range(record.take("I")[0]):
        sensor, (image_id,) = record.sensor(), record.take("Q")
        if sensor[0] and sensor in sensors:
            outer, inner = (
                Rotation.from_quat(pose[:4], scalar_first=True)
                for pose in (sensors[sensor], rig_from_world)
            )
            translation = outer.apply(rig_from_world[4:]) + sensors[sensor][4:]
            poses[image_id] = (*(outer * inner).as_quat(scalar_first=True), *translation)
    return poses
