"""Cuts stored sightings out of their photos, for the matcher."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psycopg

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.match.glimpse import SIZE_PX, Glimpse
from nyc3dgeo.pipeline.stored import read_fitted_photo
from nyc3dgeo.place import CONFIDENT
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape


def read_glimpses(conn: psycopg.Connection, sighting_ids: Sequence[int]) -> list[Glimpse | None]:
    """None where the photo cannot be read, or has changed. Each photo is decoded once."""
    wanted = [int(each) for each in sighting_ids]
    found: dict[int, Glimpse] = {}
    for photo_id, own in conn.execute(
        """SELECT p.id, array_agg(s.id) FROM sighting s JOIN photo p ON p.id = s.photo_id
           WHERE s.id = ANY(%s) AND p.active GROUP BY p.id ORDER BY p.path, p.video_time_s""",
        [wanted],
    ).fetchall():
        found.update(_in_photo(conn, photo_id, own))
    return [found.get(each) for each in wanted]


def _in_photo(
    conn: psycopg.Connection, photo_id: int, wanted: list[int]
) -> Iterator[tuple[int, Glimpse]]:
    camera, photo = read_fitted_photo(conn, photo_id)
    rows = read_columns(
        conn,
        """SELECT s.id, s.score >= %(confident)s AS is_solid, ARRAY[x1, y1, x2, y2] AS box, shape,
                  ARRAY[ST_X(geom), ST_Y(geom)] AS xy, below_camera_m, heading_deg,
                  ARRAY[length_m, width_m, height_m] AS size_m
           FROM sighting s JOIN detection d ON d.id = s.detection_id
           WHERE s.photo_id = %(photo)s AND (s.score >= %(confident)s OR s.id = ANY(%(wanted)s))""",
        {"photo": photo_id, "confident": CONFIDENT, "wanted": wanted},
    )
    own = np.flatnonzero(np.isin(rows["id"], wanted))
    smallest_px = np.prod(rows["box"][own, 2:] - rows["box"][own, :2], axis=1).min() ** 0.5
    path, scale = Path(photo["path"]), SIZE_PX / max(smallest_px, 1)
    try:
        image = read_unchanged_pixels(path, photo["content_hash"], scale, photo["video_time_s"])
    except InputError:
        return
    positions = np.column_stack([rows["xy"], camera.position[2] - rows["below_camera_m"]])
    yaws = map_crs(conn).yaw(rows["xy"], rows["heading_deg"])
    shapes = map(shape_named, rows["shape"])
    posed = list(map(PosedShape, shapes, positions, yaws, rows["size_m"], strict=True))
    boxes = rows["box"] * image.shape[1] / camera.lens.width_px
    camera = camera.resized(image.shape[1], image.shape[0])
    for row in own:
        others = [posed[other] for other in np.flatnonzero(rows["is_solid"]) if other != row]
        yield int(rows["id"][row]), Glimpse.in_photo(image, camera, boxes[row], posed[row], others)
