"""The photos that a user means by names, paths and patterns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

import psycopg
from psycopg.rows import class_row

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import photo_name

_MOST_COMPARED = 20_000  # for a suggestion, which should not take long


@dataclass(frozen=True, slots=True)
class ListedPhoto:
    id: int
    name: str
    path: str
    video_time_s: float | None
    unix_s: float | None
    camera_id: int
    lens: str  # the same for the photos of one moving camera
    width_px: int
    height_px: int
    x: float
    y: float
    has_turned: bool = False  # if so, its fixed camera has another id in this photo


def list_photos(conn: psycopg.Connection) -> list[ListedPhoto]:
    with conn.cursor(row_factory=class_row(ListedPhoto)) as cursor:
        photos = cursor.execute(
            """SELECT p.id, name, path, video_time_s, date_part('epoch', taken_at) AS unix_s,
                      camera_id, width_px, height_px, ST_X(geom) AS x, ST_Y(geom) AS y,
                      concat_ws(' ', source_id, width_px, height_px, round(cx_px), round(cy_px))
                          AS lens, coalesce(shift_px > 0, false) AS has_turned
               FROM photo p JOIN camera c ON c.id = p.camera_id
               WHERE active ORDER BY name"""
        ).fetchall()
    if not photos:
        raise InputError(
            f"The database {conn.info.dbname} has no photos. Load some with `nyc3dgeo load photos` "
            "or `nyc3dgeo load video`, or pick another database with --db."
        )
    return photos


def choose_photos(photos: Sequence[ListedPhoto], wanted: Iterable[str | Path]) -> list[ListedPhoto]:
    """All of them if none is asked for."""
    by_name = {photo.name: photo for photo in photos}
    by_path: dict[str, list[ListedPhoto]] = {}
    for photo in photos:
        by_path.setdefault(photo.path, []).append(photo)
    chosen: set[int] = set()
    for text in map(str, wanted):
        name, path = photo_name(text), Path(text).expanduser().resolve()
        found = [by_name[name]] if name in by_name else by_path.get(str(path))
        if not (found := found or _matching(photos, name, path)):
            close = get_close_matches(name, list(by_name)[:_MOST_COMPARED], 1)
            hint = f"Did you mean {close[0]}?" if close else f"Names are like {photos[0].name}."
            raise InputError(
                f"No photo in the database has the name, path or pattern {text}. {hint} "
                "A new photo must be loaded first, with `nyc3dgeo load photos`."
            )
        chosen.update(photo.id for photo in found)
    return [photo for photo in photos if photo.id in chosen or not chosen]


def _matching(photos: Sequence[ListedPhoto], name: str, path: Path) -> list[ListedPhoto]:
    """By a folder, a file's own name, or a pattern for a name or a path."""
    folder, real_folder = f"{name.rstrip('/')}/", f"{str(path).rstrip('/')}/"
    return [
        photo
        for photo in photos
        if photo.name.startswith(folder)
        or photo.path.startswith(real_folder)
        or photo.path.endswith(f"/{name}")
        or fnmatchcase(photo.name, name)
        or fnmatchcase(photo.path, str(path))
    ]
