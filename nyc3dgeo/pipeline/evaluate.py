"""Reads sightings and labels for `evaluate`, and re-ranks stored detections for the ablation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.evaluate.identity import Identities, identities, identity_figures
from nyc3dgeo.evaluate.metrics import Figures, figures
from nyc3dgeo.evaluate.protocol import Predictions, Truth
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.pipeline.freshness import is_matched
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.stored import StoredBatch, in_chunks, read_batch
from nyc3dgeo.place.batch import Placements
from nyc3dgeo.progress import track
lazy from nyc3dgeo.pipeline.methods import by_fit
lazy from nyc3dgeo.place import paper

_VEHICLE_COLUMNS = """photo_id, ARRAY[x1, y1, x2, y2] AS box, ARRAY[ST_X(geom), ST_Y(geom)] AS xy,
                      elevation_m, heading_deg"""


def labelled_photos(conn: psycopg.Connection, among: Sequence[int] | None = None) -> list[int]:
    """Those that are done. In any other, a vehicle with no label would pass for a false alarm."""
    query = """SELECT id FROM labelling
               WHERE state = 'done' AND coalesce(id = ANY(%s), true) ORDER BY id"""
    return [photo_id for (photo_id,) in conn.execute(query, [among])]


def photos_of_split(conn: psycopg.Connection, split: str) -> list[int]:
    query = "SELECT id FROM photo WHERE active AND split = %s ORDER BY id"
    return [photo_id for (photo_id,) in conn.execute(query, [split])]


def evaluate(
    conn: psycopg.Connection, among: Sequence[int] | None = None, as_paper: bool = False
) -> Figures:
    """The figures of the stored sightings, and of the vehicles where labels have tracks."""
    photo_ids = _require_labels(conn, among)
    found, truth = read_predictions(conn, photo_ids), read_truth(conn, photo_ids)
    result = figures(found, truth, as_paper)
    if not as_paper and is_matched(conn):
        joined = read_identities(conn, photo_ids, found, truth)
        result |= identity_figures(joined) if len(joined) else {}
    return result


def read_identities(
    conn: psycopg.Connection, photo_ids: Sequence[int], found: Predictions, truth: Truth
) -> Identities:
    """`found` is what `read_predictions` gives for these photos."""
    joined = read_columns(
        conn,
        """SELECT coalesce(t.vehicle_id, 0) AS vehicle, ST_X(t.geom) AS x, ST_Y(t.geom) AS y,
                  t.error_m
           FROM all_sightings s LEFT JOIN track_point t ON t.sighting_id = s.id
           WHERE photo_id = ANY(%s) ORDER BY s.id""",
        [photo_ids],
    )
    fused = replace(
        found, xy=np.column_stack([joined["x"], joined["y"]]), error_m=joined["error_m"]
    )
    return identities(fused, joined["vehicle"], truth)


def ablate(
    conn: psycopg.Connection, among: Sequence[int] | None = None, as_paper: bool = False
) -> dict[str, Figures]:
    """The figures of each ranking of the stored detections. Nothing is written."""
    photo_ids = _require_labels(conn, among)
    truth = read_truth(conn, photo_ids)
    rankings = ablations(conn, photo_ids)
    return {name: figures(found, truth, as_paper) for name, found in rankings.items()}


def read_predictions(conn: psycopg.Connection, photo_ids: Sequence[int]) -> Predictions:
    query = f"""SELECT {_VEHICLE_COLUMNS}, score, error_m
                FROM all_sightings WHERE photo_id = ANY(%s) ORDER BY id"""
    return Predictions(**_shaped(read_columns(conn, query, [photo_ids])))


def read_truth(conn: psycopg.Connection, photo_ids: Sequence[int]) -> Truth:
    query = f"""SELECT {_VEHICLE_COLUMNS}, track, class = 'ignore' AS is_ignore, occlusion,
                       truncated, range_m
                FROM labels WHERE photo_id = ANY(%s) ORDER BY id"""
    return Truth(**_shaped(read_columns(conn, query, [photo_ids])))


def ablations(conn: psycopg.Connection, photo_ids: Sequence[int]) -> dict[str, Predictions]:
    geography = Geography(conn, map_crs(conn))
    parts = defaultdict(list)
    for chunk in track(in_chunks(photo_ids), "Scoring hypotheses"):
        if not (stored := read_batch(conn, chunk)):
            continue
        batch = stored.batch
        hypotheses = paper.hypotheses(batch)
        cues = geography.cues(batch, hypotheses)
        visual = batch.visual_scores[hypotheses.detection]
        rankings = {
            "visual only": visual,
            "horizon": visual * paper.horizon_scores(batch)[hypotheses.detection],
            "elevation": visual * cues.elevation,
            "coverage": visual * cues.coverage,
            "orientation": visual * cues.orientation,
            "all cues (paper)": cues.product,
        }
        for name, score in rankings.items():
            kept = paper.survivors(batch, hypotheses, score)
            parts[name].append(
                predictions(stored, hypotheses.take(kept), score[kept], geography.crs)
            )
        fitted = by_fit(geography, batch)
        parts["fit"].append(predictions(stored, fitted.placed, fitted.score, geography.crs))
    if not parts:
        raise InputError("The labelled photos have no detections. Run `nyc3dgeo detect` first.")
    return {name: Predictions.joined(found) for name, found in parts.items()}


def predictions(
    stored: StoredBatch, placed: Placements, score: NDArray, crs: MapCRS
) -> Predictions:
    photo, xy = stored.batch.photo[placed.detection], placed.position[:, :2]
    return Predictions(
        photo_id=stored.photos.ids[photo],
        box=stored.batch.boxes[placed.detection],
        xy=xy,
        elevation_m=np.where(stored.photos.has_datum[photo], placed.position[:, 2], np.nan),
        heading_deg=crs.heading_deg(xy, placed.yaw),
        score=score,
        error_m=placed.error_m,
    )


def _require_labels(conn: psycopg.Connection, among: Sequence[int] | None) -> list[int]:
    photo_ids = labelled_photos(conn, among)
    if not photo_ids:
        raise InputError(
            f"The database {conn.info.dbname} has no labels to measure against. Load some with "
            "`nyc3dgeo load labels`, mark photos as done in `nyc3dgeo serve`, or pick another "
            "database with --db."
        )
    query = "SELECT FROM photo WHERE id = ANY(%s) AND place_fingerprint IS NOT NULL LIMIT 1"
    if not conn.execute(query, [photo_ids]).rowcount:
        raise InputError("The labelled photos have no sightings yet. Run `nyc3dgeo detect` first.")
    return photo_ids


def _shaped(columns: dict[str, NDArray]) -> dict[str, NDArray]:
    return columns | {"box": columns["box"].reshape(-1, 4), "xy": columns["xy"].reshape(-1, 2)}
