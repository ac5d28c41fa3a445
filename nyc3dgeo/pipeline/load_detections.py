"""Writes another detector's boxes. The caller holds the transaction."""

from pathlib import Path

import numpy as np
import psycopg

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.load.boxes.model import BOX, refuse
from nyc3dgeo.load.source import BoxSource
from nyc3dgeo.pipeline.boxes import boxes_in_photos, vehicles_among
from nyc3dgeo.pipeline.sources import claim_source
from nyc3dgeo.progress import say
from nyc3dgeo.wording import counted

_DIGESTS = """
    SELECT p.id, md5(concat(p.boxes_source_id IS NULL, (
               SELECT string_agg((x1, y1, x2, y2, score, class, azimuth_deg)::text, '' ORDER BY id)
               FROM given_box WHERE photo_id = p.id AND source_id = p.boxes_source_id)))
    FROM photo p"""


def load_detections(conn: psycopg.Connection, source: BoxSource) -> tuple[int, int, bool]:
    """The source's id, its number of vehicles, and whether any photo's boxes changed."""
    named, rows = boxes_in_photos(conn, source)
    rows = rows[vehicles_among(source, rows, "left out")].copy()
    refuse(
        rows,
        (rows.score < 0) | (rows.score > 1),
        "the score is not a probability. Give a value from 0 to 1.",
    )
    if rows.score.notna().any():
        refuse(rows, rows.score.isna(), "the score is missing. Give every box one, or none.")
    rows[BOX] = rows[BOX].to_numpy().clip(0, np.tile(rows[["width_px", "height_px"]], 2))
    rows = rows[(rows.x2 - rows.x1 >= 1) & (rows.y2 - rows.y1 >= 1)].fillna({"score": 1.0})

    before = set(conn.execute(_DIGESTS))
    source_id, _ = claim_source(conn, "detections", source.path)
    conn.execute("DELETE FROM given_box WHERE source_id = %s", [source_id])
    stored = ("photo_id", *BOX, "score", "class", "azimuth_deg")
    columns = {name: rows[name].tolist() for name in stored}
    copy_columns(conn, "given_box", columns | {"source_id": source_id})
    conn.execute("ANALYZE given_box")
    _take_over(conn, source, source_id, named)
    changed = [photo_id for photo_id, _ in set(conn.execute(_DIGESTS)) - before]
    _forget_detections(conn, changed)
    return source_id, len(rows), bool(changed)


def unload_detections(conn: psycopg.Connection, paths: list[Path]) -> int:
    """Hands these files' photos back to the detector, and tells how many there are."""
    sources = "source WHERE kind = 'detections' AND path = ANY(%s)"
    keys = [[str(path.resolve()) for path in paths]]
    query = f"SELECT id FROM photo WHERE boxes_source_id IN (SELECT id FROM {sources})"
    photo_ids = [photo_id for (photo_id,) in conn.execute(query, keys)]
    _forget_detections(conn, photo_ids)
    conn.execute(f"DELETE FROM {sources}", keys)
    return len(photo_ids)


def _take_over(
    conn: psycopg.Connection, source: BoxSource, source_id: int, named: list[int]
) -> None:
    """Detectors write nothing for an empty street, so a file speaks for its photos' whole folder.

    Otherwise two detectors' results would mix unseen. Two files share a folder only if
    no photo has boxes in both; else the later replaces the earlier.
    """
    keys = {"source": source_id, "named": named}
    conn.execute("UPDATE photo SET boxes_source_id = NULL WHERE boxes_source_id = %(source)s", keys)
    taken = conn.execute(
        """UPDATE photo p SET boxes_source_id = %(source)s
           WHERE id = ANY(%(named)s) OR (
               active AND source_id IN (SELECT source_id FROM photo WHERE id = ANY(%(named)s))
               AND (boxes_source_id IS NULL OR boxes_source_id IN (
                   SELECT source_id FROM given_box WHERE photo_id = ANY(%(named)s))))""",
        keys,
    )
    if unnamed := taken.rowcount - len(named):
        say(f"{source.path} does not name {counted(unnamed, 'photo')}: taken to hold no vehicle.")


def _forget_detections(conn: psycopg.Connection, photo_ids: list[int]) -> None:
    conn.execute("DELETE FROM detection WHERE photo_id = ANY(%s)", [photo_ids])
    conn.execute(
        "UPDATE photo SET detect_fingerprint = NULL, place_fingerprint = NULL WHERE id = ANY(%s)",
        [photo_ids],
    )
