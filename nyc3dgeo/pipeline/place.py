"""The place stage: sightings for each photo whose detections, camera or map have changed."""

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.pipeline.corrections import apply_rejections
from nyc3dgeo.pipeline.freshness import IS_DETECTED, PLACE_INPUTS, map_fingerprint
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.methods import METHODS, Sightings
from nyc3dgeo.pipeline.outlooks import reopen_where_the_view_has_changed
from nyc3dgeo.pipeline.stored import StoredBatch, in_chunks, read_batch
from nyc3dgeo.place import CONFIDENT
from nyc3dgeo.place.occlusion import occlusion
from nyc3dgeo.progress import track
from nyc3dgeo.shapes.catalogue import all_shapes


def place_photos(conn: psycopg.Connection, method: str = "fit", *, again: bool = False) -> int:
    """How many photos were placed. `again` takes in those that are up to date."""
    reopen_where_the_view_has_changed(conn)
    geography = Geography(conn, map_crs(conn))
    inputs = [method, map_fingerprint(conn)]
    pending = conn.execute(
        f"""SELECT id FROM photo
            WHERE active AND {IS_DETECTED}
              AND (%s OR place_fingerprint IS DISTINCT FROM %s || {PLACE_INPUTS})
            ORDER BY id""",
        [again, *inputs],
    ).fetchall()
    if not pending:
        return 0
    for photo_ids in track(in_chunks([photo_id for (photo_id,) in pending]), "Placing vehicles"):
        with conn.transaction():
            conn.execute("DELETE FROM sighting WHERE photo_id = ANY(%s)", [photo_ids])
            if stored := read_batch(conn, photo_ids):
                found = METHODS[method](geography, stored.batch)
                columns = _columns(stored, found, geography.crs) | {"method": method}
                copy_columns(conn, "sighting", columns, geography.crs.srid)
                _store_rotations(conn, stored.photos.ids, found.batch.cameras)
            conn.execute(
                f"UPDATE photo SET place_fingerprint = %s || {PLACE_INPUTS} WHERE id = ANY(%s)",
                [*inputs, photo_ids],
            )
    apply_rejections(conn)
    conn.execute("ANALYZE sighting")
    return len(pending)


def _store_rotations(conn: psycopg.Connection, photo_ids: NDArray, cameras: list[Camera]) -> None:
    rotations = (camera.cam_from_world.ravel().tolist() for camera in cameras)
    conn.cursor().executemany(
        "UPDATE photo SET fitted_rotation = %s WHERE id = %s",
        zip(rotations, photo_ids.tolist(), strict=True),
    )


def _columns(stored: StoredBatch, found: Sightings, crs: MapCRS) -> dict[str, object]:
    batch, placed, cues = found.batch, found.placed, found.cues
    photo, xy, z_m = batch.photo[placed.detection], placed.position[:, :2], placed.position[:, 2]
    shapes = [all_shapes()[index] for index in placed.shape]
    return {
        "photo_id": stored.photos.ids[photo],
        "detection_id": stored.detection_ids[placed.detection],
        "seen_at": stored.photos.columns["taken_at"][photo],
        "type": [shape.type for shape in shapes],
        "shape": [shape.name for shape in shapes],
        "geom": shapely.points(xy),
        "footprint": shapely.polygons(placed.corners),
        "heading_deg": crs.heading_deg(xy, placed.yaw),
        "seen_heading_deg": crs.heading_deg(xy, placed.seen_yaw),
        **dict(zip(("length_m", "width_m", "height_m"), placed.size_m.T, strict=True)),
        "elevation_m": np.where(stored.photos.has_datum[photo], z_m, np.nan),
        "below_camera_m": batch.eyes[placed.detection, 2] - z_m,
        "error_m": placed.error_m,
        "covariance": placed.covariance.reshape(-1, 4),
        "visible_fraction": occlusion(batch, placed, found.score >= CONFIDENT).visible_fraction,
        "score": found.score,
        "visual_score": batch.visual_scores[placed.detection],
        "elevation_score": cues.elevation,
        "coverage_score": cues.coverage,
        "orientation_score": cues.orientation,
        "paper_score": cues.product,
    }
