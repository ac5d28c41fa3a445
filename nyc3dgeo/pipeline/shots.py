"""The one way from a stored photo to pixels that get passed on."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from weakref import WeakSet

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError, ModelError
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.output.pictures import blurred
from nyc3dgeo.pipeline.people import people_in
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted

# Each holds a whole decoded photo.
_THREADS = min(os.process_cpu_count() or 1, 4)
# One run asks for pictures several times.
_warned = WeakSet[psycopg.Connection]()


@dataclass(frozen=True, eq=False)
class Shot:
    id: int
    name: str
    taken_at: datetime | None
    path: str
    content_hash: str
    video_time_s: float | None
    width_px: int
    height_px: int
    people: NDArray

    def pixels(self, longest_px: int) -> NDArray:
        scale = longest_px / max(self.width_px, self.height_px)
        image = read_unchanged_pixels(Path(self.path), self.content_hash, scale, self.video_time_s)
        return blurred(image, self.as_shares(self.people), longest_px)

    def as_shares(self, boxes: NDArray) -> NDArray:
        return boxes / np.tile([self.width_px, self.height_px], 2)


def read_shots(conn: psycopg.Connection, photo_ids: Iterable[int]) -> list[Shot]:
    """A video's frames come in order. A photo that cannot be searched for people is left out."""
    rows = conn.execute(
        """SELECT p.id, name, taken_at, path, content_hash, video_time_s, width_px, height_px
           FROM photo p JOIN camera c ON c.id = p.camera_id
           WHERE p.id = ANY(%s) ORDER BY path, video_time_s""",
        [list(map(int, photo_ids))],
    ).fetchall()
    people: dict[int, NDArray] = {}
    # One bad file fails its whole group, whose photos are then taken one by one.
    pending = [[row[0] for row in rows]]
    failures: list[Exception] = []
    while pending:
        group = pending.pop()
        try:
            people |= people_in(conn, group)
        except InputError as error:
            if len(group) == 1:
                failures.append(error)
            else:
                pending += [[each] for each in reversed(group)]
        except ModelError as error:
            if conn not in _warned:
                warn(f"The pictures are left out, since their people cannot be found: {error}")
            _warned.add(conn)
            return []
    _warn_of(failures)
    return [Shot(*row, people=people[row[0]]) for row in rows if row[0] in people]  # type: ignore[misc]


def from_each[T](shots: list[Shot], make: Callable[[Shot], T]) -> dict[int, T]:
    """By photo id, without those that cannot be read. One thread takes all of a video's frames."""
    made: dict[int, T] = {}
    failures: list[Exception] = []

    def in_turn(of_one_file: list[Shot]) -> None:
        for shot in of_one_file:
            try:
                made[shot.id] = make(shot)
            except InputError as error:
                failures.append(error)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(in_turn, [list(own) for _, own in groupby(shots, lambda each: each.path)]))
    _warn_of(failures)
    return made


def _warn_of(failures: list[Exception]) -> None:
    if failures:
        warn(f"Leaving out {counted(len(failures), 'picture')}. {failures[0]}")
