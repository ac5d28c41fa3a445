"""When and where each photo appears in a video. Cameras that overlap in time get a pane each."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.drawing.chosen_photos import ListedPhoto

LONGEST_PAUSE_S, CUT_PAUSE_S = 300, 2

_MOST_PANES = 16
_SCREEN_PX, _LEAST_PANE_PX = (1920, 1080), 640
_SHORTEST_S = 0.015  # lets 60 frames a second through
_UNTIMED_S = 1.0

Timed = tuple[float, ListedPhoto]


@dataclass(frozen=True)
class Cut:
    """One frame of the video: the photos that it brings, by pane."""

    photos: dict[int, ListedPhoto]
    until_s: float


@dataclass(frozen=True)
class Screenplay:
    cuts: list[Cut]
    pane_px: tuple[int, int]
    n_columns: int
    n_rows: int
    n_pauses_cut: int
    n_untimed: int

    @property
    def size_px(self) -> tuple[int, int]:
        return self.pane_px[0] * self.n_columns, self.pane_px[1] * self.n_rows


def screenplay(photos: Sequence[ListedPhoto], speed: float) -> Screenplay:
    """`photos` are in the order of their names, which settles ties."""
    untimed = [photo for photo in photos if photo.unix_s is None]
    panes = _panes([photo for photo in photos if photo.unix_s is not None])
    if len(panes) > _MOST_PANES:
        raise InputError(
            f"These photos come from {len(panes)} cameras at once, and a video shows "
            f"{_MOST_PANES} at most. Name some cameras' photos, or give a folder as --out."
        )
    events = [(time_s, pane, photo) for pane, own in enumerate(panes) for time_s, photo in own]
    events.sort(key=lambda event: event[0])
    events += _untimed_events(untimed, events[-1][0] + _UNTIMED_S if events else 0)
    gaps_s = np.diff([time_s for time_s, _, _ in events], prepend=events[0][0]) / speed
    is_long = gaps_s > LONGEST_PAUSE_S
    starts_s = np.cumsum(np.where(is_long, CUT_PAUSE_S, gaps_s))
    cuts = _cuts(starts_s, [(pane, photo) for _, pane, photo in events])
    ((size, _),) = Counter((photo.width_px, photo.height_px) for photo in photos).most_common(1)
    layout = _layout(size, max(len(panes), 1))
    return Screenplay(cuts, *layout, int(is_long.sum()), len(untimed))


def _panes(photos: Sequence[ListedPhoto]) -> list[list[Timed]]:
    n_photos: Counter[int | None] = Counter(photo.camera_id for photo in photos)
    unturned = {
        (each.lens, each.x, each.y): each.camera_id for each in photos if not each.has_turned
    }

    def camera_of(photo: ListedPhoto) -> Hashable:
        if photo.video_time_s is not None:
            return photo.path
        key = unturned.get((photo.lens, photo.x, photo.y)) if photo.has_turned else photo.camera_id
        return key if n_photos[key] > 1 else (photo.lens, PurePath(photo.path).parent)

    by_camera: dict[Hashable, list[Timed]] = {}
    for photo in photos:
        by_camera.setdefault(camera_of(photo), []).append((photo.unix_s or 0.0, photo))
    panes: list[list[Timed]] = []
    for own in sorted(map(_spread, by_camera.values()), key=lambda own: own[0][0]):
        if free := [pane for pane in panes if pane[-1][0] < own[0][0]]:
            free[0] += own
        else:
            panes.append(own)
    return panes


def _spread(photos: list[Timed]) -> list[Timed]:
    """A clock that counts whole seconds gives a burst one time. Its photos share that second."""
    photos.sort(key=lambda each: each[0])
    bursts = [list(burst) for _, burst in groupby(photos, key=lambda each: each[0])]
    ends_s = [*(burst[0][0] for burst in bursts[1:]), math.inf]
    return [
        (time_s + min(end_s - time_s, 1) * index / len(burst), photo)
        for burst, end_s in zip(bursts, ends_s, strict=True)
        for index, (time_s, photo) in enumerate(burst)
    ]


def _untimed_events(
    photos: Sequence[ListedPhoto], start_s: float
) -> list[tuple[float, int, ListedPhoto]]:
    """One after another, in the first pane. A video's frames keep their own pace."""
    events = []
    in_order = sorted(photos, key=lambda photo: (photo.path, photo.video_time_s or 0))
    for _, group in groupby(in_order, key=lambda photo: photo.path):
        own = list(group)
        offset_s = start_s - (own[0].video_time_s or 0)
        events += [(offset_s + (photo.video_time_s or 0), 0, photo) for photo in own]
        start_s = events[-1][0] + _UNTIMED_S
    return events


def _cuts(starts_s: NDArray, photos: Sequence[tuple[int, ListedPhoto]]) -> list[Cut]:
    """Photos too close in time for a screen share a frame; in one pane, the last is kept."""
    frames: list[tuple[float, dict[int, ListedPhoto]]] = []
    for start_s, (pane, photo) in zip(starts_s.tolist(), photos, strict=True):
        if not frames or start_s - frames[-1][0] > _SHORTEST_S:
            frames.append((start_s, {}))
        frames[-1][1][pane] = photo
    begins_s = [begin_s for begin_s, _ in frames]
    last_s = min(np.median(np.diff(begins_s)), CUT_PAUSE_S) if frames[1:] else CUT_PAUSE_S
    ends_s = [*begins_s[1:], begins_s[-1] + float(last_s)]
    return [Cut(own, end_s) for (_, own), end_s in zip(frames, ends_s, strict=True)]


def _layout(photo_px: tuple[int, int], n_panes: int) -> tuple[tuple[int, int], int, int]:
    """The pane's size and the grid that make the most of a screen."""
    width, height = photo_px
    screen = _SCREEN_PX[::-1] if n_panes == 1 and height > width else _SCREEN_PX
    grids = [(columns, math.ceil(n_panes / columns)) for columns in range(1, n_panes + 1)]
    fits = {grid: min(screen[0] / grid[0] / width, screen[1] / grid[1] / height) for grid in grids}
    grid = max(grids, key=lambda grid: (fits[grid], -grid[0] * grid[1], grid[0]))
    scale = min(fits[grid], max(_LEAST_PANE_PX / max(photo_px), 1))
    even = [max(round(side * scale) // 2 * 2, 2) for side in photo_px]
    return (even[0], even[1]), *grid
