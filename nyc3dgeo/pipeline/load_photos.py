"""Writes photos and their cameras. The caller holds the transaction."""

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT
from nyc3dgeo.load.cameras.posed import PosedPhoto, PosedPhotos
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.pictures import photos_in
from nyc3dgeo.load.pose import UNKNOWN_TILT_DEG, Pose
from nyc3dgeo.pipeline.camera_moves import camera_moves
from nyc3dgeo.pipeline.photo_rows import PhotoRows
from nyc3dgeo.pipeline.sources import claim_source, crs_for_geometries, set_area
from nyc3dgeo.progress import say, warn
from nyc3dgeo.wording import counted

_STRAY_M = 1_000_000


def load_photos(
    conn: psycopg.Connection, source: PhotoSource, poses: dict[str, Pose] | None = None
) -> tuple[int, int, list[str]]:
    """The source's id, how many photos it has, and why each of the others was skipped.

    `poses` are those of `source.cameras`, if the caller has read them.
    """
    return write_photos(conn, "photos", source, PosedPhotos(source, poses, photos_in(source.path)))


def write_photos(
    conn: psycopg.Connection, kind: str, source: PhotoSource, photos: PosedPhotos
) -> tuple[int, int, list[str]]:
    rows, hulls, count, unpitched = None, [], 0, 0
    for some in photos:
        lonlat = np.array([(each.pose.lon, each.pose.lat) for each in some])
        if rows is None:
            origin = source.cameras or source.path
            crs = crs_for_geometries(conn, origin, shapely.points(lonlat), LONLAT)
            rows = PhotoRows(conn, crs, read_settings(conn).timezone)
            middle = crs.from_lonlat(np.median(lonlat, axis=0))
        xy = crs.from_lonlat(lonlat)
        _refuse_strays(source, some, xy - middle)
        rows.add(some, xy)
        hulls.append(shapely.multipoints(xy).convex_hull)
        count += sum(each.shift_px != np.inf for each in some)
        unpitched += sum(each.pose.tilt_accuracy_deg >= UNKNOWN_TILT_DEG for each in some)
    assert rows, "a folder with no usable photo is refused"
    source_id, _ = claim_source(conn, kind, source.path)
    set_area(conn, source_id, np.array(hulls))
    rows.finish(source_id, is_sample=kind == "video")
    for _, message in camera_moves(conn, source_id):
        warn(message)
    if unpitched:
        say(
            f"The pitch of {counted(unpitched, 'photo')} is not known. It will be estimated from "
            "the vehicles in view, which widens error_m."
        )
    return source_id, count, photos.skipped


def _refuse_strays(source: PhotoSource, photos: list[PosedPhoto], offsets_m: NDArray) -> None:
    for index in np.flatnonzero(~(np.linalg.norm(offsets_m, axis=1) < _STRAY_M)):
        stray = photos[index]
        remedy = "Correct it: a sign may be lost, or the two swapped."
        raise InputError(
            f"{source.cameras or 'Its metadata'} puts {stray.file.path} at lon {stray.pose.lon:g}, "
            f"lat {stray.pose.lat:g}, far from the other cameras. "
            f"{remedy if source.cameras else 'Move it out of the folder.'}"
        )
