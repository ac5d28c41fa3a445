"""Writes photos and their cameras. The caller holds the transaction."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, angles_from_rotation
from nyc3dgeo.geometry.crs import LONLAT, MapCRS
from nyc3dgeo.load.cameras import read_cameras
from nyc3dgeo.load.names import PhotoNames
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.photos import PhotoFile, find_photos, inspect_photo
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source, crs_for_geometries, set_area
from nyc3dgeo.progress import track, warn


@dataclass(frozen=True)
class _Posed:
    name: str
    file: PhotoFile
    pose: Pose
    camera: Camera  # at the origin of east, north and up


def load_photos(
    conn: psycopg.Connection, source: PhotoSource, poses: dict[str, Pose] | None = None
) -> tuple[int, int, list[str]]:
    """The source's id, how many photos it has, and why each of the others was skipped.

    `poses` are those of `source.cameras`, if the caller has read them.
    """
    posed, skipped = _read(source, poses)
    lonlat = np.array([(each.pose.lon, each.pose.lat) for each in posed])
    crs = crs_for_geometries(conn, source.cameras or source.path, shapely.points(lonlat), LONLAT)
    xy = crs.from_lonlat(lonlat)
    _refuse_strays(source, posed, xy)
    source_id, _ = claim_source(conn, "photos", source.path)
    set_area(conn, source_id, shapely.points(xy))
    _write_photos(conn, source_id, posed, _write_cameras(conn, posed, xy, crs))
    conn.execute("DELETE FROM camera c WHERE NOT EXISTS (SELECT FROM photo WHERE camera_id = c.id)")
    return source_id, len(posed), skipped


def _read(source: PhotoSource, poses: dict[str, Pose] | None) -> tuple[list[_Posed], list[str]]:
    files = find_photos(source.path)
    if source.cameras is None:
        raise InputError(
            f"{source.path} comes with no cameras. Give a COLMAP model or a cameras CSV with "
            "--cameras (cameras under [photos] in a scene file)."
        )
    poses = poses or read_cameras(source.cameras, source.crs, source.height_above_ground_m)
    pose_of: dict[str, Pose] = {}
    for written, name in sorted(PhotoNames(files).find_all(poses).items()):
        if name in pose_of:
            raise InputError(f"{source.cameras} gives {name} two cameras. Remove one.")
        if name is not None:
            pose_of[name] = poses[written]
    if not pose_of:
        raise InputError(
            f"{source.cameras} has a camera for none of the photos in {source.path}. It names "
            f"{next(iter(poses))}; the folder has {next(iter(files))}. Make the names agree."
        )
    if len(pose_of) < len(poses):
        warn(
            f"{source.cameras}: no photo in {source.path} for {len(poses) - len(pose_of)} cameras."
        )

    def pose(name: str) -> _Posed | str:
        if name not in pose_of:
            return f"{files[name]} has no camera in {source.cameras}. Add one, or remove the photo."
        try:
            file, given = inspect_photo(files[name]), pose_of[name]
            return _Posed(name, file, given, given.optics.camera_of(file, given.cam_from_enu))
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        results = list(track(pool.map(pose, files), "Reading photos", len(files)))
    posed = [each for each in results if isinstance(each, _Posed)]
    if not posed:
        raise InputError(f"No photo in {source.path} can be used. {pose(next(iter(pose_of)))}")
    return posed, [each for each in results if isinstance(each, str)]


def _refuse_strays(source: PhotoSource, posed: list[_Posed], xy: np.ndarray) -> None:
    distance_m = np.linalg.norm(xy - np.median(xy, axis=0), axis=1)
    for index in np.flatnonzero(~(distance_m < 1_000_000)):
        pose = posed[index].pose
        raise InputError(
            f"{source.cameras} puts {posed[index].name} at lon {pose.lon:g}, lat {pose.lat:g}, far "
            "from the other cameras. Correct it: a sign may be lost, or the two swapped."
        )


def _write_cameras(
    conn: psycopg.Connection, posed: list[_Posed], xy: np.ndarray, crs: MapCRS
) -> list[int]:
    """Each photo's camera id. Equal cameras share a row."""
    rows = {}
    keys = []
    for each, point, world_from_enu in zip(posed, xy, crs.world_from_enu(xy), strict=True):
        pose, cam_from_enu = each.pose, each.camera.cam_from_world
        heading_deg, pitch_deg, roll_deg = angles_from_rotation(cam_from_enu)
        row = {
            **asdict(each.camera.lens),
            "distortion": list(each.camera.lens.distortion),
            "elevation_m": pose.elevation_m,
            "height_above_ground_m": pose.height_above_ground_m,
            "cam_from_world": (cam_from_enu @ world_from_enu.T).ravel().tolist(),
            "heading_deg": heading_deg,
            "pitch_deg": pitch_deg,
            "roll_deg": roll_deg,
            "position_accuracy_m": pose.position_accuracy_m,
            "angle_accuracy_deg": pose.angle_accuracy_deg,
            "height_accuracy_m": pose.height_accuracy_m,
            "tilt_accuracy_deg": pose.tilt_accuracy_deg,
        }
        keys.append(fingerprint(row, point.tolist()))
        rows[keys[-1]] = row | {"fingerprint": keys[-1], "geom": shapely.Point(point)}
    query = "SELECT fingerprint, id FROM camera WHERE fingerprint = ANY(%s)"
    stored: dict[str, int] = dict(conn.execute(query, [list(rows)]).fetchall())
    if new := [row for key, row in rows.items() if key not in stored]:
        columns = {name: np.array([row[name] for row in new]) for name in new[0]}
        copy_columns(conn, "camera", columns, crs.srid)
        stored = dict(conn.execute(query, [list(rows)]).fetchall())
    return [stored[key] for key in keys]


