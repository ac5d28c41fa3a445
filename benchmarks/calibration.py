"""Fits the Platt calibration of the detector's score, and tests it on each scene left out.

Usage: python -m benchmarks.calibration SCENE...
"""

import sys
from pathlib import Path

import numpy as np
import psycopg
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from benchmarks.scenes import each_scene
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.evaluate.protocol import MIN_HEIGHT_PX
from nyc3dgeo.geometry.boxes import area, intersection, iou
from nyc3dgeo.pipeline.evaluate import labelled_photos, read_truth
from nyc3dgeo.place.calibration import score_logits


def examples(conn: psycopg.Connection) -> tuple[NDArray, NDArray]:
    """Each sighting's raw logit, and whether it shows a vehicle that no better one has shown.

    A label's box takes in a vehicle's hidden parts and a detector's does not, so a box that lies
    mostly inside a label counts as real too.
    """
    photo_ids = labelled_photos(conn)
    truth = read_truth(conn, photo_ids)
    found = read_columns(
        conn,
        """SELECT d.photo_id, ARRAY[x1, y1, x2, y2] AS box, d.score
           FROM detection d JOIN sighting s ON s.detection_id = d.id
           WHERE d.photo_id = ANY(%s) AND y2 - y1 >= %s ORDER BY d.score DESC""",
        [photo_ids, MIN_HEIGHT_PX],
    )
    free = ~truth.is_ignore
    is_real = np.full(len(found["score"]), np.nan)
    for row, (photo_id, box) in enumerate(zip(found["photo_id"], found["box"], strict=True)):
        own = truth.photo_id == photo_id
        inside, overlap = (
            intersection(box[None], truth.box)[0] / area(box),
            iou(box[None], truth.box)[0],
        )
        fits = own & free & ((overlap >= 0.5) | (inside >= 0.7))
        if fits.any():
            free[np.argmax(overlap * fits)] = False
            is_real[row] = 1
        elif not (own & truth.is_ignore & (inside > 0.5)).any():
            is_real[row] = 0
    known = ~np.isnan(is_real)
    return score_logits(found["score"][known]), is_real[known]


def platt(sets: list[tuple[NDArray, NDArray]]) -> tuple[float, float]:
    logits, is_real = map(np.concatenate, zip(*sets, strict=True))
    model = LogisticRegression(C=np.inf).fit(logits[:, None], is_real)
    return float(model.coef_[0, 0]), float(model.intercept_[0])


def main() -> None:
    sets = {name: examples(conn) for name, conn in each_scene(list(map(Path, sys.argv[1:])))}
    rows = []
    for name, (logits, is_real) in sets.items():
        slope, offset = platt([each for other, each in sets.items() if other != name])
        rows.append(
            {
                "scene left out": name,
                "slope": round(slope, 2),
                "offset": round(offset, 2),
                "Brier, raw": round(brier_score_loss(is_real, expit(logits)), 3),
                "Brier, calibrated": round(
                    brier_score_loss(is_real, expit(slope * logits + offset)), 3
                ),
            }
        )
    print_rows(list(rows[0]), rows, Format.table)
    print("\nOn all scenes: slope {:.2f}, offset {:.2f}".format(*platt(list(sets.values()))))


if __name__ == "__main__":
    main()
