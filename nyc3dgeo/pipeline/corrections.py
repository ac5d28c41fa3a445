"""People's verdicts on boxes, as rows of the sightings that are there now."""

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.evaluate.protocol import MIN_IOU
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.place import CONFIDENT


def read_corrections(conn: psycopg.Connection) -> dict[str, NDArray]:
    """By kind, (N, 2) sighting ids. A pair's latest verdict holds."""
    verdicts = {}
    for kind, photo_id, box, other_photo_id, other_box in conn.execute(
        """SELECT kind, photo_id, box, other_photo_id, other_box FROM correction
           WHERE kind <> 'reject' ORDER BY made_at, id"""
    ).fetchall():
        one = _sighting_in(conn, photo_id, box)
        if one and (other := _sighting_in(conn, other_photo_id, other_box)):
            verdicts[min(one, other), max(one, other)] = kind
    return {
        kind: np.array([ids for ids, own in verdicts.items() if own == kind], int).reshape(-1, 2)
        for kind in ("same", "different")
    }


def apply_rejections(conn: psycopg.Connection) -> None:
    """A rejected sighting scores 0, and gets its score back if the verdict is withdrawn."""
    verdicts = conn.execute("SELECT photo_id, box FROM correction WHERE kind = 'reject'").fetchall()
    conn.execute(
        """UPDATE sighting
           SET score = CASE WHEN id = ANY(%(ids)s) THEN 0 ELSE unrejected_score END,
               unrejected_score = CASE WHEN id = ANY(%(ids)s)
                                       THEN coalesce(unrejected_score, score) END
           WHERE id = ANY(%(ids)s) OR unrejected_score IS NOT NULL""",
        {"ids": [_sighting_in(conn, *each) for each in verdicts]},
    )


def _sighting_in(conn: psycopg.Connection, photo_id: int | None, box: list[float] | None) -> int:
    """0 if no confident one fills the box."""
    query = f"""SELECT s.id, x1, y1, x2, y2 FROM sighting s JOIN detection d ON d.id = detection_id
                WHERE s.photo_id = %s AND coalesce(unrejected_score, s.score) >= {CONFIDENT}"""
    rows: NDArray = np.array(conn.execute(query, [photo_id]).fetchall())
    if not len(rows) or np.shape(box or []) != (4,):
        return 0
    (overlaps,) = iou(np.array([box], dtype=float), rows[:, 1:])
    return int(rows[overlaps.argmax(), 0]) if overlaps.max() >= MIN_IOU else 0
