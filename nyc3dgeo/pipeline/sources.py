"""The record of what was loaded, which lets a file replace its own rows."""

from pathlib import Path

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from nyc3dgeo.db.bulk import to_ewkb
from nyc3dgeo.db.settings import crs_for_data, map_crs
from nyc3dgeo.geometry.crs import LONLAT, MapCRS, reproject


def claim_source(
    conn: psycopg.Connection, kind: str, path: Path, layer: str = "", content: str | None = None
) -> tuple[int, bool]:
    """The source's id, and whether its rows must be written.

    The same content under another path is the same source, moved or copied.
    """
    key = {"kind": kind, "path": str(path.resolve()), "layer": layer, "content": content}
    known = conn.execute(
        """SELECT id, fingerprint FROM source
           WHERE kind = %(kind)s
             AND ((path, layer) = (%(path)s, %(layer)s) OR fingerprint = %(content)s)
           ORDER BY (path, layer) = (%(path)s, %(layer)s) DESC""",
        key,
    ).fetchone()
    if known is None:
        ((source_id,),) = conn.execute(
            """INSERT INTO source (kind, path, layer, fingerprint)
               VALUES (%(kind)s, %(path)s, %(layer)s, %(content)s) RETURNING id""",
            key,
        )
        return source_id, True
    conn.execute(
        """UPDATE source
           SET path = %(path)s, layer = %(layer)s, fingerprint = %(content)s, loaded_at = now()
           WHERE id = %(id)s""",
        key | {"id": known[0]},
    )
    return known[0], content is None or known[1] != content


def hull_of(geometries: NDArray) -> shapely.Geometry:
    return shapely.geometrycollections(geometries).convex_hull


def set_area(
    conn: psycopg.Connection,
    source_id: int,
    geometries: NDArray,
    within: shapely.Geometry | None = None,
) -> None:
    """Record the ground that a source covers: the hull of what it holds."""
    hull = hull_of(geometries)
    if within is not None and hull.intersects(within):
        hull = hull.intersection(within)
    area = to_ewkb(hull.buffer(0.5, quad_segs=1).convex_hull, map_crs(conn).srid)
    conn.execute("UPDATE source SET area = %s WHERE id = %s", [area, source_id])


def crs_for_geometries(
    conn: psycopg.Connection, origin: Path, geometries: NDArray, crs: CRS
) -> MapCRS:
    return crs_for_places(conn, origin, shapely.get_coordinates(geometries), crs)


def crs_for_places(conn: psycopg.Connection, origin: Path, xy: NDArray, crs: CRS) -> MapCRS:
    return crs_for_data(conn, origin, *reproject(np.median(xy, axis=0), crs, LONLAT))