def _write_photos(
    conn: psycopg.Connection, source_id: int, posed: list[_Posed], camera_ids: list[int]
) -> None:
    conn.execute(
        """CREATE TEMPORARY TABLE incoming AS
           SELECT name, path, content_hash, taken_at, camera_id FROM photo WITH NO DATA"""
    )
    columns = {
        "name": [each.name for each in posed],
        "path": [str(each.file.path.resolve()) for each in posed],
        "content_hash": [each.file.content_hash for each in posed],
        "taken_at": _instants([each.file for each in posed], read_settings(conn).timezone),
        "camera_id": camera_ids,
    }
    copy_columns(conn, "incoming", columns)
    conn.execute("ANALYZE incoming")
    _refuse_namesakes(conn)
    _follow_renames(conn)
    conn.execute(
        """INSERT INTO photo (source_id, name, path, content_hash, taken_at, camera_id)
           SELECT %s, name, path, content_hash, taken_at, camera_id FROM incoming ORDER BY name
           ON CONFLICT (name) DO UPDATE
           SET (source_id, path, content_hash, taken_at, camera_id, active) = (
               excluded.source_id, excluded.path, excluded.content_hash, excluded.taken_at,
               excluded.camera_id, true)""",
        [source_id],
    )
    conn.execute("DROP TABLE incoming")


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
        """SELECT p.id, p.path, i.name, i.path FROM photo p JOIN incoming i USING (content_hash)
           WHERE NOT EXISTS (SELECT FROM photo WHERE name = i.name)
             AND NOT EXISTS (SELECT FROM incoming WHERE name = p.name)
           ORDER BY p.path <> i.path, p.name, i.name"""
    ).fetchall():
        if not {photo_id, name} & taken and (old_path == path or not Path(old_path).exists()):
            conn.execute("UPDATE photo SET name = %s WHERE id = %s", [name, photo_id])
            taken |= {photo_id, name}


def _instants(files: list[PhotoFile], zone: ZoneInfo | None) -> list[datetime | None]:
    local = [(f.path, f.taken_at) for f in files if f.taken_at and not f.taken_at.tzinfo]
    if local and zone is None:
        warn(
            f"{len(local)} photos have a time but no time zone, so their times are left out. Set "
            "timezone in the scene file, or run `nyc3dgeo init --timezone` and load them again."
        )
    elif unsure := [
        path
        for path, time in local
        if time.replace(tzinfo=zone).utcoffset() != time.replace(tzinfo=zone, fold=1).utcoffset()
    ]:
        warn(
            f"{len(unsure)} photos, such as {unsure[0]}, were taken in an hour that the clocks "
            "repeat or skip. They are read with the offset from before the change."
        )

    def instant(time: datetime | None) -> datetime | None:
        if time is None or not (time.tzinfo or zone):
            return None
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)

    return [instant(file.taken_at) for file in files]
