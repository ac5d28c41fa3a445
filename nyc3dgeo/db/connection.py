"""Opens what `--db` names: a database in the embedded server, or the user's own by URL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict

from nyc3dgeo.db import schema
from nyc3dgeo.db.catalogue import require_database
from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.errors import DatabaseError
from nyc3dgeo.progress import say

DEFAULT_DATABASE = "nyc3dgeo"

_URL_SCHEME = re.compile(r"^postgres(ql)?(\+\w+)?://")
_WRITER_LOCK = "hashtext('nyc3dgeo writer')"


def is_url(db: str) -> bool:
    return bool(_URL_SCHEME.match(db))


def connect(db: str, *, create: bool = False) -> psycopg.Connection:
    """A connection in autocommit mode, whether or not our schema is there."""
    if not is_url(db):
        require_database(db, create=create)
        return EmbeddedServer().connect(db)
    url = _URL_SCHEME.sub("postgresql://", db)
    try:
        options = conninfo_to_dict(url)
        if "@" in str(options.get("host", "")) or not str(options.get("port", 0))[:1].isdigit():
            raise ValueError("part of the password was taken for the host or the port")
    except psycopg.ProgrammingError, ValueError:
        # libpq's own message would quote the URL, password and all.
        raise DatabaseError(
            "--db is not a valid URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with "
            "special characters percent-encoded (@ is %40, / is %2F, % is %25)."
        ) from None
    try:
        timeout_s = options.get("connect_timeout", 10)
        return psycopg.connect(url, autocommit=True, connect_timeout=timeout_s)
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0].removeprefix("connection failed: ")
        raise DatabaseError(
            f"Cannot connect to the database {options.get('dbname', '')} on "
            f"{options.get('host', 'this machine')}: {cause}. Check that the server is running "
            "and the URL is right, or leave --db out to use the embedded server."
        ) from None


@contextmanager
def open_database(
    db: str | None, *, write: bool = False, create: bool = False
) -> Iterator[psycopg.Connection]:
    """A connection with our schema ready and on the search path. Writers take turns."""
    with connect(db or DEFAULT_DATABASE, create=create) as conn:
        if (
            write
            and not conn.execute(f"SELECT 1 WHERE pg_try_advisory_lock({_WRITER_LOCK})").rowcount
        ):
            say("Waiting for another nyc3dgeo command that is writing to this database...")
            conn.execute(f"SELECT pg_advisory_lock({_WRITER_LOCK})")
        schema.prepare(conn, create=create or not is_url(db or ""))
        yield conn
        if write and not is_url(db or ""):
            _show_local_times(conn)


def _show_local_times(conn: psycopg.Connection) -> None:
    """In psql and QGIS. A database on the user's own server keeps its settings."""
    for (statement,) in conn.execute(
        """SELECT format('ALTER DATABASE %I SET timezone = %L', current_database(), timezone)
           FROM settings WHERE timezone IS NOT NULL"""
    ).fetchall():
        conn.execute(statement)
