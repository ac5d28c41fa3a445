"""Writes a video's frames, or a folder's snapshots, as photos. The caller holds the transaction."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.load.cameras.cameras_csv import poses_in
from nyc3dgeo.load.cameras.posed import PosedPhotos
from nyc3dgeo.load.cameras.route import Route, read_route, timed_table
from nyc3dgeo.load.footage import Footage, snapshots_in, video_frames
from nyc3dgeo.load.photos import photo_hash, photo_name
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.load.video_source import VideoSource
from nyc3dgeo.pipeline.load_photos import write_photos
from nyc3dgeo.pipeline.sources import crs_for_geometries
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted


def load_video(conn: psycopg.Connection, source: VideoSource) -> tuple[int, int, list[str]]:
    """The source's id, its number of frames, and why any were left out."""
    if source.cameras is None:
        raise InputError(
            f"{source.path} needs its camera: give a cameras CSV with --cameras (cameras in a "
            "scene file). `nyc3dgeo calibrate` writes one from a few clicked points."
        )
    table = timed_table(source.cameras)
    named = {} if table else read_cameras(source.cameras, source.crs, source.origin)
    zone = _zone(conn, source.cameras, poses_in(table) if table else list(named.values()))
    if source.path.is_dir():
        footage = snapshots_in(source, zone, _labelled(conn, source.path))
    else:
        name = _video_name(conn, source.path)
        footage = video_frames(
            source,
            name,
            zone,
            _labelled(conn, source.path, name),
            _stored_start(conn, name, source.path),
        )
    if table:
        footage, poses = _along(read_route(table, zone), footage, source)
    else:
        poses = _for_frames(named, source.path)
    photos = PosedPhotos(source, poses, footage.pictures)
    source_id, count, skipped = write_photos(conn, "video", source, photos)
    _refuse_overlap(conn, source_id)
    return source_id, count, footage.skipped + skipped


def _stored_start(conn: psycopg.Connection, name: str, path: Path) -> datetime | None:
    for start, digest in conn.execute(
        """SELECT taken_at - video_time_s * interval '1 s', content_hash FROM photo
           WHERE active AND starts_with(name, %s || '/') AND video_time_s IS NOT NULL LIMIT 1""",
        [name],
    ).fetchall():
        if digest == photo_hash(path):
            return start if start and start.year > 1970 else None
        warn(
            f"{path} has changed since it was loaded, so it replaces the earlier recording. To "
            "keep both, load that one again under a name of its own."
        )
    return None


def _refuse_overlap(conn: psycopg.Connection, source_id: int) -> None:
    """Their vehicles would add up in one stretch of watched time. A start may be a second off."""
    for new, other in conn.execute(
        """WITH span AS (
               SELECT p.source_id, s.path, p.camera_id, min(taken_at) AS since,
                      max(taken_at) AS until
               FROM photo p JOIN source s ON s.id = p.source_id
               WHERE p.active AND p.video_time_s IS NOT NULL GROUP BY 1, 2, 3)
           SELECT a.path, b.path FROM span a JOIN span b USING (camera_id)
           WHERE a.source_id = %s AND b.source_id <> a.source_id
             AND least(a.until, b.until) - greatest(a.since, b.since) > '1.5 s' LIMIT 1""",
        [source_id],
    ):
        raise InputError(
            f"{new} and {other} are from one camera at the same time. Give each the time when it "
            "began, with --start (start in a scene file)."
        )


def _zone(conn: psycopg.Connection, cameras: Path, poses: list[Pose]) -> ZoneInfo | None:
    """A new database takes its time zone from where its first data lies."""
    if lonlat := [(pose.lon, pose.lat) for pose in poses if np.isfinite(pose.lon)]:
        crs_for_geometries(conn, cameras, shapely.points(lonlat), LONLAT)
    return read_settings(conn).timezone


def _labelled(
    conn: psycopg.Connection, path: Path, video_name: str | None = None
) -> dict[str, float | None]:
    """The frames that people have worked on, with their times in the video."""
    rows = conn.execute(
        """SELECT p.name, p.video_time_s FROM photo p JOIN source s ON s.id = p.source_id
           WHERE (s.path = %s OR starts_with(p.name, %s || '/')) AND p.id IN (
               SELECT photo_id FROM label WHERE superseded_at IS NULL
               UNION ALL SELECT photo_id FROM sheet
               UNION ALL SELECT unnest(ARRAY[photo_id, other_photo_id]) FROM correction)""",
        [str(path.resolve()), video_name],
    )
    return dict(rows.fetchall())


def _video_name(conn: psycopg.Connection, path: Path) -> str:
    """The name that it was first loaded under: behind its folders if another video has it."""
    real, own_hash = path.resolve(), photo_hash(path)
    rows = conn.execute(
        """SELECT DISTINCT regexp_replace(name, '/[^/]*$', ''), path, content_hash, active
           FROM photo WHERE video_time_s IS NOT NULL ORDER BY 1"""
    ).fetchall()
    reused = {name for name, _, digest, active in rows if active and digest != own_hash}
    for name, stored, digest, _ in rows:
        # Also if it was moved, renamed or copied, unless another has taken its name since.
        if stored == str(real) or (digest == own_hash and name not in reused):
            return name
    taken = {name for name, *_ in rows}
    names = (photo_name("/".join(real.parts[-n:])) for n in range(1, len(real.parts)))
    return next((name for name in names if name not in taken), str(real))


def _for_frames(named: dict[str, Pose], path: Path) -> dict[str, Pose]:
    """A single row is the fixed camera, whichever picture it names. So is a row for the video."""
    own = [pose for name, pose in named.items() if Path(photo_name(name)).name == path.name]
    fixed = own or list(named.values())
    is_pattern = path.is_dir() and any("*" in name for name in named)
    return {"*": fixed[0]} if len(fixed) == 1 and not is_pattern else named


def _along(route: Route, footage: Footage, source: VideoSource) -> tuple[Footage, dict[str, Pose]]:
    """The frames that the route covers, and their poses."""
    names, times_s = list(footage.times_s), np.array(list(footage.times_s.values()))
    if route.is_on_clock and footage.start is None:
        raise InputError(
            f"{source.cameras} gives times of day, but {source.path} does not say when it began. "
            "Give that with --start (start in a scene file), or give time_s in place of time."
        )
    zero_s = footage.start.timestamp() if footage.start and route.is_on_clock else 0.0
    found = zip(names, route.poses_at(times_s + zero_s), strict=True)
    poses = {name: pose for name, pose in found if pose}
    first_s, last_s = route.times_s[[0, -1]] - zero_s
    problem = (
        f"{source.cameras} has poses from {first_s:,.1f} s to {last_s:,.1f} s of {source.path}, "
        f"whose frames run to {times_s[-1]:,.1f} s. Check --start and the time zone, or add poses."
    )
    if not poses:
        raise InputError(problem)
    skipped = list(footage.skipped)
    if outside := [name for name in names if name not in poses]:
        skipped.append(
            f"{counted(len(outside), 'frame')}, from {outside[0]}, with no pose near in time. "
            + problem
        )
    paths = {name: footage.pictures.paths[name] for name in poses}
    return replace(footage, pictures=replace(footage.pictures, paths=paths), skipped=skipped), poses
