"""When a video began, when its frames are, which of them to take, and what to call them."""

import re
from array import array
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.name_times import time_in_name
from nyc3dgeo.load.video import file_of, opened_video, seconds
from nyc3dgeo.progress import warn

_FRAME_NAME = re.compile(r"(.+)/(\d+)h(\d\d)m(\d\d)s(\d{3})")
# An earlier year is that of a clock that was never set.
_FIRST_YEAR = 2005
_MISSING_S = 2.0


@dataclass(frozen=True, eq=False)
class Recording:
    times_s: NDArray  # of every frame, in order
    start: datetime | None  # naive if it is on the local clock
    start_is_from: str


def read_recording(path: Path) -> Recording:
    """Decodes nothing."""
    with opened_video(path) as stream:
        times_s = _frame_times_s(path, stream)
        declared_s = float((stream.duration or 0) * (stream.time_base or 0))
        last_step_s = times_s[-1] - times_s[max(len(times_s) - 2, 0)]
        if declared_s > times_s[-1] + last_step_s + _MISSING_S:
            warn(
                f"{path} is cut short: it has {times_s[-1]:.1f} s of the {declared_s:.1f} s that "
                "it declares. Copy it again to have the rest."
            )
        return Recording(times_s, *_start(path, stream, declared_s or times_s[-1]))


def _frame_times_s(path: Path, stream: av.VideoStream) -> NDArray:
    stamps = array("q")
    with suppress(av.InvalidDataError):  # the frames before the damage are good
        for packet in file_of(stream).demux(stream):
            if packet.pts is not None and not (packet.is_discard or packet.is_corrupt):
                stamps.append(packet.pts)
    if not stamps:
        raise InputError(
            f"{path} has no frames with times: it is cut short, or a bare stream. Copy it again, "
            "or put it in an MP4 file at its true frame rate."
        )
    times_s = (np.array(stamps) - stamps[0]) * float(stream.time_base or 0)
    times_s += seconds(stream, stamps[0])
    # Frames are stored a little out of order, but not by this much.
    steps_s = np.diff(times_s, prepend=times_s[0])
    if -steps_s.min() > max(_MISSING_S, 20 * np.median(np.abs(steps_s))):
        raise InputError(
            f"{path} joins several recordings, so its clock runs backwards. Load each by itself."
        )
    return np.unique(times_s[times_s >= 0].round(6))


def _start(path: Path, stream: av.VideoStream, duration_s: float) -> tuple[datetime | None, str]:
    tags = {key.lower(): value for key, value in stream.container.metadata.items()}
    # Apple's tag outlasts a trim or an export, which creation_time does not.
    if start := _tagged(tags.get("com.apple.quicktime.creationdate")):
        return start, "its tags"
    if start := time_in_name(path.name, to_the_second=True):
        return start, "its name"
    if start := _tagged(tags.get("creation_time")):
        if "gopro" in stream.metadata.get("handler_name", "").lower():
            start = start.replace(tzinfo=None)  # the local clock, marked as UTC
        elif "com.android.version" in tags:
            start -= timedelta(seconds=duration_s)  # written as the recording ends
        return start, "its creation time"
    return time_in_name(path.name), "its name"


def _tagged(text: str | None) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat((text or "").partition(";")[0])  # a tag may be there twice
        if time.year >= _FIRST_YEAR:
            return time.replace(tzinfo=time.tzinfo or UTC)
    return None


def sampled(times_s: NDArray, fps: float) -> NDArray:
    """The indices of the frames nearest to each tick, among ascending times that start near 0.

    >>> sampled(np.array([0, 0.1, 0.2, 0.7, 0.8]), 2), sampled(np.arange(30) / 30, 2)
    (array([0, 3]), array([ 0, 15]))
    """
    ticks = np.floor(times_s * fps + 0.5)
    by_nearness = np.lexsort((np.abs(times_s - ticks / fps), ticks))
    chosen = by_nearness[np.diff(ticks[by_nearness], prepend=-np.inf) > 0]
    end_s = times_s[-1] + (np.median(np.diff(times_s)) / 2 if len(times_s) > 1 else np.inf)
    return chosen[ticks[chosen] / fps <= end_s]


def frame_name(video: str, time_s: float) -> str:
    """
    >>> frame_name("curb.mp4", 83.5), frame_in_name("films/curb.mp4/00h01m23s500")
    ('curb.mp4/00h01m23s500', ('films/curb.mp4', 83.5))
    """
    whole_s, ms = divmod(round(time_s * 1000), 1000)
    return f"{video}/{whole_s // 3600:02}h{whole_s // 60 % 60:02}m{whole_s % 60:02}s{ms:03}"


def frame_in_name(name: str) -> tuple[str, float | None]:
    """The file that a name means, and for a frame its time."""
    if not (found := _FRAME_NAME.fullmatch(name)):
        return name, None
    return found[1], float(np.dot(list(map(int, found.groups()[1:])), (3600, 60, 1, 0.001)))
