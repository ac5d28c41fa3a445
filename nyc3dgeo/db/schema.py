"""Brings a database to the schema that this version uses."""

import psycopg

from nyc3dgeo.db import sql_files
from nyc3dgeo.db.sql_files import SCHEMA
from nyc3dgeo.errors import DatabaseError
lazy from nyc3dgeo.db.migrate import upgrade

_OLDEST_POSTGRES = 14  # SQL-standard function bodies
_OLDEST_POSTGIS = (3, 2)  # bilinear ST_Value


def prepare(conn: psycopg.Connection, *, create: bool) -> None:
    installed = _installed_fingerprint(conn)
    if installed is None and not create:
        raise DatabaseError(
            f"The database {conn.info.dbname} holds no nyc3dgeo data. Start with `nyc3dgeo init` "
            "or `nyc3dgeo run`, or pick another with --db."
        )
    if installed != sql_files.fingerprint():
        upgrade(conn)
    _use_schema(conn)


def create_namespace(conn: psycopg.Connection) -> None:
    """PostGIS and our empty schema, ready for the migrations. Call it inside a transaction."""
    conn.execute("SELECT pg_advisory_xact_lock(hashtext('nyc3dgeo schema'))")
    name = conn.info.dbname
    try:
        conn.execute("CREATE EXTENSION IF NOT EXISTS postgis SCHEMA public")
        conn.execute("CREATE EXTENSION IF NOT EXISTS postgis_raster CASCADE")
        if not conn.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
            conn.execute(f"CREATE SCHEMA {SCHEMA}")
    except psycopg.Error as error:
        raise DatabaseError(
            f"The database {name} cannot be set up: {error.diag.message_primary}. Have its "
            "administrator install PostGIS and run: CREATE EXTENSION postgis; CREATE EXTENSION "
            f"postgis_raster; CREATE SCHEMA {SCHEMA} AUTHORIZATION {conn.info.user};"
        ) from error
    ((postgis,),) = conn.execute("SELECT extversion FROM pg_extension WHERE extname = 'postgis'")
    postgres = conn.info.server_version // 10000
    if postgres < _OLDEST_POSTGRES or tuple(map(int, postgis.split(".")[:2])) < _OLDEST_POSTGIS:
        raise DatabaseError(
            f"The database {name} has PostgreSQL {postgres} and PostGIS {postgis}. Upgrade to "
            "PostgreSQL 14 and PostGIS 3.2 or later, or leave --db out to use the embedded server."
        )
    _use_schema(conn)


def _installed_fingerprint(conn: psycopg.Connection) -> str | None:
    if not conn.execute(f"SELECT 1 WHERE to_regclass('{SCHEMA}.settings') IS NOT NULL").rowcount:
        return None
    ((fingerprint,),) = conn.execute(f"SELECT sql_fingerprint FROM {SCHEMA}.settings")
    return str(fingerprint)


def _use_schema(conn: psycopg.Connection) -> None:
    conn.execute(
        f"""SELECT set_config('search_path', '{SCHEMA}, ' || extnamespace::regnamespace, false),
                   -- Compiling takes longer than any of our queries.
                   set_config('jit', 'off', false),
                   -- Python subtracts two times of one zone by the clock, blind to daylight saving.
                   set_config('timezone', 'UTC', false)
            FROM pg_extension WHERE extname = 'postgis'"""
    )
