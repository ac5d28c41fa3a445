"""The list of photos with how far each has come, and the paper's Figure 3 for the labels."""

from typing import Any

import numpy as np
import psycopg
from psycopg.rows import dict_row

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.load.boxes.classes import IGNORE

STATES = ("new", "started", "done", "flagged")
OCCLUSIONS = ("fully visible", "partly hidden", "mostly hidden", "fully hidden")

_HEIGHTS_PX = (0, 15, 25, 40, 60, 90, 130, 200, 300)
_N_VIEWPOINTS = 16


def list_photos(
    conn: psycopg.Connection,
    states: list[str],
    containing: str = "",
    *,
    beyond: str | None = None,
    backward: bool = False,
    most: int = 100,
) -> list[dict[str, Any]]:
    """In the order of their names, from the one next to the name `beyond`."""
    past, order = ("<", "DESC") if backward else (">", "")
    rows = conn.cursor(row_factory=dict_row).execute(
        f"""SELECT id, photo AS name, state FROM labelling
            WHERE state = ANY(%(states)s) AND strpos(lower(photo), lower(%(text)s)) > 0
              AND (%(beyond)s::text IS NULL OR photo {past} %(beyond)s)
            ORDER BY photo {order} LIMIT %(most)s""",
        {"states": states, "text": containing, "beyond": beyond, "most": most},
        prepare=False,
    )
    return rows.fetchall()[:: -1 if backward else 1]


def count_photos(conn: psycopg.Connection) -> dict[str, int]:
    found = conn.execute("SELECT state, count(*) FROM labelling GROUP BY state")
    return dict.fromkeys(STATES, 0) | dict(found.fetchall())


def histograms(conn: psycopg.Connection) -> dict[str, list[tuple[str, int]]]:
    """By title, each bar's name and count."""
    labels = read_columns(
        conn,
        """SELECT l.y2 - l.y1 AS height_px, l.occlusion, l.class,
                  l.heading_deg - degrees(ST_Azimuth(l.geom, c.geom)) - c.heading_deg
                      + atan2d(c.cam_from_world[7], c.cam_from_world[8]) AS azimuth_deg
           FROM labels l JOIN photo p ON p.id = l.photo_id JOIN camera c ON c.id = p.camera_id
           WHERE l.class <> %s""",
        [IGNORE],
    )
    photos = read_columns(
        conn,
        """SELECT extract(hour FROM p.taken_at AT TIME ZONE %s)::float8 AS hour,
                  coalesce(l.light, 'not said') AS light
           FROM labelling l JOIN photo p USING (id) WHERE state <> 'new'""",
        [str(read_settings(conn).timezone or "UTC")],
    )
    step_deg = 360 / _N_VIEWPOINTS
    heights = np.searchsorted(_HEIGHTS_PX, labels["height_px"], side="right") - 1
    return {
        "Height in pixels": _bars([f"{px}+" for px in _HEIGHTS_PX], heights),
        "Occlusion": _bars(OCCLUSIONS, labels["occlusion"].round()),
        "Viewpoint": _bars(
            [f"{each * step_deg:g}°" for each in range(_N_VIEWPOINTS)],
            np.rint(labels["azimuth_deg"] / step_deg) % _N_VIEWPOINTS,
        ),
        "Type": _commonest(labels["class"]),
        "Time of day": _bars([f"{hour}" for hour in range(24)], photos["hour"]),
        "Day or night": _commonest(photos["light"]),
    }


def _bars(names: Any, indices: np.ndarray) -> list[tuple[str, int]]:
    return [(name, int(np.sum(indices == index))) for index, name in enumerate(names)]


def _commonest(words: np.ndarray) -> list[tuple[str, int]]:
    names, counts = np.unique(words.astype(str), return_counts=True)
    return sorted(zip(names.tolist(), counts.tolist(), strict=True), key=lambda bar: -bar[1])
