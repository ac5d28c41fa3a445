"""How QGIS reaches the database with no password in the project."""

import os
import re
from pathlib import Path

import psycopg

from nyc3dgeo.output.files import replacing

_KEPT = ("service", "dbname", "host", "port", "user", "sslmode")


def login_for(conn: psycopg.Connection) -> dict[str, str]:
    info = conn.info
    login = info.get_parameters() | {"host": info.host, "port": str(info.port), "user": info.user}
    if _needs_loopback(conn):
        login["host"] = "127.0.0.1"
    return {name: login[name] for name in _KEPT if name in login}


def needs_password(conn: psycopg.Connection) -> bool:
    return conn.pgconn.used_password or _needs_loopback(conn)


def save_password(conn: psycopg.Connection) -> Path:
    """Puts it first in the file that QGIS, psql and all of libpq read. Other lines stay."""
    path = Path(os.environ.get("PGPASSFILE") or Path.home() / ".pgpass").resolve()
    login = login_for(conn)
    fields = [*(login[name] for name in ("host", "port", "dbname", "user")), conn.info.password]
    *whose, password = (re.sub(r"[:\\]", r"\\\g<0>", each) for each in fields)
    start = f"{':'.join(whose)}:".encode()
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    with replacing(path) as draft:
        draft.touch(mode=0o600)  # libpq ignores a file that others can read
        others = (each for each in lines if not each.startswith(start))
        draft.write_bytes(b"".join([start, password.encode(), b"\n", *others]))
    return path


def _needs_loopback(conn: psycopg.Connection) -> bool:
    """QGIS passes the host on unquoted, so it cannot name a socket's folder that has a space."""
    return bool(re.search(r"[\s'\\]", conn.info.host))
