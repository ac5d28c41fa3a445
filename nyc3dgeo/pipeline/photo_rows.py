"""Writes the rows of photos and their cameras, some at a time."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Lens, angles_from_rotation
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.load.cameras.posed import PosedPhoto
from nyc3dgeo.load.times import on_local_clock
from nyc3dgeo.pipeline.freshness import IS_DETECTED, lasting_fingerprint
from nyc3dgeo.progress import say, warn
from nyc3dgeo.wording import counted

_FROM_LENS = ("width_px", "height_px", "focal_x_px", "focal_y_px", "cx_px", "cy_px", "is_fisheye")
_FROM_POSE = (
    *("elevation_m", "height_above_ground_m", "height_note", "position_accuracy_m"),
    *("angle_accuracy_deg", "height_accuracy_m", "tilt_accuracy_deg", "origin_lonlat"),
)
_LOADED = "path, video_time_s, content_hash, taken_at, camera_id, shift_px"


@dataclass
class Clock:
    """Turns photos' times into instants, and counts those that it cannot be sure of."""

    zone: ZoneInfo | None
    zoneless: int = 0
    unsure: list[Path] = field(default_factory=list)

    def instant(self, photo: PosedPhoto) -> datetime | None:
        time = photo.taken_at
        if time is None or time.tzinfo:
            return time
        if self.zone is None:
            self.zoneless += 1
            return None
        utc, is_unsure = on_local_clock(time, self.zone)
        if is_unsure:
            self.unsure.append(photo.file.path)
        return utc

    def report(self) -> None:
        if self.zoneless:
            warn(
                f"Left out the time of {counted(self.zoneless, 'photo')}, which has no time zone. "
                "Set timezone in the scene file, or run `nyc3dgeo init --timezone` and load the "
                "photos again."
            )
        if self.unsure:
            warn(
                f"The time of {counted(len(self.unsure), 'photo')}, such as {self.unsure[0]}, is "
                "in an hour that the clocks repeat or skip. It is read with the offset from before "
                "the change."
            )


class PhotoRows:
    """Photos wait in a temporary table until all are read, so that renames can be told."""

    def __init__(self, conn: psycopg.Connection, crs: MapCRS, zone: ZoneInfo | None) -> None:
        self.crs, self._conn, self._clock = crs, conn, Clock(zone)
        self._real_folder = cache(Path.resolve)
        conn.execute(
            f"CREATE TEMPORARY TABLE incoming AS SELECT name, {_LOADED} FROM photo WITH NO DATA"
        )

    def add(self, photos: list[PosedPhoto], xy: NDArray) -> None:
        columns = {
            "name": [each.name for each in photos],
            "path": [str(self._real_path(each.file.path)) for each in photos],
            "content_hash": [each.file.content_hash for each in photos],
            "taken_at": list(map(self._clock.instant, photos)),
            "camera_id": self._camera_ids(photos, xy),
            "video_time_s": [each.file.video_time_s for each in photos],
            "shift_px": [each.shift_px for each in photos],
        }
        copy_columns(self._conn, "incoming", columns)

    def finish(self, source_id: int, *, is_sample: bool) -> None:
        """A sample of a video or of snapshots takes the place of any earlier one."""
        conn = self._conn
        conn.execute("ANALYZE incoming")
        _refuse_namesakes(conn)
        _follow_renames(conn)
        _warn_of_lost_calibrations(conn)
        conn.execute(
            f"""INSERT INTO photo (name, source_id, active, {_LOADED})
                SELECT name, %s, shift_px IS DISTINCT FROM 'infinity', {_LOADED}
                FROM incoming ORDER BY name
                ON CONFLICT (name) DO UPDATE SET (source_id, active, {_LOADED}) = (
                    SELECT excluded.source_id, excluded.active,
                           excluded.{_LOADED.replace(", ", ", excluded.")})""",
            [source_id],
        )
        if is_sample:
            _retire_unsampled(conn, source_id)
        _account_for_the_rest(conn, source_id)
        conn.execute("DROP TABLE incoming")
        conn.execute("ANALYZE photo (camera_id)")
        conn.execute(
            """DELETE FROM camera c WHERE NOT EXISTS (SELECT FROM photo WHERE camera_id = c.id)
               AND id NOT IN (SELECT unnest(ARRAY[replaced_camera_id, camera_id])
                              FROM recalibration)"""
        )
        self._clock.report()

    def _real_path(self, path: Path) -> Path:
        return path.resolve() if path.is_symlink() else self._real_folder(path.parent) / path.name

    def _camera_ids(self, photos: list[PosedPhoto], xy: NDArray) -> list[int]:
        """Equal cameras share a row."""
        keys, rows = [], {}
        turns = self.crs.world_from_enu(xy)
        for each, point, world_from_enu in zip(photos, xy.tolist(), turns, strict=True):
            row = _camera_row(each, world_from_enu)
            keys.append(lasting_fingerprint(list(row.values()), point))
            rows[keys[-1]] = row | {"fingerprint": keys[-1], "geom": point}
        stored = self._stored_ids(list(rows))
        if new := [row for key, row in rows.items() if key not in stored]:
            columns: dict[str, object] = {name: [row[name] for row in new] for name in new[0]}
            columns["geom"] = shapely.points(np.array(columns["geom"]))
            copy_columns(self._conn, "camera", columns, self.crs.srid)
            stored = self._stored_ids(list(rows))
        return [stored[key] for key in keys]

    def _stored_ids(self, keys: list[str]) -> dict[str, int]:
        query = """SELECT fingerprint, coalesce(r.camera_id, c.id)
                   FROM camera c LEFT JOIN recalibration r ON r.replaced_camera_id = c.id
                   WHERE fingerprint = ANY(%s)"""
        # A prepared plan would go on scanning the table as it did while the table was small.
        return dict(self._conn.execute(query, [keys], prepare=False).fetchall())


