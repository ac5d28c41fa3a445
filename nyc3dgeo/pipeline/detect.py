"""The detect stage: finds the vehicles in each photo that is new or changed."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.detect import DEFAULT_DETECTOR
from nyc3dgeo.detect.detector import detector_fingerprint, load_detector
from nyc3dgeo.detect.heads import heads_fingerprint, load_heads
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import photo_hash, read_pixels
from nyc3dgeo.pipeline.freshness import IS_DETECTED, fingerprint
from nyc3dgeo.pipeline.given_boxes import GIVEN, given_boxes, needs_detector
from nyc3dgeo.progress import track

_DECODED_AHEAD = 2


@dataclass
class Detected:
    n_photos: int = 0
    skipped: list[str] = field(default_factory=list)


def detect_photos(
    conn: psycopg.Connection, detector: str = DEFAULT_DETECTOR, heads: Path | None = None
) -> Detected:
    """Each photo commits by itself, so a run that is stopped goes on where it was."""
    models = {
        name: fingerprint(
            GIVEN if name == GIVEN else detector_fingerprint(name), heads_fingerprint(heads)
        )
        for name in (GIVEN, *([detector] if needs_detector(conn) else []))
    }
    # Photos of one size come together, because the detector compiles for each size.
    pending = conn.execute(
        """SELECT p.id, p.path, p.content_hash FROM photo p JOIN camera c ON c.id = p.camera_id
           WHERE active AND detect_fingerprint IS DISTINCT FROM
                 CASE WHEN boxes_source_id IS NULL THEN %s ELSE %s END || content_hash
           ORDER BY c.width_px, c.height_px, p.name""",
        [models.get(detector, ""), models[GIVEN]],
    ).fetchall()
    report = Detected()
    if not pending:
        return report
    box_finder, describer = cache(lambda: load_detector(detector)), load_heads(heads)
    for photo_id, decoded in track(_decoding(pending), "Detecting vehicles", len(pending)):
        try:
            image = decoded.result()
        except InputError as error:
            report.skipped.append(str(error))
            _forget_if_replaced(conn, photo_id)
            continue
        given = given_boxes(conn, photo_id)
        name, found = (detector, box_finder().detect(image)) if given is None else (GIVEN, given)
        seen = describer.describe(image, found.boxes, found.class_probabilities)
        if given is not None:
            seen = given.overrule(seen)
        columns = dict(zip(("x1", "y1", "x2", "y2"), found.boxes.T, strict=True)) | {
            "photo_id": photo_id,
            "score": found.scores,
            "azimuth_probabilities": seen.azimuth_probabilities,
            "type_probabilities": seen.type_probabilities,
        }
        with conn.transaction():
            conn.execute("DELETE FROM detection WHERE photo_id = %s", [photo_id])
            copy_columns(conn, "detection", columns)
            conn.execute(
                """UPDATE photo SET detector = %s, detect_fingerprint = %s || content_hash,
                                    place_fingerprint = NULL
                   WHERE id = %s""",
                [name, models[name], photo_id],
            )
        report.n_photos += 1
    conn.execute("ANALYZE detection")
    return report


def _decoding(photos: list[tuple[int, str, str]]) -> Iterator[tuple[int, Future[NDArray]]]:
    with ThreadPoolExecutor(1) as pool:
        ahead: deque[tuple[int, Future[NDArray]]] = deque()
        for photo_id, path, loaded_hash in photos:
            ahead.append((photo_id, pool.submit(_decode, Path(path), loaded_hash)))
            if len(ahead) > _DECODED_AHEAD:
                yield ahead.popleft()
        yield from ahead


def _decode(path: Path, loaded_hash: str) -> NDArray:
    image = read_pixels(path)
    if photo_hash(path) != loaded_hash:
        raise InputError(f"{path} has changed since it was loaded. Load the photos again.")
    return image


def _forget_if_replaced(conn: psycopg.Connection, photo_id: int) -> None:
    """Vehicles found in an earlier version of the file are not in this one."""
    conn.execute(
        f"""WITH replaced AS (
               UPDATE photo SET detect_fingerprint = NULL, place_fingerprint = NULL
               WHERE id = %s AND NOT {IS_DETECTED} RETURNING id
           )
           DELETE FROM detection WHERE photo_id IN (SELECT id FROM replaced)""",
        [photo_id],
    )
