"""Samples a video, or a folder of snapshots, at so many frames a second."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.name_times import series_of, time_in_name
from nyc3dgeo.load.photos import PhotoFile, find_photos, inspect_photo
from nyc3dgeo.load.pictures import Pictures, frames_of
from nyc3dgeo.load.times import instant, on_local_clock
from nyc3dgeo.load.video import VIDEO_SUFFIXES
from nyc3dgeo.load.video_source import VideoSource
from nyc3dgeo.load.video_times import Recording, frame_name, read_recording, sampled
from nyc3dgeo.progress import say
from nyc3dgeo.wording import counted

_NO_CLOCK = datetime.fromtimestamp(0, UTC)
_NAME_THEM = "Put the time in each name, with the year first, as in 2025-06-17_15-30-00.jpg."

# By name, the frames that stay whatever the rate, with their times in a video.
type Labelled = Mapping[str, float | None]


@dataclass(frozen=True)
class Footage:
    pictures: Pictures
    times_s: dict[str, float]  # from the start, in order
    start: datetime | None
    skipped: list[str] = field(default_factory=list)


def video_frames(
    source: VideoSource,
    name: str,
    zone: ZoneInfo | None,
    labelled: Labelled,
    stored_start: datetime | None,
) -> Footage:
    recording = read_recording(source.path)
    if stored_start and not recording.start:
        recording = replace(recording, start=stored_start, start_is_from="its last load")
    is_labelled = np.isin(recording.times_s, [each or 0.0 for each in labelled.values()])
    chosen_s = recording.times_s[_chosen(recording.times_s, source.fps, is_labelled)]
    times_s = {frame_name(name, time_s): time_s for time_s in chosen_s.tolist()}
    start = _start(source, recording, zone)
    return Footage(frames_of(source.path, times_s, start or _NO_CLOCK), times_s, start)


def _start(source: VideoSource, recording: Recording, zone: ZoneInfo | None) -> datetime | None:
    if source.start:
        return instant(source.start, zone, "--start")
    if recording.start is None:
        say(
            f"{source.path} has no clock, so its seconds count from 1970-01-01 UTC and `by-hour` "
            "leaves it out. --start (start in a scene file) gives it one."
        )
        return None
    start = instant(recording.start, zone, f"The start of {source.path}")
    say(
        f"By {recording.start_is_from}, {source.path} began at "
        f"{start.astimezone(zone or UTC).isoformat(' ', 'seconds')}. If not, give --start."
    )
    return start


def snapshots_in(source: VideoSource, zone: ZoneInfo | None, labelled: Labelled) -> Footage:
    """A time in the name comes before the file's own."""
    if source.start:
        raise InputError(
            f"{source.path} is a folder, whose snapshots have their own times, so --start does "
            f"not apply. Leave it out. {_NAME_THEM}"
        )
    try:
        paths = find_photos(source.path)
    except InputError:
        for path in sorted(source.path.iterdir()):
            if path.suffix.lower() in VIDEO_SUFFIXES:
                raise InputError(
                    f"{source.path} holds videos, not snapshots. Load each by itself, as in "
                    f"`nyc3dgeo load video {path}`."
                ) from None
        raise
    times, skipped = {}, []
    for name, path in paths.items():
        try:
            time = time_in_name(name, to_the_second=True) or inspect_photo(path).taken_at
            if not (time := time or time_in_name(name)):
                raise InputError(f"{path} has no time. {_NAME_THEM}")
            times[name] = time
        except InputError as error:
            skipped.append(str(error))
    if not times:
        raise InputError(f"No snapshot in {source.path} can be used. {skipped[0]}")
    if zone is None:  # which refuses a local time
        instant(min(times.values(), key=lambda time: bool(time.tzinfo)), zone, "A snapshot's time")
    unix_s = {
        name: (time if time.tzinfo or not zone else on_local_clock(time, zone)[0]).timestamp()
        for name, time in times.items()
    }
    names = sorted(unix_s, key=unix_s.__getitem__)
    all_s = np.array([unix_s[name] for name in names]) - unix_s[names[0]]
    is_labelled = np.array([name in labelled for name in names])
    by_series = pd.Series(names).groupby(list(map(series_of, names))).indices.values()
    chosen = sorted(
        own[index]
        for own in by_series
        for index in _chosen(all_s[own] - all_s[own[0]], source.fps, is_labelled[own])
    )
    times_s = {names[index]: float(all_s[index]) for index in chosen}

    def inspect(name: str) -> PhotoFile:
        return replace(inspect_photo(paths[name]), taken_at=times[name])

    pictures = Pictures({name: paths[name] for name in times_s}, inspect)
    return Footage(pictures, times_s, datetime.fromtimestamp(unix_s[names[0]], UTC), skipped)


def _chosen(times_s: np.ndarray, fps: float, is_labelled: np.ndarray) -> np.ndarray:
    on_ticks = sampled(times_s, fps)
    chosen = np.union1d(on_ticks, np.flatnonzero(is_labelled))
    if n_kept := len(chosen) - len(on_ticks):
        say(f"Kept {counted(n_kept, 'frame')} besides, for the sake of labels or corrections.")
    return chosen
