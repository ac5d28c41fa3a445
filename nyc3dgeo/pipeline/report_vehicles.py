"""Gathers what the report shows of the vehicles."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import psycopg
import shapely
from psycopg.rows import dict_row

from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.output.report import ShownVehicles
from nyc3dgeo.output.street_map import MOST_ON_THE_MAP, MapFrame

_IN_PHOTOS = "vehicle_id IN (SELECT vehicle_id FROM sighting WHERE photo_id = ANY(%s))"


def gather_vehicles(
    conn: psycopg.Connection, crs: MapCRS, frame: MapFrame, photo_ids: Sequence[int]
) -> ShownVehicles:
    with conn.cursor(row_factory=dict_row) as cursor:
        rows = cursor.execute(
            f"""SELECT vehicle_id, v.type, v.colour, state, v.n_sightings, error_m, heading_deg,
                       v.speed_m_per_s, ARRAY[ST_X(v.geom), ST_Y(v.geom)] AS xy,
                       ARRAY[length_m, width_m] AS size_m,
                       ST_AsBinary(ST_Simplify(t.geom, 0.1)) AS path
                FROM vehicles v LEFT JOIN tracks t USING (vehicle_id)
                WHERE {_IN_PHOTOS} ORDER BY v.n_sightings DESC, vehicle_id LIMIT %s""",
            [photo_ids, MOST_ON_THE_MAP],
        ).fetchall()
    xy = np.array([row["xy"] for row in rows]).reshape(-1, 2)
    for row, yaw in zip(rows, crs.yaw(xy, [row["heading_deg"] for row in rows]), strict=True):
        path = shapely.get_coordinates(shapely.from_wkb(row["path"]))
        row |= frame.vehicle(row["xy"], yaw, row["size_m"])
        row["path"] = frame.lines([path]) if len(path) else ""
    by_type: dict[str, dict[str, int]] = defaultdict(dict)
    for kind, state, count in conn.execute(
        f"""SELECT type, state, count(*) FROM vehicles WHERE {_IN_PHOTOS}
            GROUP BY type, state ORDER BY sum(count(*)) OVER (PARTITION BY type) DESC, type""",
        [photo_ids],
    ):
        by_type[kind][state] = count
    return ShownVehicles(sum(sum(own.values()) for own in by_type.values()), rows[::-1], by_type)
