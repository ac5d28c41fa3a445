"""Says when a fixed camera has moved, from what its load found."""

import math
from collections.abc import Iterator

import psycopg

from nyc3dgeo.wording import counted

_RECALIBRATE = (
    "If the camera was moved or zoomed, run `nyc3dgeo calibrate` on one of them, and load that "
    "part of the footage with its own camera."
)


def camera_moves(
    conn: psycopg.Connection, source_id: int | None = None
) -> Iterator[tuple[int, str]]:
    """For each source that is loaded, or for one: how many frames are affected, and a message."""
    for path, is_lost, count, first, shift_px in conn.execute(
        """SELECT s.path, shift_px = 'infinity' AS is_lost, count(*),
                  (array_agg(name ORDER BY taken_at, name))[1], max(shift_px)
           FROM photo p JOIN source s ON s.id = p.source_id
           WHERE shift_px > 0 AND (active OR shift_px = 'infinity') AND s.area IS NOT NULL
             AND s.id = coalesce(%s, s.id)
           GROUP BY s.id, is_lost ORDER BY s.id, min(taken_at)""",
        [source_id],
    ):
        frames = counted(count, "frame")
        if is_lost:
            yield (
                count,
                (
                    f"The fixed camera of {path} has moved or is blocked at {first}. Left out "
                    f"{frames} in which its view is lost. {_RECALIBRATE}"
                ),
            )
        else:
            yield (
                count,
                (
                    f"The fixed camera of {path} has moved at {first}, by up to "
                    f"{math.ceil(shift_px)} px. Its pose is turned to follow in {frames}, "
                    "which holds if it still stands in the same place."
                ),
            )
