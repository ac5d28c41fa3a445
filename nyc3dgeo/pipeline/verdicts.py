"""A reviewer's verdicts, written as corrections. They take effect at the next match."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import psycopg
from psycopg.rows import dict_row

from nyc3dgeo.errors import ConflictError, InputError
from nyc3dgeo.pipeline.corrections import apply_rejections, read_corrections

_STALE = "The vehicles have changed since this page read them. Pick the vehicle again."


def reject(conn: psycopg.Connection, sighting_ids: Sequence[int]) -> None:
    with conn.transaction():
        _record(conn, "reject", [(each, None) for each in sighting_ids])
        apply_rejections(conn)


def split(conn: psycopg.Connection, vehicle_id: int, sighting_ids: Sequence[int]) -> None:
    """Each part is tied together, or the next match could part them anywhere."""
    own, chosen = _sightings_of(conn, vehicle_id), set(sighting_ids)
    if not chosen <= set(own):
        raise ConflictError(_STALE)
    parts = [[each for each in own if (each in chosen) == side] for side in (True, False)]
    if not all(parts):
        raise InputError("Pick the sightings of the other vehicle, and leave at least one.")
    with conn.transaction():
        crossing = _told_across(conn, "same", *parts)
        _record(conn, "same", [pair for part in parts for pair in _chained(part)])
        _record(conn, "different", [*crossing, *_rungs(*parts)])


def merge(conn: psycopg.Connection, vehicle_id: int, other_id: int) -> None:
    if vehicle_id == other_id:
        raise InputError("That is the same vehicle. Pick another to merge it with.")
    parts = [_sightings_of(conn, each) for each in (vehicle_id, other_id)]
    for (name,) in conn.execute(
        """SELECT photo FROM all_sightings WHERE vehicle_id IN (%s, %s)
           GROUP BY photo HAVING count(*) > 1 LIMIT 1""",
        [vehicle_id, other_id],
    ):
        raise InputError(
            f"{name} shows both, so they are two vehicles. If one of those sightings is false, "
            "reject it first."
        )
    with conn.transaction():
        crossing = _told_across(conn, "different", *parts)
        _record(conn, "same", [*crossing, *_rungs(*parts), *_chained(parts[0] + parts[1])])


def recent(conn: psycopg.Connection, most: int = 20) -> list[dict[str, Any]]:
    """The rows of one verdict share their time."""
    rows = conn.cursor(row_factory=dict_row).execute(
        """SELECT min(c.id) AS id, min(p.name) AS photo,
                  CASE WHEN bool_or(kind = 'reject') THEN 'Rejected'
                       WHEN bool_or(kind = 'different') THEN 'Split' ELSE 'Merged' END AS what
           FROM correction c JOIN photo p ON p.id = c.photo_id
           GROUP BY made_at ORDER BY made_at DESC LIMIT %s""",
        [most],
    )
    return rows.fetchall()


def withdraw(conn: psycopg.Connection, correction_id: int) -> None:
    with conn.transaction():
        conn.execute(
            "DELETE FROM correction WHERE made_at = (SELECT made_at FROM correction WHERE id = %s)",
            [correction_id],
        )
        apply_rejections(conn)


def _sightings_of(conn: psycopg.Connection, vehicle_id: int) -> list[int]:
    query = """SELECT id FROM sightings WHERE vehicle_id = %s AND photo_id IS NOT NULL
               ORDER BY seen_at, photo"""
    if own := [sighting_id for (sighting_id,) in conn.execute(query, [vehicle_id])]:
        return own
    raise ConflictError(f"{_STALE} One that comes from a file of tracks is corrected in that file.")


def _chained(own: list[int]) -> list[tuple[int, int]]:
    """Each to its next two, so that the chain holds if a new search misses one."""
    return [*pairwise(own), *zip(own, own[2:], strict=False)]


def _rungs(one: list[int], other: list[int]) -> list[tuple[int, int]]:
    """Between the first, middle and last of each, for the same reason."""
    ends = [sorted({own[0], own[len(own) // 2], own[-1]}) for own in (one, other)]
    return [(a, b) for a in ends[0] for b in ends[1]]


def _told_across(
    conn: psycopg.Connection, kind: str, one: Sequence[int], other: Sequence[int]
) -> list[tuple[int, int]]:
    """The earlier verdicts that a new one must overrule."""
    sides = dict.fromkeys(one, 1) | dict.fromkeys(other, -1)
    pairs = read_corrections(conn)[kind].tolist()
    return [(a, b) for a, b in pairs if sides.get(a, 0) * sides.get(b, 0) < 0]


def _record(conn: psycopg.Connection, kind: str, pairs: Iterable[tuple[int, int | None]]) -> None:
    for pair in pairs:
        written = conn.execute(
            """INSERT INTO correction (kind, photo_id, box, other_photo_id, other_box)
               SELECT %s, a.photo_id, ARRAY[a.x1, a.y1, a.x2, a.y2], b.photo_id, b.box
               FROM all_sightings a LEFT JOIN (
                   SELECT photo_id, ARRAY[x1, y1, x2, y2] AS box FROM all_sightings WHERE id = %s
               ) b ON true
               WHERE a.id = %s AND a.photo_id IS NOT NULL AND (%s OR b.photo_id IS NOT NULL)""",
            [kind, *pair[::-1], kind == "reject"],
        )
        if not written.rowcount:
            raise ConflictError(_STALE)