def lens_columns(lens: Lens) -> dict[str, object]:
    columns = {name: getattr(lens, name) for name in _FROM_LENS}
    return columns | {"distortion": list(map(float, lens.distortion))}


def _camera_row(photo: PosedPhoto, world_from_enu: NDArray) -> dict[str, object]:
    lens, cam_from_enu = photo.camera.lens, photo.camera.cam_from_world
    heading_deg, pitch_deg, roll_deg = angles_from_rotation(cam_from_enu)
    return {
        **lens_columns(lens),
        **{name: getattr(photo.pose, name) for name in _FROM_POSE},
        "cam_from_world": (cam_from_enu @ world_from_enu.T).ravel().tolist(),
        "heading_deg": heading_deg,
        "pitch_deg": pitch_deg,
        "roll_deg": roll_deg,
        "mask": photo.mask,
    }


def _refuse_namesakes(conn: psycopg.Connection) -> None:
    """Another folder's 0001.jpg is not a new version of this one's."""
    for stored, new in conn.execute(
        """SELECT p.path, i.path FROM photo p JOIN incoming i USING (name)
           WHERE p.active AND p.path <> i.path AND p.content_hash <> i.content_hash"""
    ).fetchall():
        if Path(stored).exists():
            raise InputError(
                f"{new} has the same name as a different photo that is loaded, {stored}. Load a "
                "folder above both, so that their names differ, or use another --db."
            )


def _follow_renames(conn: psycopg.Connection) -> None:
    """A photo that was renamed, or is loaded from a folder above, keeps its row and its labels."""
    taken: set[int | str] = set()
    for photo_id, old_path, name, path in conn.execute(
        """SELECT p.id, p.path, i.name, i.path FROM photo p JOIN incoming i
               ON (i.content_hash, coalesce(i.video_time_s, -1))
                = (p.content_hash, coalesce(p.video_time_s, -1))
           WHERE NOT EXISTS (SELECT FROM photo WHERE name = i.name)
             AND NOT EXISTS (SELECT FROM incoming WHERE name = p.name)
           ORDER BY p.path <> i.path, p.name, i.name"""
    ).fetchall():
        if not {photo_id, name} & taken and (old_path == path or not Path(old_path).exists()):
            conn.execute("UPDATE photo SET name = %s WHERE id = %s", [name, photo_id])
            taken |= {photo_id, name}


def _warn_of_lost_calibrations(conn: psycopg.Connection) -> None:
    for (name,) in conn.execute(
        """SELECT name FROM photo p JOIN recalibration USING (camera_id)
           JOIN incoming i USING (name) WHERE i.camera_id <> p.camera_id LIMIT 1"""
    ):
        warn(
            f"The camera or mask of {name} has changed, so the calibration from `nyc3dgeo serve` "
            "no longer applies. Calibrate it again, or undo that change and load it again."
        )


def _retire_unsampled(conn: psycopg.Connection, source_id: int) -> None:
    """They keep their detections for another rate. Snapshots that were deleted since stay."""
    rest = conn.execute(
        """SELECT id, path, video_time_s IS NOT NULL FROM photo p
           WHERE source_id = %s AND NOT EXISTS (SELECT FROM incoming WHERE name = p.name)
           UNION  -- the frames of a video from where it lay before
           SELECT id, path, true FROM photo p
           WHERE video_time_s IS NOT NULL AND NOT EXISTS (SELECT FROM incoming WHERE name = p.name)
             AND content_hash IN (SELECT content_hash FROM incoming)""",
        [source_id],
    ).fetchall()
    conn.execute(
        "UPDATE photo SET active = false, shift_px = NULL WHERE id = ANY(%s)",
        [[key for key, path, is_frame in rest if is_frame or Path(path).exists()]],
    )


def _account_for_the_rest(conn: psycopg.Connection, source_id: int) -> None:
    """The folder's earlier photos stay, but for those that were deleted before any search."""
    rest = conn.execute(
        f"""SELECT id, path, {IS_DETECTED} FROM photo p WHERE active AND source_id = %s
            AND NOT EXISTS (SELECT FROM incoming WHERE name = p.name)""",
        [source_id],
    ).fetchall()
    gone = [key for key, path, is_detected in rest if not (is_detected or Path(path).exists())]
    conn.execute("UPDATE photo SET active = false WHERE id = ANY(%s)", [gone])
    if gone:
        say(f"Hid {counted(len(gone), 'photo')} no longer in the folder.")
    if n_kept := len(rest) - len(gone):
        say(f"Kept {counted(n_kept, 'photo')} from an earlier load of the folder, unchanged.")
