"""What a source has to load, by name: a folder's photos, or some of a video's frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from nyc3dgeo.load.photos import PhotoFile, find_photos, inspect_photo, photo_hash, read_pixels
from nyc3dgeo.load.tags import Tags


@dataclass(frozen=True)
class Pictures:
    paths: dict[str, Path]
    inspect: Callable[[str], PhotoFile]  # raises InputError for one that cannot be used


def photos_in(path: Path) -> Pictures:
    paths = find_photos(path)
    return Pictures(paths, lambda name: inspect_photo(paths[name]))


def frames_of(path: Path, times_s: dict[str, float], start: datetime) -> Pictures:
    """`start` is in UTC, so that seconds add up across a change of the clocks."""
    height_px, width_px = read_pixels(path, 1, next(iter(times_s.values()))).shape[:2]
    video = PhotoFile(path, photo_hash(path), width_px, height_px, 0, False, None, Tags({}))

    def frame(name: str) -> PhotoFile:
        time_s = times_s[name]
        return replace(video, video_time_s=time_s, taken_at=start + timedelta(seconds=time_s))

    return Pictures(dict.fromkeys(times_s, path), frame)
