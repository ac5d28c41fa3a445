"""The plan's squares and corners, and the zones."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Path, Query
from pydantic import FiniteFloat

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline import drawn_zones, plan
from nyc3dgeo.pipeline.labelling.sheet import Strict, Text
from nyc3dgeo.web.context import Conn, Id, Writer

router = APIRouter()

_Index = Annotated[int, Path(ge=-(10**6), le=10**6)]


class Zone(Strict):
    name: Text
    kind: Text
    points: list[tuple[float, float]]
    is_area: bool


@router.get("/map/{side_m}/{column}/{row}")
def square(
    conn: Conn, side_m: Annotated[int, Path(ge=16, le=2**24)], column: _Index, row: _Index
) -> dict[str, list[Any]]:
    return plan.square(conn, side_m, column, row)


@router.get("/map/extent")
def extent(conn: Conn) -> list[float]:
    return plan.extent(conn)


@router.get("/map/corner")
def corner(
    conn: Conn, x: FiniteFloat, y: FiniteFloat, within_m: Annotated[float, Query(ge=0, le=20)]
) -> dict[str, Any]:
    """The place to take for a click there."""
    found = plan.nearest_corner(conn, x, y, within_m)
    xy = found or (x, y)
    return {"xy": xy, "lonlat": map_crs(conn).to_lonlat(xy).tolist(), "is_corner": bool(found)}


@router.get("/map/place")
def place(conn: Conn, lon: FiniteFloat, lat: FiniteFloat) -> list[float]:
    xy = map_crs(conn).from_lonlat((lon, lat))
    if not (np.isfinite(xy).all() and abs(map_crs(conn).scale(xy) - 1) < 0.01):
        raise InputError(f"Longitude {lon:g}, latitude {lat:g} is far from this map. Swap the two?")
    return list(xy.tolist())


@router.get("/zones")
def zones(conn: Conn) -> list[dict[str, Any]]:
    return drawn_zones.read_zones(conn)


@router.post("/zones")
def add_zone(conn: Writer, zone: Zone) -> None:
    drawn_zones.add_zone(conn, zone.name, zone.kind, np.array(zone.points), zone.is_area)


@router.delete("/zones/{zone_id}")
def delete_zone(conn: Writer, zone_id: Id) -> None:
    drawn_zones.delete_zone(conn, zone_id)
