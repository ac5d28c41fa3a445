"""Where the people are in each photo, so that pictures which get passed on can blur them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.detect.detector import load_detector
from nyc3dgeo.detect.dpm import is_dpm
from nyc3dgeo.detect.models import once
from nyc3dgeo.detect.windows import whole_photo
from nyc3dgeo.errors import ModelError
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.pipeline.freshness import IS_DETECTED


def people_in(conn: psycopg.Connection, photo_ids: Sequence[int]) -> dict[int, NDArray]:
    """Each photo's (N, 4) boxes, in its pixels.

    The default detector searches the photos in which nothing has looked for people yet. One that
    is missing or has changed raises InputError, so that it is never taken to show nobody.
    """
    rows = conn.execute(
        f"""SELECT p.id, CASE WHEN {IS_DETECTED} THEN people END, path, content_hash,
                   video_time_s, detector, width_px, height_px
            FROM photo p JOIN camera c ON c.id = p.camera_id
            WHERE p.id = ANY(%s) ORDER BY path, video_time_s""",
        [list(map(int, photo_ids))],
    ).fetchall()
    found, neural = {}, once(load_detector)
    for photo_id, people, path, content_hash, time_s, detector, *size_px in rows:
        if people is None and is_dpm(detector or ""):
            raise ModelError("the part model knows only vehicles. `overlay` draws unblurred ones.")
        if people is None:
            search = whole_photo(neural().settings, *size_px)
            image = read_unchanged_pixels(Path(path), content_hash, search.finest_scale, time_s)
            people = np.asarray(neural().survey(image, search).people).ravel().tolist()
            conn.execute("UPDATE photo SET people = %s WHERE id = %s", [people, photo_id])
        found[photo_id] = np.reshape(people, (-1, 4)).astype(float)
    return found
