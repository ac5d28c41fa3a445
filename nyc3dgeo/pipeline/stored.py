"""Reads cameras and detections back as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.detect.dpm import is_dpm
from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.geometry.crs import in_north_america
from nyc3dgeo.geometry.masks import under_masks
from nyc3dgeo.place.batch import Batch
from nyc3dgeo.place.calibration import visual_scores

_FINEST_ACCURACY_M = 0.001  # the fit divides by it
_PHOTOS_PER_BATCH = 64
_LENS = ("width_px", "height_px", "focal_x_px", "focal_y_px", "cx_px", "cy_px", "is_fisheye")


@dataclass(frozen=True, eq=False)
class StoredPhotos:
    """A row for each photo, in the order of their ids. Retired photos have none."""

    ids: NDArray
    cameras: list[Camera]
    has_datum: NDArray  # if not, the camera is at z = 0
    ground_at_camera_m: NDArray
    columns: dict[str, NDArray]


@dataclass(frozen=True, eq=False)
class StoredBatch:
    photos: StoredPhotos
    detection_ids: NDArray
    batch: Batch


def read_photos(conn: psycopg.Connection, photo_ids: Sequence[int]) -> StoredPhotos:
    rows = read_columns(
        conn,
        f"""SELECT p.id, p.name, p.path, p.video_time_s, p.taken_at, p.detector, p.content_hash,
                   p.camera_id, p.searched_scale,
                   p.video_time_s + p.shift_px IS NOT NULL AS is_fixed_video,
                   p.boxes_source_id IS NOT NULL AS has_boxes, shown.lon, shown.lat,
                   ST_X(c.geom) AS x, ST_Y(c.geom) AS y, c.elevation_m, shown.height_above_ground_m,
                   ground_near(c.geom) AS ground_m, c.cam_from_world, c.distortion,
                   c.position_accuracy_m, c.angle_accuracy_deg, shown.height_accuracy_m,
                   c.tilt_accuracy_deg, c.mask, {", ".join(f"c.{name}" for name in _LENS)}
            FROM photo p JOIN camera c ON c.id = p.camera_id
            JOIN photos shown ON shown.id = p.id
            WHERE p.id = ANY(%s) ORDER BY p.id""",
        [list(photo_ids)],
    )
    # A height above the ground wins over an elevation, whose datum may not be the raster's.
    above_m, raster_m = rows["height_above_ground_m"], rows["ground_m"]
    eye_m = np.where(np.isnan(raster_m + above_m), rows["elevation_m"], raster_m + above_m)
    has_datum, eye_m = ~np.isnan(eye_m), np.nan_to_num(eye_m)
    cameras = [
        Camera(
            Lens(distortion=tuple(rows["distortion"][i]), **{k: rows[k][i].item() for k in _LENS}),
            np.array([rows["x"][i], rows["y"][i], eye_m[i]]),
            rows["cam_from_world"][i].reshape(3, 3),
        )
        for i in range(len(eye_m))
    ]
    ground_m = np.where(np.isnan(above_m), raster_m, eye_m - above_m)
    return StoredPhotos(rows["id"], cameras, has_datum, ground_m, rows)


def read_fitted_photo(conn: psycopg.Connection, photo_id: int) -> tuple[Camera, dict[str, Any]]:
    """One photo's columns, and its camera as the vehicles in it corrected it."""
    stored = read_photos(conn, [photo_id])
    (camera,), photo = stored.cameras, {name: each[0] for name, each in stored.columns.items()}
    ((rotation,),) = conn.execute("SELECT fitted_rotation FROM photo WHERE id = %s", [photo_id])
    if rotation:
        camera = replace(camera, cam_from_world=np.reshape(rotation, (3, 3)))
    return camera, photo


def in_chunks[T](photos: Sequence[T], size: int = _PHOTOS_PER_BATCH) -> list[Sequence[T]]:
    return [photos[start : start + size] for start in range(0, len(photos), size)]


def read_batch(conn: psycopg.Connection, photo_ids: Sequence[int]) -> StoredBatch | None:
    """None if these photos have no detections outside their masks."""
    found = read_columns(
        conn,
        """SELECT id, photo_id, ARRAY[x1, y1, x2, y2] AS box, score, azimuth_probabilities,
                  shape_probabilities, reaches, reach_sigmas
           FROM detection WHERE photo_id = ANY(%s) ORDER BY photo_id, id""",
        [list(photo_ids)],
    )
    if not len(found["id"]):
        return None
    photos = read_photos(conn, photo_ids)
    photo = np.searchsorted(photos.ids, found["photo_id"])
    hidden, masked_edges = under_masks(
        found["box"], shapely.from_wkb(photos.columns["mask"])[photo]
    )
    if hidden.all():
        return None
    found, photo = {name: column[~hidden] for name, column in found.items()}, photo[~hidden]
    scores, detectors = found["score"].copy(), photos.columns["detector"][photo]
    for detector in set(detectors):
        own = detectors == detector
        scores[own] = visual_scores(detector, scores[own])
    batch = Batch(
        cameras=photos.cameras,
        photo=photo,
        boxes=found["box"],
        visual_scores=scores,
        is_unsuppressed=np.array(list(map(is_dpm, detectors)), bool),
        azimuth_probabilities=found["azimuth_probabilities"],
        shape_probabilities=found["shape_probabilities"],
        reaches=found["reaches"],
        reach_sigmas=found["reach_sigmas"],
        in_north_america=in_north_america(photos.columns["lon"], photos.columns["lat"])[photo],
        ground_at_camera_m=photos.ground_at_camera_m[photo],
        position_accuracy_m=photos.columns["position_accuracy_m"][photo],
        angle_accuracy_deg=photos.columns["angle_accuracy_deg"][photo],
        height_accuracy_m=photos.columns["height_accuracy_m"][photo].clip(_FINEST_ACCURACY_M),
        tilt_accuracy_deg=photos.columns["tilt_accuracy_deg"][photo],
        masked_edges=masked_edges[~hidden],
    )
    return StoredBatch(photos, found["id"], batch)
