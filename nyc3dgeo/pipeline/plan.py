"""The map as the web pages draw it from above: squares of plain coordinates, and its corners."""

from typing import Any

import psycopg

_SQUARE = "ST_MakeEnvelope(%(west)s, %(south)s, %(east)s, %(north)s, (SELECT srid FROM settings))"
_MOST_FEATURES = 20_000
# For each layer: its rows, and the side of the largest square that shows it.
_LAYERS = {
    "streets": ("street", float("inf")),
    "road": ("road_surface", 1024),
    "sidewalk": ("sidewalk", 1024),
    "median": ("median", 1024),
    "buildings": ("building", 1024),
}
# The roads that are made from centrelines have no corner that a photo could show.
_SURVEYED = ("roadbed", "sidewalk", "median", "building")


def square(conn: psycopg.Connection, side_m: int, column: int, row: int) -> dict[str, list[Any]]:
    """By layer, each line or ring as (x, y) from the square's south-west corner."""
    west, south = column * side_m, row * side_m
    keys = {"west": west, "south": south, "east": west + side_m, "north": south + side_m}
    layers = {}
    for name, (table, largest_m) in _LAYERS.items():
        # A building is whole in every square that it touches, so that its outline has no seam.
        shape = "geom" if name == "buildings" else f"ST_ClipByBox2D(geom, {_SQUARE})"
        found = conn.execute(
            f"""SELECT ST_AsGeoJSON(part.geom, 2, 0)::json -> 'coordinates'
                FROM (SELECT {shape} AS geom FROM {table}
                      WHERE %(is_shown)s AND geom && {_SQUARE}
                      ORDER BY ST_Length(geom) DESC LIMIT {_MOST_FEATURES}) own,
                     ST_Dump(ST_ForcePolygonCW(ST_Simplify(
                         ST_Translate(own.geom, -%(west)s::float8, -%(south)s::float8), %(detail)s
                     ))) part""",
            keys | {"is_shown": side_m <= largest_m, "detail": side_m / 4096},
            prepare=False,
        )
        parts = [part for (part,) in found]
        layers[name] = parts if name == "streets" else [ring for part in parts for ring in part]
    return layers


def nearest_corner(
    conn: psycopg.Connection, x: float, y: float, within_m: float
) -> tuple[float, float] | None:
    """Of a curb or a building. A vertex on a nearly straight edge is none."""
    keys = {
        "west": x - within_m,
        "south": y - within_m,
        "east": x + within_m,
        "north": y + within_m,
    }
    shapes = " UNION ALL ".join(f"SELECT geom FROM {t} WHERE geom && {_SQUARE}" for t in _SURVEYED)
    return conn.execute(
        f"""SELECT ST_X(corner.geom), ST_Y(corner.geom)
            FROM ({shapes}) own, ST_DumpPoints(ST_Simplify(own.geom, 0.05, true)) corner
            WHERE corner.geom && {_SQUARE}
            ORDER BY corner.geom <-> ST_Centroid({_SQUARE}) LIMIT 1""",
        keys,
        prepare=False,
    ).fetchone()


def extent(conn: psycopg.Connection) -> list[float]:
    """West, south, east and north of the vehicles, or for want of them the cameras or sources."""
    for rows in ("vehicle", "camera", "(SELECT area AS geom FROM source) own"):
        ((bounds,),) = conn.execute(
            f"""SELECT ARRAY[ST_XMin(box), ST_YMin(box), ST_XMax(box), ST_YMax(box)]
                FROM (SELECT ST_Extent(geom) AS box FROM {rows}) every"""
        )
        if bounds[0] is not None:
            return list(bounds)
    return [0, 0, 0, 0]
