"""Runs Alembic on a psycopg connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy
from alembic import command, context
from alembic.config import Config
from alembic.util import CommandError
from geoalchemy2 import Geometry, alembic_helpers

from nyc3dgeo.db import people_tables, sql_files, tables, traffic_tables  # noqa: F401 (metadata)
from nyc3dgeo.db.declaring import metadata
from nyc3dgeo.db.schema import SCHEMA, create_namespace
from nyc3dgeo.errors import DatabaseError


def alembic_config(conn: psycopg.Connection) -> Config:
    config = Config(attributes={"connection": conn})
    config.set_main_option(
        "script_location", str(sql_files.SQL_FOLDER / "migrations").replace("%", "%%")
    )
    return config


def upgrade(conn: psycopg.Connection) -> None:
    try:
        command.upgrade(alembic_config(conn), "head")
    except CommandError as error:
        raise DatabaseError(
            f"The database {conn.info.dbname} was made by a newer nyc3dgeo ({error}). "
            "Upgrade nyc3dgeo; the database is untouched."
        ) from error


def run_migrations(conn: psycopg.Connection) -> None:
    """The body of Alembic's `env.py`: the tables, then the functions and views, all or nothing."""
    with _transaction(conn) as connection:
        create_namespace(conn)
        # Reflection then treats our schema as the default, and looks at no other.
        connection.dialect.default_schema_name = SCHEMA
        context.configure(
            connection=connection,
            target_metadata=metadata,
            include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,
            include_object=alembic_helpers.include_object,
            process_revision_directives=alembic_helpers.writer,
            render_item=alembic_helpers.render_item,
            compare_type=_ignore_srid,
            version_table="nyc3dgeo_version",
        )
        context.run_migrations()
        if context.get_context().get_current_revision() == context.get_head_revision():
            sql_files.install(conn)


@contextmanager
def _transaction(conn: psycopg.Connection) -> Iterator[sqlalchemy.Connection]:
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: conn, poolclass=sqlalchemy.StaticPool
    )
    conn.autocommit = False
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        conn.autocommit = True


def _ignore_srid(_context: Any, _old: Any, column: sqlalchemy.Column, *_types: Any) -> bool | None:
    """Each database has an SRID of its own, set after the migrations."""
    return False if isinstance(column.type, Geometry) else None
