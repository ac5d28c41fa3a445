"""The database's geography, for whole arrays at a time."""

from dataclasses import dataclass

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.place.batch import Batch, Cues, Lanes, Placements


@dataclass(frozen=True)
class Geography:
    conn: psycopg.Connection
    crs: MapCRS

    def ground_m(self, points: NDArray) -> NDArray:
        """At (..., 2) points; NaN where no raster has a value."""
        if not self.conn.execute("SELECT FROM elevation_tile LIMIT 1").rowcount:
            return np.full(points.shape[:-1], np.nan)
        xs_and_ys = points.reshape(-1, 2).T.tolist()
        query = "SELECT ground_heights(%b::float8[], %b::float8[])"
        ((heights_m,),) = self.conn.execute(query, xs_and_ys, binary=True)
        return np.array(heights_m, dtype=float).reshape(points.shape[:-1])

    def lanes(self, placed: Placements) -> Lanes:
        query = "SELECT * FROM expected_headings(%b::bytea[]::geometry[])"
        found = read_columns(self.conn, query, [self._footprints(placed.corners)])
        rows = found["ordinal"] - 1
        yaw = self.crs.yaw(placed.position[rows, :2], found["heading_deg"])
        return Lanes(placed.detection[rows], yaw, found["keeps_side"])

    def cues(self, batch: Batch, placed: Placements) -> Cues:
        return self.score(
            placed.corners,
            self.crs.heading_deg(placed.position[:, :2], placed.yaw),
            placed.position[:, 2],
            batch.visual_scores[placed.detection],
            batch.ground_at_camera_m[placed.detection],
        )

    def score(
        self,
        corners: NDArray,
        headings_deg: NDArray,
        elevations_m: NDArray,
        visual_scores: NDArray,
        assumed_grounds_m: NDArray,
    ) -> Cues:
        numbers = (headings_deg, elevations_m, visual_scores, assumed_grounds_m)
        found = read_columns(
            self.conn,
            """SELECT elevation_score, coverage_score, orientation_score, paper_score
               FROM score_hypotheses(%b::bytea[]::geometry[], %b::float8[], %b::float8[],
                                     %b::float8[], array_replace(%b::float8[], 'NaN', NULL))
               ORDER BY ordinal""",
            [self._footprints(corners), *(column.tolist() for column in numbers)],
        )
        return Cues(*found.values())

    def _footprints(self, corners: NDArray) -> list[bytes]:
        return list(to_ewkb(shapely.polygons(corners), self.crs.srid, hex=False))
