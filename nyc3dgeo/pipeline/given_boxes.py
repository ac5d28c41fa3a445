"""Loaded boxes, in the form that the detector gives its own."""

from dataclasses import dataclass, replace

import numpy as np
import psycopg
from numpy.typing import NDArray
from scipy.special import softmax

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.detect.detector import Detections
from nyc3dgeo.detect.heads import Appearance
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.load.boxes.classes import car_truck_bus

# Stands for the detector's name. It has no calibration, so its scores are taken at their word.
GIVEN = "loaded detections"

_AZIMUTH_SIGMA_DEG = 8.0


@dataclass(frozen=True, eq=False)
class GivenBoxes(Detections):
    azimuth_deg: NDArray  # NaN where the file gives none

    def overrule(self, seen: Appearance) -> Appearance:
        """A viewpoint in the file takes the place of the head's."""
        off_deg = angle_between_deg(AZIMUTHS_DEG, self.azimuth_deg[:, None])
        own = softmax(-0.5 * (off_deg / _AZIMUTH_SIGMA_DEG) ** 2, axis=1)
        merged = np.where(np.isnan(own), seen.azimuth_probabilities, own.clip(1e-9))
        return replace(seen, azimuth_probabilities=merged)


def needs_detector(conn: psycopg.Connection) -> bool:
    query = "SELECT FROM photo WHERE active AND boxes_source_id IS NULL LIMIT 1"
    return bool(conn.execute(query).rowcount)


def given_boxes(conn: psycopg.Connection, photo_id: int) -> GivenBoxes:
    rows = read_columns(
        conn,
        """SELECT ARRAY[x1, y1, x2, y2] AS box, score, class, azimuth_deg
           FROM given_box b JOIN photo p ON p.id = b.photo_id AND p.boxes_source_id = b.source_id
           WHERE p.id = %s ORDER BY score DESC, b.id""",
        [photo_id],
    )
    by_class = np.array(list(map(car_truck_bus, rows["class"])), dtype=float).reshape(-1, 3)
    return GivenBoxes(rows["box"].reshape(-1, 4), rows["score"], by_class, rows["azimuth_deg"])
