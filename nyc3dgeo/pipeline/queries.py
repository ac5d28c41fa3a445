"""Runs the traffic queries of `sql/analysis`."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

import psycopg
from psycopg.types.range import TimestamptzRange
lazy from geopandas import GeoDataFrame

from nyc3dgeo.db.question import Question
from nyc3dgeo.db.sql_files import question_named
from nyc3dgeo.errors import InputError
lazy from nyc3dgeo.db.settings import map_crs, read_settings
lazy from nyc3dgeo.load.times import instant
lazy from nyc3dgeo.pipeline.layers import as_frame
lazy from nyc3dgeo.pipeline.query_area import area_on_map

COMMON_PARAMETERS = ("during", "area", "every")

_ALL = "all"


@dataclass(frozen=True)
class Asked:
    """Times and an area may be text, as on the command line."""

    since: str | datetime | None = None
    until: str | datetime | None = None
    area: Any = None
    every: str | timedelta | None = None


def read_query(
    conn: psycopg.Connection,
    name: str,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    area: Any = None,
    every: str | timedelta | None = None,
    **thresholds: object,
) -> GeoDataFrame:
    """In the database's CRS and time zone."""
    cursor = run_query(conn, name, Asked(since, until, area, every), thresholds)
    return as_frame(conn, cursor, "geom", question_named(name).geometry_type)


def plain_rows(
    conn: psycopg.Connection, cursor: psycopg.Cursor
) -> tuple[list[str], list[dict[str, object]]]:
    """For printing, which need not wait for pandas: no geometry, and local times as text."""
    zone = read_settings(conn).timezone or UTC
    local = cache(lambda time: time.astimezone(zone).isoformat())
    spellings: dict[str, Callable[[Any], object]] = {}
    for column in (cursor.description or [])[:-1]:
        rounded = partial(round, ndigits=8 if column.name in ("lon", "lat") else 3)
        by_type: dict[str, Any] = {"timestamptz": local, "float8": rounded}
        spellings[column.name] = by_type.get(column.type_display, lambda cell: cell)
    rows = [
        {
            name: None if cell is None else spell(cell)
            for (name, spell), cell in zip(spellings.items(), row, strict=False)
        }
        for row in cursor.fetchall()
    ]
    return list(spellings), rows


def run_query(
    conn: psycopg.Connection, name: str, asked: Asked, thresholds: dict[str, object]
) -> psycopg.Cursor:
    question, settings = question_named(name), read_settings(conn)
    if settings.srid is None:
        map_crs(conn)  # which says that the database is empty
    values = {key: _threshold(question, key, value) for key, value in thresholds.items()}
    since, until = (
        time and instant(time, settings.timezone, option)
        for time, option in ((asked.since, "--since"), (asked.until, "--until"))
    )
    if since and until and until <= since:
        raise InputError(
            f"--until {asked.until} is not after --since {asked.since}. A date alone is its first "
            "moment, so for one whole day give the next as --until."
        )
    if since or until:
        values["during"] = TimestamptzRange(since or None, until or None)
    if asked.area is not None:
        values["area"] = area_on_map(conn, asked.area)
    if asked.every is not None:
        values["every"] = _interval(conn, asked.every)
    kinds = {parameter.name: parameter.kind for parameter in question.parameters}
    arguments = ", ".join(f"{key} => %({key})s::{kinds[key]}" for key in values)
    return conn.execute(f"SELECT * FROM {question.sql_name}({arguments})", values, prepare=False)


def _threshold(question: Question, name: str, value: object) -> object:
    own = {p.name: p.kind for p in question.parameters if p.name not in COMMON_PARAMETERS}
    if name not in own:
        raise InputError(
            f"{question.name} has no threshold {name!r}. It has {', '.join(own) or 'none'}."
        )
    text = str(value).strip().lower()
    pattern, wanted = {
        "boolean": ("true|false|yes|no|1|0", "true or false"),
        "integer": (r"\d{1,9}", "a whole number"),
        "float": (r"\d{1,9}\.?\d*|\.\d+", "a number of 0 or more, with no unit"),
    }[own[name]]
    if not re.fullmatch(pattern, text):
        raise InputError(f"{name} is {value!r}. Give {wanted}.")
    if name == "cell_m" and float(text) < 1:
        raise InputError(f"{name} is {value}. Give at least 1.")
    return text


def _interval(conn: psycopg.Connection, every: str | timedelta) -> str | None:
    text = f"{every.total_seconds()} s" if isinstance(every, timedelta) else str(every)
    text = text.strip().lower()
    if text == _ALL:
        return None
    text = f"1 {text}" if text.isalpha() else text
    # PostgreSQL would take a bare 15 for seconds.
    if re.search("[a-z:]", text):
        with suppress(psycopg.DataError), conn.transaction():
            if conn.execute("SELECT WHERE %s::interval >= '1 s'", [text]).rowcount:
                return text
    raise InputError(
        f"--every is {every!r}. Give a second or more with its unit, such as 15min, 1h, 1d, 1week "
        f"or 1month, or {_ALL} for the whole window."
    )
