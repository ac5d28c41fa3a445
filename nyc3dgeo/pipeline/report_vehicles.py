"""Gathers what the report shows of the vehicles."""

from collections import defaultdict

import numpy as np
import shapely

from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.output.report import ShownVehicles
from nyc3dgeo.pipeline.scope import OWN_SIGHTINGS, Scope

# With their tracks, more would be slow to pan and too dense to read.
_MOST_VEHICLES = 2000
_OWN = f"vehicle_id IN (SELECT vehicle_id FROM {OWN_SIGHTINGS} s)"


def gather_vehicles(scope: Scope, crs: MapCRS) -> ShownVehicles:
    rows = scope.rows(
        f"""SELECT vehicle_id, v.type, v.colour, state, v.n_sightings, error_m, heading_deg,
                   v.speed_m_per_s, ARRAY[ST_X(v.geom), ST_Y(v.geom)] AS xy,
                   ARRAY[length_m, width_m] AS size_m,
                   ST_AsBinary(ST_Simplify(t.geom, 0.1)) AS path
            FROM (SELECT * FROM vehicles WHERE {_OWN}
                  ORDER BY n_sightings DESC, vehicle_id LIMIT {_MOST_VEHICLES}) v
            LEFT JOIN tracks t USING (vehicle_id) ORDER BY v.n_sightings DESC, vehicle_id"""
    )
    xy = np.array([row["xy"] for row in rows]).reshape(-1, 2)
    for row, yaw in zip(rows, crs.yaw(xy, [row["heading_deg"] for row in rows]), strict=True):
        path = shapely.get_coordinates(shapely.from_wkb(row["path"]))
        row |= scope.frame.vehicle(row["xy"], yaw, row["size_m"])
        row["path"] = scope.frame.lines([path]) if len(path) else ""
    by_type: dict[str, dict[str, int]] = defaultdict(dict)
    for kind, state, count in scope.conn.execute(
        f"""SELECT type, state, count(*) FROM vehicles WHERE {_OWN}
            GROUP BY type, state ORDER BY sum(count(*)) OVER (PARTITION BY type) DESC, type""",
        scope.parameters,
    ):
        by_type[kind][state] = count
    return ShownVehicles(sum(sum(own.values()) for own in by_type.values()), rows[::-1], by_type)
