"""The databases in the embedded server."""

import hashlib
import re
from pathlib import Path

import psycopg
from psycopg import sql

from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.errors import DatabaseError

_RESERVED = ("postgres", "template0", "template1")
_LONGEST_NAME = 63  # bytes; PostgreSQL cuts longer names without a word


def list_databases() -> list[tuple[str, int, str | None]]:
    """Name, size in bytes, and the scene file that each is named after."""
    server = EmbeddedServer()
    if not server.exists:
        return []
    with server.connect("postgres") as conn:
        return conn.execute(
            """SELECT datname, pg_database_size(oid), shobj_description(oid, 'pg_database')
               FROM pg_database WHERE datname <> ALL(%s) ORDER BY datname""",
            [list(_RESERVED)],
        ).fetchall()


def require_database(name: str, *, create: bool) -> None:
    if name in _RESERVED or not re.fullmatch(r"\w[\w. -]*", name) or _too_long(name):
        raise DatabaseError(
            f"--db {name.split('@')[-1]!r} is neither a postgresql:// URL nor a free database "
            f"name. Use up to {_LONGEST_NAME} letters, digits, dots, dashes and underscores."
        )
    with EmbeddedServer().connect("postgres") as conn:
        scenes = _lock_and_list(conn)
        if name in scenes:
            return
        if not create:
            others = f"The databases are: {', '.join(sorted(scenes))}. Pick one with --db, or make"
            raise DatabaseError(
                f"There is no database named {name}. {others if scenes else 'Make'} one with "
                "`nyc3dgeo run` or `nyc3dgeo init`."
            )
        _create(conn, name)


def database_for_scene(scene_file: Path, title: str) -> str:
    """The database named after a scene, made if new. No other scene or hand-made one gets it."""
    scene = str(scene_file.resolve())
    stem = re.sub(r"[^\w.-]+", "_", title).strip("._-") or "scene"
    stem = stem.encode()[: _LONGEST_NAME - 9].decode(errors="ignore")
    with EmbeddedServer().connect("postgres") as conn:
        scenes = _lock_and_list(conn)
        for name, owner in scenes.items():
            if owner == scene:
                return name
        taken = stem in scenes or stem in _RESERVED
        name = f"{stem}-{hashlib.sha256(scene.encode()).hexdigest()[:8]}" if taken else stem
        if name not in scenes:
            _create(conn, name)
        conn.execute(sql.SQL("COMMENT ON DATABASE {} IS {}").format(sql.Identifier(name), scene))
        return name


def drop_database(name: str) -> None:
    require_database(name, create=False)
    with EmbeddedServer().connect("postgres") as conn:
        conn.execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(name)))


def _too_long(name: str) -> bool:
    return len(name.encode()) > _LONGEST_NAME


def _lock_and_list(conn: psycopg.Connection) -> dict[str, str | None]:
    """Each database's scene file. The lock lasts as long as the connection."""
    conn.execute("SELECT pg_advisory_lock(hashtext('nyc3dgeo catalogue'))")
    query = """SELECT datname, shobj_description(oid, 'pg_database')
               FROM pg_database WHERE datname <> ALL(%s)"""
    return dict(conn.execute(query, [list(_RESERVED)]).fetchall())


def _create(conn: psycopg.Connection, name: str) -> None:
    # The role is named like our schema, so the default search path ("$user") finds our views.
    conn.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
