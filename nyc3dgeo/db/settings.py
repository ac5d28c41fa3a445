"""A database's coordinate system, time zone and driving side."""

import difflib
from dataclasses import dataclass
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import psycopg
from psycopg import sql

from nyc3dgeo.db import sql_files
from nyc3dgeo.db.schema import SCHEMA
from nyc3dgeo.errors import InputError
lazy from nyc3dgeo.geometry.crs import MapCRS, default_srid, in_new_york
lazy from nyc3dgeo.geometry.driving_side import driving_side as side_in_timezone
lazy from nyc3dgeo.load.crs import parse_crs

_LARGEST_SCALE_ERROR = 0.01


@dataclass(frozen=True)
class Settings:
    srid: int | None
    timezone: ZoneInfo | None
    driving_side: str | None


def read_settings(conn: psycopg.Connection) -> Settings:
    ((srid, timezone, side),) = conn.execute("SELECT srid, timezone, driving_side FROM settings")
    return Settings(srid, ZoneInfo(timezone) if timezone else None, side)


def map_crs(conn: psycopg.Connection) -> MapCRS:
    srid = read_settings(conn).srid
    if srid is None:
        raise InputError(
            f"The database {conn.info.dbname} is empty. Load photos and a map first, with "
            "`nyc3dgeo run` or `nyc3dgeo load`, or pick another database with --db."
        )
    return _crs_of(srid)


def configure(
    conn: psycopg.Connection,
    crs: str | None = None,
    timezone: str | None = None,
    driving_side: str | None = None,
) -> None:
    """Set what is given. The driving side follows the time zone unless it is given too."""
    with conn.transaction():
        if crs is not None:
            _set_srid(conn, _metric_srid(conn, crs))
        if timezone is not None:
            zone = _timezone_named(timezone)
            conn.execute(
                """UPDATE settings SET timezone = %s, driving_side = coalesce(%s, driving_side)
                   WHERE timezone IS DISTINCT FROM %s""",
                [zone, side_in_timezone(zone), zone],
            )
        if driving_side is not None:
            conn.execute("UPDATE settings SET driving_side = %s", [driving_side])


def crs_for_data(conn: psycopg.Connection, origin: object, lon: float, lat: float) -> MapCRS:
    """The database's CRS, chosen now if `origin`'s data is the first."""
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise InputError(
            f"{origin} has coordinates that lie outside its coordinate system. "
            "Give the right one with --crs (crs in a scene file)."
        )
    if in_new_york(lat, lon):
        raise InputError(
            f"{origin} lies at lon {lon:.4f}, lat {lat:.4f}, in Antarctica. Longitude and "
            "latitude are probably swapped: exchange them."
        )
    settings = read_settings(conn)
    if settings.srid is None:
        _set_srid(conn, default_srid(lon, lat))
    if settings.timezone is None and in_new_york(lon, lat):
        configure(conn, timezone="America/New_York", driving_side=settings.driving_side)
    crs = map_crs(conn)
    if not abs(crs.scale(crs.from_lonlat([lon, lat])) - 1) <= _LARGEST_SCALE_ERROR:
        raise InputError(
            f"{origin} lies at lon {lon:.4f}, lat {lat:.4f}, where the database's coordinate "
            f"system (EPSG:{crs.srid}) does not measure true metres. Check the file's coordinate "
            "system and the order of longitude and latitude, or use a new database, for example "
            f"with EPSG:{default_srid(lon, lat)}."
        )
    return crs


@cache
def _crs_of(srid: int) -> MapCRS:
    return MapCRS(srid)


def _timezone_named(name: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        # Not EST or Etc/GMT+5, which have no summer time.
        places = [zone for zone in zones.values() if "/" in zone and not zone.startswith("Etc")]
        guess = difflib.get_close_matches(name, places, n=1, cutoff=0.5)
        raise InputError(
            f"{name!r} is not a time zone. Give an IANA name, such as "
            f"{guess[0] if guess else 'America/New_York'}."
        )
    return zones[name.lower()]


def _metric_srid(conn: psycopg.Connection, name: str) -> int:
    crs = parse_crs(name).to_2d()
    srid = crs.to_epsg()
    axes = {(axis.direction, axis.unit_name) for axis in crs.axis_info}
    known = conn.execute("SELECT 1 FROM spatial_ref_sys WHERE srid = %s", [srid]).rowcount
    if srid is None or not known or axes != {("east", "metre"), ("north", "metre")}:
        raise InputError(
            f"{name} ({crs.name}) cannot be the database's coordinate system, which must be "
            "projected, in metres, with an EPSG code. Leave it out to get EPSG:32118 in New York "
            "and the UTM zone elsewhere; files in any system are converted as they load."
        )
    return srid


def _set_srid(conn: psycopg.Connection, srid: int) -> None:
    current = read_settings(conn).srid
    if srid == current:
        return
    if current and conn.execute("SELECT 1 FROM source LIMIT 1").rowcount:
        raise InputError(
            f"The database {conn.info.dbname} holds data in EPSG:{current}, so it cannot change "
            f"to EPSG:{srid}. Name a new database with --db."
        )
    # Typed columns let QGIS list the views, with no cast to hide the spatial indexes.
    sql_files.uninstall(conn)
    columns = conn.execute(
        "SELECT f_table_name, f_geometry_column, type FROM geometry_columns "
        "WHERE f_table_schema = %s",
        [SCHEMA],
    ).fetchall()
    for table, column, kind in columns:
        statement = sql.SQL("ALTER TABLE {} ALTER {} TYPE geometry({}, {})")
        conn.execute(statement.format(sql.Identifier(table), sql.Identifier(column), kind, srid))
    conn.execute("UPDATE settings SET srid = %s", [srid])
    sql_files.install(conn)
