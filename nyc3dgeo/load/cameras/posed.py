"""Reads a folder's photos with their cameras, some at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import batched
from pathlib import Path

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.cameras.heights import with_height
from nyc3dgeo.load.cameras.lookup import cameras_nearby, pose_lookup
from nyc3dgeo.load.cameras.mask import Masks, masks_by_photo
from nyc3dgeo.load.name_times import time_in_name
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pictures import Pictures
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.progress import track
lazy from nyc3dgeo.load.cameras.watch import Watch

_PHOTOS_AT_ONCE = 1000


@dataclass(frozen=True)
class PosedPhoto:
    name: str
    file: PhotoFile
    pose: Pose
    camera: Camera  # at the origin of east, north and up
    mask: bytes | None  # WKB
    shift_px: float | None = None  # of a fixed camera's view; infinite if it is lost

    @property
    def taken_at(self) -> datetime | None:
        """The photo's own, unless only its camera's time has a zone."""
        own, given = self.file.taken_at, self.pose.taken_at
        return given if given and (not own or (given.tzinfo and not own.tzinfo)) else own


class PosedPhotos:
    def __init__(
        self, source: PhotoSource, poses: dict[str, Pose] | None, pictures: Pictures
    ) -> None:
        self.skipped: list[str] = []  # why, for each photo that is left out
        self._source, self._masks = source, Masks()
        self._files, self._inspect = pictures.paths, pictures.inspect
        self._watches: dict[Pose, Watch] = {}
        self._pose_of = pose_lookup(source, self._files, poses)
        self._mask_of = masks_by_photo(source.mask, self._files)
        self._telling: str | None = None
        self._first_of: dict[Pose, tuple[Path, tuple[int, int], float]] = {}

    def __iter__(self) -> Iterator[list[PosedPhoto]]:
        names = list(self._files)
        posed = filter(None, map(self._posed, track(names, "Reading photos")))
        yield from map(list, batched(posed, _PHOTOS_AT_ONCE, strict=False))
        if len(self.skipped) == len(names):
            raise InputError(
                f"No photo in {self._source.path} can be used. "
                f"{self._telling or self.skipped[0]}{cameras_nearby(self._source)}"
            )

    def _posed(self, name: str) -> PosedPhoto | None:
        given = None
        try:
            file = self._inspect(name)
            given = self._pose_of(name, file)
            mask = given.mask or self._mask_of(name)
            if mask and mask.name == file.path.name and mask.resolve() == file.path.resolve():
                raise InputError(f"{file.path} is the mask.")
            camera = given.optics.camera_of(file, given.cam_from_enu)
            pose = with_height(given, file, self._source)
            if given.is_fixed and not (file.taken_at or given.taken_at):
                file = replace(file, taken_at=time_in_name(name))
            camera, shift_px = self._watched(given, file, camera)
        except InputError as error:
            self.skipped.append(str(error))
            if given and not self._telling:  # says more than that another photo has no camera
                self._telling = str(error)
            return None
        if self._source.cameras:
            self._refuse_mixed_sizes(given, file, camera)
        for option in ("position_accuracy_m", "angle_accuracy_deg", "tilt_accuracy_deg"):
            if (accuracy := getattr(self._source, option)) is not None:
                pose = replace(pose, **{option: accuracy})
        hidden = self._masks.wkb(mask, file) if mask else None
        return PosedPhoto(name, file, pose, camera, hidden, shift_px)

    def _watched(self, pose: Pose, file: PhotoFile, camera: Camera) -> tuple[Camera, float | None]:
        if not pose.is_fixed:
            return camera, None
        if pose not in self._watches:
            self._watches[pose] = Watch(camera.lens, pose.solved_on)
        return self._watches[pose].follow(file, camera)

    def _refuse_mixed_sizes(self, pose: Pose, file: PhotoFile, camera: Camera) -> None:
        """A fixed camera's focal length in pixels can be right for only one size of photo."""
        size = (file.width_px, file.height_px)
        path, first_size, focal_px = self._first_of.setdefault(
            pose, (file.path, size, camera.lens.focal_x_px)
        )
        if max(size) != max(first_size) and camera.lens.focal_x_px == focal_px:
            raise InputError(
                f"{path} and {file.path} differ in size, but share a camera in "
                f"{self._source.cameras}. In a cameras CSV, add width_px and height_px: the size "
                "that focal_px is for."
            )
