"""Columns of arrays in and out of PostgreSQL."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray
from psycopg import sql

_DTYPES = {"float4": float, "float8": float, "int4": int, "int8": int, "bool": bool}


def copy_columns(
    conn: psycopg.Connection, table: str, columns: Mapping[str, Any], srid: int = 0
) -> None:
    """COPY rows into `table`. A column is a list or an array, or one value for every row.

    NaN becomes NULL, and geometries get `srid`.
    """
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    (n_rows,) = {len(c) for c in columns.values() if isinstance(c, list | np.ndarray)}
    values = [
        _cells(column, srid) if isinstance(column, list | np.ndarray) else repeat(column, n_rows)
        for column in columns.values()
    ]
    with conn.cursor() as cursor, cursor.copy(statement) as copy:
        for row in zip(*values, strict=True):
            copy.write_row(row)


def read_columns(
    conn: psycopg.Connection, query: str, parameters: Any = None
) -> dict[str, NDArray]:
    """The result by column. Floating-point columns have NaN for NULL; integers may have none."""
    cursor = conn.execute(query, parameters, binary=True)
    rows = cursor.fetchall()
    columns: dict[str, NDArray] = {}
    for index, column in enumerate(cursor.description or ()):
        cells = [row[index] for row in rows]
        kind = column.type_display.removesuffix("[]")
        columns[column.name] = np.array(cells, dtype=_DTYPES.get(kind, object))
    return columns


def new_ids(conn: psycopg.Connection, table: str, count: int) -> NDArray:
    query = """SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) AS id
               FROM generate_series(1, %s)"""
    return read_columns(conn, query, [table, count])["id"]


def to_ewkb(geometries: Any, srid: int, *, hex: bool = True) -> Any:
    return shapely.to_wkb(shapely.set_srid(geometries, srid), hex=hex, include_srid=True)


def _cells(column: list | NDArray, srid: int) -> list:
    if isinstance(column, np.ndarray):
        if column.dtype == object and shapely.is_geometry(column).any():
            return list(to_ewkb(column, srid))
        column = column.tolist()
    return [None if cell != cell else cell for cell in column]
