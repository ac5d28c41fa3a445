"""KITTI's raw drives, and a roadside camera's KITTI-style calibration with its ground plane."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod
from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.load.cameras.georeference import ORIGIN_ACCURACY_DEG, ORIGIN_ACCURACY_M
from nyc3dgeo.load.cameras.heights import KITTI_MOUNT
from nyc3dgeo.load.cameras.optics import SolvedOptics
from nyc3dgeo.load.files import read_text
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import POSITION_ACCURACY_M, Pose

_MOUNT_HEIGHT_M = 1.65
_OXTS_FIELDS, _OXTS_ACCURACY = 30, 23
_COLOUR_CAMERA = "image_02"
_EARTH = Geod(ellps="WGS84")


def is_drive(path: Path) -> bool:
    return (path / "oxts" / "data").is_dir()


@dataclass(frozen=True)
class DriveCamera:
    """One of a drive's four cameras, by its folder, such as `image_02`."""

    folder: Path

    @classmethod
    def of(cls, photo: Path) -> DriveCamera | None:
        """The camera of a photo that lies where KITTI puts it."""
        folder = photo.absolute().parent.parent
        in_place = re.fullmatch(r"image_0\d", folder.name) and is_drive(folder.parent)
        return cls(folder) if in_place else None

    def pose(self, frame: str) -> Pose:
        record = self.folder.parent / "oxts" / "data" / f"{frame}.txt"
        oxts = _numbers(record, read_text(record), _OXTS_FIELDS, "an OXTS record")
        lat, lon, altitude_m, roll, pitch, yaw = oxts[:6]
        enu_from_imu = Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_matrix()
        optics, cam_from_imu = self._calibration
        east, north, up = enu_from_imu @ np.linalg.inv(cam_from_imu)[:3, 3]
        lon, lat, _ = _EARTH.fwd(
            lon, lat, np.degrees(np.arctan2(east, north)), np.hypot(east, north)
        )
        accuracy_m = max(float(oxts[_OXTS_ACCURACY]), POSITION_ACCURACY_M)
        return Pose(
            lon,
            lat,
            Rotation.from_matrix(cam_from_imu[:3, :3] @ enu_from_imu.T).as_matrix(),
            optics,
            elevation_m=float(altitude_m + up),
            height_above_ground_m=_MOUNT_HEIGHT_M,
            height_note=KITTI_MOUNT,
            position_accuracy_m=accuracy_m,
            height_accuracy_m=accuracy_m,
            taken_at=self._time(int(frame)),
        )

    @cached_property
    def _calibration(self) -> tuple[SolvedOptics, NDArray]:
        drive, index = self.folder.parent.resolve(), self.folder.name[-2:]
        if drive.name.endswith("_extract"):
            raise InputError(f"{drive} is not rectified. Use the drive that ends in _sync.")
        day = drive if (drive / "calib_cam_to_cam.txt").exists() else drive.parent
        lenses = day / "calib_cam_to_cam.txt"
        if not lenses.exists():
            raise InputError(
                f"{drive} has no calibration. Unpack its day's calib_cam_to_cam.txt, "
                f"calib_velo_to_cam.txt and calib_imu_to_velo.txt into {day}."
            )
        projection = _entry(lenses, f"P_rect_{index}", 12).reshape(3, 4)
        rectified = np.eye(4)
        rectified[:3, :3] = _entry(lenses, "R_rect_00", 9).reshape(3, 3)
        rectified[:3, 3] = _shift(projection)
        width, height = map(int, _entry(lenses, f"S_rect_{index}", 2))
        from_imu = _rigid(day / "calib_velo_to_cam.txt") @ _rigid(day / "calib_imu_to_velo.txt")
        return SolvedOptics(lenses, _lens(projection, width, height)), rectified @ from_imu

    @cached_property
    def _timestamps(self) -> list[str]:
        path = self.folder / "timestamps.txt"
        return read_text(path).splitlines() if path.exists() else []

    def _time(self, frame: int) -> datetime | None:
        try:
            return datetime.fromisoformat(self._timestamps[frame].strip())
        except IndexError, ValueError:
            return None


def read_drive(drive: Path) -> dict[str, Pose]:
    """The left colour camera's frames, for photos that were copied out of the drive."""
    camera = DriveCamera(drive / _COLOUR_CAMERA)
    frames = sorted(record.stem for record in (drive / "oxts" / "data").glob("[0-9]*.txt"))
    return {frame: camera.pose(frame) for frame in frames}


