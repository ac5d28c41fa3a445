"""The map around a camera, as lines that lie on the ground."""

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.buildings import USUAL_HEIGHT_M
from nyc3dgeo.overlay.ground import GroundAt, draped

_OUTLINED = {"road": "road_surface", "sidewalk": "sidewalk", "median": "median"}
_OUTLINED |= {"buildings": "building"}
_GRID_M = 5


def map_lines(
    conn: psycopg.Connection,
    camera: Camera,
    height_above_ground_m: float,
    ground_at: GroundAt,
    reach_m: float = 120,
) -> dict[str, NDArray]:
    """Each layer that is within reach, less what its buildings hide."""
    eye = shapely.Point(camera.position[:2])
    area = eye.buffer(reach_m)
    keys = {"area": to_ewkb(area, map_crs(conn).srid), "eye_m": height_above_ground_m}

    def near(table: str, condition: str = "true") -> NDArray:
        query = f"""SELECT ST_AsBinary(geom) AS wkb FROM {table}
                    WHERE geom && %(area)s::geometry AND {condition}"""
        return shapely.from_wkb(read_columns(conn, query, keys)["wkb"])

    # Shrunk, so that a wall does not hide its own foot.
    taller = near("building", f"coalesce(height_m, {USUAL_HEIGHT_M}) > %(eye_m)s")
    walls = shapely.buffer(taller, -0.5)
    solid = shapely.union_all(walls[~shapely.dwithin(walls, eye, 1.0)])
    shapely.prepare(solid)
    layers = {
        name: shapely.union_all(near(table), grid_size=0.01).buffer(0).boundary
        for name, table in _OUTLINED.items()
    } | {"centreline": shapely.union_all(near("street", "level = 0"))}
    lines = {}
    for name, layer in layers.items():
        if not (within := layer.intersection(area)).is_empty:
            lines[name] = vertices = draped(within, ground_at)
            known = np.flatnonzero(np.isfinite(vertices[:, 0]))
            ends = np.stack(np.broadcast_arrays(vertices[known, :2], camera.position[:2]), axis=1)
            vertices[known[shapely.intersects(solid, shapely.linestrings(ends))]] = np.nan
    return lines


def grid_lines(around: NDArray, ground_at: GroundAt) -> dict[str, NDArray]:
    """Squares on the ground around (N, 2) points, for want of a map."""
    low = np.floor(around.min(axis=0) / _GRID_M - 2) * _GRID_M
    high = np.ceil(around.max(axis=0) / _GRID_M + 2) * _GRID_M
    xs, ys = (np.arange(a, b + 1, _GRID_M) for a, b in zip(low, high, strict=True))
    lines = [[(x, low[1]), (x, high[1])] for x in xs] + [[(low[0], y), (high[0], y)] for y in ys]
    return {f"{_GRID_M} m grid": draped(shapely.multilinestrings(lines), ground_at)}
