"""A video file's frames, by their time from the start of the video."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import require

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
    *(".wmv", ".asf", ".flv", ".3gp", ".dav"),
)

# Times come back from the database as they went in, and people type them to the millisecond.
_SLACK_S = 0.0006
# A seek decodes from the key frame before, so it pays only past about this gap.
_SEEK_BEYOND_S = 4.0
_VIDEOS_KEPT_OPEN = 4
_LISTS_AND_TEXT = ("tty", "concat", "hls", "dash")
# A playlist that is named like a video must not make FFmpeg fetch anything.
_OPTIONS = {"protocol_whitelist": "file", "fflags": "+genpts"}


@contextmanager
def opened_video(path: Path) -> Iterator[av.VideoStream]:
    stream = _open(path)
    with stream.container, _explained(path):
        yield stream


def _open(path: Path) -> av.VideoStream:
    require(path)
    with _explained(path):
        container = av.open(path.absolute(), "r", options=_OPTIONS)
    kind, problem = container.format.name, "has no picture, only sound or data. Give a video file."
    if kind == "image2" or kind.endswith("_pipe"):
        problem = "is a photo. Load it with `nyc3dgeo load photos`, or give its folder."
    elif kind in _LISTS_AND_TEXT:
        problem = "is text, not a video. Give a video file."
    elif not container.streams.audio and not container.streams.video:
        problem = "is cut short, or holds no picture. Copy it again."
    else:
        for stream in container.streams.video:
            if not stream.disposition & av.stream.Disposition.attached_pic:
                if stream.cctx is None:
                    problem = "is cut short, or in a format that cannot be decoded. Convert it."
                    continue
                stream.cctx.thread_type = "AUTO"
                return stream
    container.close()
    raise InputError(f"{path} {problem}")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise InputError(
            f"{path} cannot be read as a video ({error.strerror}). If the recording or its copy "
            "was cut short, copy it again; otherwise convert it to MP4."
        ) from error


def file_of(stream: av.VideoStream) -> InputContainer:
    return cast(InputContainer, stream.container)


def seconds(stream: av.VideoStream, pts: int) -> float:
    """From the start of the video, as a player shows it."""
    return float((pts - (stream.start_time or 0)) * (stream.time_base or Fraction(0)))


class FrameReader:
    """Decodes on from its last frame when asked for frames in order. Threads may share one."""

    def __init__(self, path: Path) -> None:
        self._path, self._stream, self._lock = path, _open(path), Lock()
        self._frames = self._decoded()
        self._frame: av.VideoFrame | None = None
        self._wanted_s, self._reached_s = 0.0, -math.inf

    def pixels(self, time_s: float, least_scale: float = 1.0) -> NDArray:
        """The first frame at or after that time, as displayed: (height, width, 3) uint8 RGB."""
        with self._lock, _explained(self._path):
            frame = self._frame_at(time_s - _SLACK_S)
            scale = least_scale if least_scale <= 0.5 else 1.0
            stretch = float(self._stream.sample_aspect_ratio or 1)
            stored = frame.to_ndarray(
                format="rgb24",
                width=math.ceil(round(frame.width * stretch) * scale),
                height=math.ceil(frame.height * scale),
                interpolation="AREA" if scale < 1 else "BICUBIC",
            )
            return np.ascontiguousarray(np.rot90(stored, round(frame.rotation / 90)))

    def _frame_at(self, time_s: float) -> av.VideoFrame:
        is_behind = time_s < self._wanted_s - _SLACK_S
        self._wanted_s = time_s
        if is_behind or time_s > max(self._reached_s, 0) + _SEEK_BEYOND_S:
            self._seek_before(time_s)
        while self._reached_s < time_s:
            self._advance()
        if self._frame is None:
            raise InputError(
                f"{self._path} has no frame at {time_s + _SLACK_S:.3f} s. Load the video again."
            )
        return self._frame

    def _advance(self) -> None:
        frame = self._frame = next(self._frames, None)
        self._reached_s = seconds(self._stream, frame.pts or 0) if frame else math.inf

    def _seek_before(self, time_s: float) -> None:
        """Formats with no index, such as MPEG-TS, land anywhere near, so try ever earlier."""
        stream, early_s = self._stream, 0.0
        while True:
            aim_s = time_s + 2 * _SLACK_S - early_s
            if aim_s > 2 * _SLACK_S:
                pts = int(aim_s / (stream.time_base or 1)) + (stream.start_time or 0)
                file_of(stream).seek(pts, stream=stream)
            else:
                self._stream = _open(self._path)
            self._frames = self._decoded()
            self._advance()
            if self._reached_s <= time_s + 2 * _SLACK_S or self._stream is not stream:
                return
            early_s = 2 * early_s + 1

    def _decoded(self) -> Iterator[av.VideoFrame]:
        stream = self._stream
        for packet in file_of(stream).demux(stream):
            is_passed = packet.pts is not None and seconds(stream, packet.pts) < self._wanted_s
            # Frames that no other is predicted from need no decoding on the way past.
            stream.cctx.skip_frame = "NONREF" if is_passed else "DEFAULT"
            try:
                yield from stream.decode(packet)
            except av.InvalidDataError:  # players go on past a damaged packet too
                continue


def frame_reader(path: Path) -> FrameReader:
    """The same reader each time, until the file changes."""
    require(path)
    status = path.stat()
    return _reader(path, status.st_size, status.st_mtime_ns)


@lru_cache(_VIDEOS_KEPT_OPEN)
def _reader(path: Path, _size: int, _modified_ns: int) -> FrameReader:
    return FrameReader(path)
