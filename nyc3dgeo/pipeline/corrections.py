"""People's verdicts on boxes, as rows of the sightings that are there now."""

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.evaluate.protocol import MIN_IOU
from nyc3dgeo.geometry.boxes import iou


def read_corrections(conn: psycopg.Connection) -> dict[str, NDArray]:
    """By kind, (N, 2) sighting ids; the second is 0 for `reject`. A pair's latest verdict holds."""
    verdicts = {}
    for kind, photo_id, box, other_photo_id, other_box in conn.execute(
        "SELECT kind, photo_id, box, other_photo_id, other_box FROM correction ORDER BY made_at, id"
    ).fetchall():
        one = _sighting_in(conn, photo_id, box)
        if kind == "reject":
            verdicts[one, 0] = kind
        elif one and (other := _sighting_in(conn, other_photo_id, other_box)):
            verdicts[min(one, other), max(one, other)] = kind
    return {
        kind: np.array([ids for ids, own in verdicts.items() if own == kind], int).reshape(-1, 2)
        for kind in ("reject", "same", "different")
    }


def _sighting_in(conn: psycopg.Connection, photo_id: int | None, box: list[float] | None) -> int:
    """0 if none fills the box."""
    query = "SELECT id, x1, y1, x2, y2 FROM sightings WHERE photo_id = %s"
    rows: NDArray = np.array(conn.execute(query, [photo_id]).fetchall())
    if not len(rows) or np.shape(box or []) != (4,):
        return 0
    (overlaps,) = iou(np.array([box], dtype=float), rows[:, 1:])
    return int(rows[overlaps.argmax(), 0]) if overlaps.max() >= MIN_IOU else 0
