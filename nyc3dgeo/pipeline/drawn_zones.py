"""Zones that are drawn in the web tool. They have a source of their own, which no scene drops."""

from typing import Any

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray
from psycopg.rows import dict_row

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.zones import COUNT_LINE, WIDTHS_M
from nyc3dgeo.pipeline.load_zones import write_zones
from nyc3dgeo.pipeline.sources import set_area
from nyc3dgeo.pipeline.traffic import follow_loads

_PATH = "drawn in nyc3dgeo serve"
_SHORTEST_M = 0.2


def read_zones(conn: psycopg.Connection) -> list[dict[str, Any]]:
    """Each with its outline, or for a count line the line itself."""
    rows = conn.cursor(row_factory=dict_row).execute(
        """SELECT z.id, name, z.kind, s.path = %s AS is_drawn, ST_AsGeoJSON(ST_Multi(
                      CASE z.kind WHEN %s THEN geom ELSE ST_Boundary(z.area) END
                  ), 2)::json -> 'coordinates' AS lines
           FROM zone z JOIN source s ON s.id = source_id ORDER BY z.id""",
        [_PATH, COUNT_LINE],
    )
    return rows.fetchall()


def add_zone(conn: psycopg.Connection, name: str, kind: str, xy: NDArray, is_area: bool) -> None:
    if kind not in WIDTHS_M:
        raise InputError(f"There is no kind of zone {kind!r}. Pick one of {', '.join(WIDTHS_M)}.")
    is_area = is_area and kind != COUNT_LINE
    if len(xy) < 2 + is_area or np.ptp(xy, axis=0).max() < _SHORTEST_M:
        raise InputError("A line needs two points, and an area three. Click some more.")
    shape = shapely.Polygon(xy) if is_area else shapely.LineString(xy)
    if not shape.is_valid:
        raise InputError("That outline crosses itself. Click its corners in order, going round.")
    with conn.transaction():
        ((source_id,),) = conn.execute(
            """INSERT INTO source (kind, path) VALUES ('zones', %s)
               ON CONFLICT (kind, path, layer) DO UPDATE SET loaded_at = now() RETURNING id""",
            [_PATH],
        )
        ((number,),) = conn.execute("SELECT count(*) + 1 FROM zone")
        columns = {"name": [name.strip() or f"{kind} {number}"], "kind": [kind]}
        write_zones(conn, source_id, np.array([shape]), columns, map_crs(conn).srid)
        query = "SELECT ST_AsBinary(area) FROM zone WHERE source_id = %s"
        areas = shapely.from_wkb([area for (area,) in conn.execute(query, [source_id])])
        set_area(conn, source_id, areas)
        follow_loads(conn, roads=False, kinds={"zones"}, new_ids=[source_id])


def delete_zone(conn: psycopg.Connection, zone_id: int) -> None:
    with conn.transaction():
        if not conn.execute(
            """DELETE FROM zone USING source
               WHERE zone.id = %s AND source.id = source_id AND path = %s""",
            [zone_id, _PATH],
        ).rowcount:
            raise InputError(
                "That zone was not drawn here. Remove it from its file, and load that."
            )
        follow_loads(conn, roads=False, kinds={"zones"}, new_ids=[])
