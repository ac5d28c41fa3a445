"""Gives each photo its pose: from a file of cameras, a KITTI drive or its own metadata."""

import fnmatch
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.cameras import find_cameras, read_cameras
from nyc3dgeo.load.cameras.kitti import DriveCamera
from nyc3dgeo.load.cameras.metadata import pose_from_tags
from nyc3dgeo.load.names import PhotoNames
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.photos import PhotoFile, photo_name
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted

PoseLookup = Callable[[str, PhotoFile], Pose]

_ONE_FOR_ALL = "In a cameras CSV, a photo of * or north/* gives a whole folder one fixed camera."


def pose_lookup(
    source: PhotoSource, files: dict[str, Path], poses: dict[str, Pose] | None
) -> PoseLookup:
    """The lookup raises InputError for a photo that has no pose."""
    if poses:
        return _by_name(source, files, poses)
    first = next(iter(files.values())).resolve()
    if source.cameras and not (
        DriveCamera.of(first) and first.is_relative_to(source.cameras.resolve())
    ):
        return _by_name(source, files, read_cameras(source.cameras, source.crs, source.origin))
    if source.origin:
        raise InputError(
            f"--origin places a model or a calibration, and {source.path} was given none. Name "
            f"it with --cameras, or leave --origin out.{cameras_nearby(source)}"
        )
    drive_camera = cache(lambda folder: DriveCamera.of(folder / "frame"))

    def own_pose(name: str, photo: PhotoFile) -> Pose:
        camera = drive_camera(photo.path.parent)
        return camera.pose(photo.path.stem) if camera else pose_from_tags(photo)

    return own_pose


def cameras_nearby(source: PhotoSource) -> str:
    """A hint to end a message with, if cameras lie beside photos that were given none."""
    folders = [] if source.cameras else [source.path, source.path.parent]
    found = next(filter(None, map(find_cameras, filter(Path.is_dir, folders))), None)
    return f" {found} may hold its camera: try --cameras {found}" if found else ""


def _by_name(source: PhotoSource, files: dict[str, Path], poses: dict[str, Pose]) -> PoseLookup:
    patterns = {written for written in poses if "*" in written and written not in files}
    pose_of = _by_pattern(source, files, {written: poses[written] for written in sorted(patterns)})
    named: set[str] = set()
    for written, name in sorted(PhotoNames(files).find_all(poses.keys() - patterns).items()):
        if name in named:
            raise InputError(f"{source.cameras} gives {name} two cameras. Remove one.")
        if name is not None:
            named.add(name)
            pose_of[name] = poses[written]
    if not pose_of:
        raise InputError(
            f"{source.cameras} has a camera for none of the photos in {source.path}. It names "
            f"{next(iter(poses), 'none')}; the folder has {next(iter(files))}. Make the names "
            f"agree. {_ONE_FOR_ALL}"
        )
    if unused := len(poses) - len(patterns) - len(named):
        warn(f"{source.cameras}: no photo in {source.path} for {counted(unused, 'camera')}.")

    def listed_pose(name: str, photo: PhotoFile) -> Pose:
        if name not in pose_of:
            raise InputError(
                f"{photo.path} has no camera in {source.cameras}. Add one. {_ONE_FOR_ALL}"
            )
        return pose_of[name]

    return listed_pose


def _by_pattern(
    source: PhotoSource, files: dict[str, Path], poses: dict[str, Pose]
) -> dict[str, Pose]:
    """Of the patterns that fit a photo, the longest wins."""
    chosen: dict[str, str] = {}
    for pattern in sorted(poses, key=len):
        fits = re.compile(fnmatch.translate(photo_name(pattern).replace("[", "[[]")), re.I).match
        # The pattern may also start with the name of the photos' own folder.
        names = list(filter(fits, files)) or [n for n in files if fits(f"{source.path.name}/{n}")]
        if not names:
            warn(f"{source.cameras}: no photo in {source.path} fits {pattern}.")
        for name in names:
            if len(chosen.get(name, "")) == len(pattern):
                raise InputError(
                    f"{source.cameras} gives {name} two cameras, {chosen[name]} and {pattern}. "
                    "Make one pattern narrower."
                )
            chosen[name] = pattern
    fixed = {pattern: replace(pose, is_fixed=True) for pattern, pose in poses.items()}
    return {name: fixed[pattern] for name, pattern in chosen.items()}