@dataclass(frozen=True, eq=False)
class _UnsizedOptics:
    """A calibration holds no photo's size, so a resized photo shows only by its centre."""

    origin: Path
    projection: NDArray

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        lens = _lens(self.projection, photo.width_px, photo.height_px)
        if abs(lens.cx_px / lens.width_px - 0.5) > 0.1:
            raise InputError(
                f"{photo.path} is {lens.width_px} px wide, but {self.origin} has its centre at "
                f"{lens.cx_px:.0f} px, so it was resized or cropped. Use the original photo."
            )
        return Camera(lens, np.zeros(3), cam_from_enu)


def is_calibration(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and bool(re.search(r"^P2:", read_text(path), re.M))


def read_calibration(path: Path, origin: Origin | None) -> dict[str, Pose]:
    """One fixed camera for every photo. The plane gives its height, pitch and roll."""
    projection = _entry(path, "P2", 12).reshape(3, 4)
    if origin is None:
        raise InputError(
            f"{path} has no georeference. Say where the camera is and where it looks with "
            "--origin LON,LAT,HEADING (origin under [photos] in a scene file)."
        )
    plane = _ground_plane(path)
    up = plane[:3] * np.sign(plane[3])
    height_m = abs(plane[3]) - up @ _shift(projection)
    pitch_deg, roll_deg = np.degrees([np.arcsin(up[2]), np.arctan2(-up[0], -up[1])])
    pose = Pose(
        origin.lon,
        origin.lat,
        rotation_from_angles(origin.heading_deg, pitch_deg, roll_deg),
        _UnsizedOptics(path, projection),
        elevation_m=np.nan if origin.elevation_m is None else origin.elevation_m + height_m,
        height_above_ground_m=float(height_m),
        position_accuracy_m=ORIGIN_ACCURACY_M,
        angle_accuracy_deg=ORIGIN_ACCURACY_DEG,
    )
    return {"*": pose}


def _ground_plane(calibration: Path) -> NDArray:
    """a, b, c and d of ax + by + cz + d = 0 in the camera's axes, with a normal of length 1."""
    folder = calibration.absolute().parent
    beside = [folder / name for name in ("ground-plane.txt", "plane.txt", "denorm.txt")]
    by_frame = [folder.parent / name / calibration.name for name in ("denorm", "planes")]
    path = next(filter(Path.is_file, by_frame + beside), None)
    if path is None:
        raise InputError(
            f"{calibration} has no ground plane. Put a, b, c and d of ax + by + cz + d = 0 in "
            f"{beside[0]}, or solve the camera with `nyc3dgeo calibrate`."
        )
    plane = _numbers(path, read_text(path).strip().rpartition("\n")[2], 4, "a plane")
    if not (plane[:3].any() and plane[3]):
        raise InputError(f"{path} is not a plane below the camera. Check its four numbers.")
    return plane / np.linalg.norm(plane[:3])


def _lens(projection: NDArray, width_px: int, height_px: int) -> Lens:
    (focal_x, _, cx), (_, focal_y, cy) = projection[:2, :3].tolist()
    # OpenCV counts from the centre of the first pixel.
    return Lens(width_px, height_px, focal_x, focal_y, cx + 0.5, cy + 0.5)


def _shift(projection: NDArray) -> NDArray:
    """What the projection adds to a point of the reference camera."""
    return np.linalg.lstsq(projection[:, :3], projection[:, 3])[0]


def _rigid(path: Path) -> NDArray:
    moved = np.column_stack([_entry(path, "R", 9).reshape(3, 3), _entry(path, "T", 3)])
    return np.vstack([moved, [0, 0, 0, 1]])


def _entry(path: Path, key: str, count: int) -> NDArray:
    line = re.search(rf"^{key}:(.*)", read_text(path), re.M)
    return _numbers(path, line[1] if line else "", count, key)


def _numbers(path: Path, text: str, count: int, what: str) -> NDArray:
    try:
        return np.asarray_chkfinite(text.split(), dtype=float).reshape(count)
    except ValueError as error:
        raise InputError(f"{path} lacks the {count} numbers of {what}. Copy it again.") from error
