"""The area of a query: a zone or a street by name, or any shape that `load.area` reads."""

import difflib
import re
from pathlib import Path
from typing import Any

import psycopg
lazy import shapely

from nyc3dgeo.errors import InputError
lazy from nyc3dgeo.db.bulk import to_ewkb
lazy from nyc3dgeo.db.settings import map_crs
lazy from nyc3dgeo.load.area import FORMS, area_in, read_area

_BESIDE_STREET_M = 6  # takes in its sidewalks


def area_on_map(conn: psycopg.Connection, area: Any) -> str:
    """As hex EWKB. A shapely geometry is in degrees, and a GeoDataFrame in its own CRS."""
    if isinstance(area, str) and (named := _named(conn, area.strip())):
        return named
    crs = map_crs(conn)
    if hasattr(area, "to_crs"):
        area = area.to_crs(4326).union_all()
    if isinstance(area, shapely.Geometry):
        return to_ewkb(area_in(area, crs.crs), crs.srid)
    text = ",".join(map(str, area)) if isinstance(area, tuple | list) else str(area)
    if not re.search(r"[(]|^[-+\d\s.,;\[\]]+$", text) and not Path(text).exists():
        raise InputError(
            f"The area {text!r} is no zone, street or file. {_guess(conn, text)}"
            f"Give the name of a zone or a street, {FORMS}."
        )
    return to_ewkb(read_area(text, crs.crs), crs.srid)


def _named(conn: psycopg.Connection, name: str) -> str | None:
    ((area,),) = conn.execute(
        """SELECT coalesce(
               (SELECT ST_Union(area) FROM zone WHERE lower(name) = lower(%(name)s)),
               (SELECT ST_Union(ST_Buffer(geom, width_m / 2 + %(beside_m)s, 'endcap=flat'))
                FROM street WHERE lower(name) = lower(%(name)s)))""",
        {"name": name, "beside_m": _BESIDE_STREET_M},
    )
    return area


def _guess(conn: psycopg.Connection, name: str) -> str:
    query = "SELECT name FROM zone UNION SELECT name FROM street WHERE name <> ''"
    names = {each.lower(): each for (each,) in conn.execute(query)}
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean {names[close[0]]!r}? " if close else ""
