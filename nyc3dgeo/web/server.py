"""Runs the application until it is interrupted."""

import secrets
import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from psycopg_pool import ConnectionPool

from nyc3dgeo.db import schema
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.web.app import create_app
from nyc3dgeo.web.guard import Guard

# A browser keeps unsaved work by port, so a server that starts again should get the same one.
_USUAL_PORTS = range(8640, 8660)
_MOST_CONNECTIONS = 12


def serve(db: str | None, host: str, port: int | None, announce: Callable[[str], None]) -> None:
    with open_database(db) as conn:
        map_crs(conn)  # which says if the database is empty
        login, password = conn.info.dsn, conn.info.password
    with (
        _listening(host, port) as listener,
        ConnectionPool(
            login,
            kwargs={"autocommit": True, "password": password},
            min_size=3,
            max_size=_MOST_CONNECTIONS,
            timeout=10,
            configure=partial(schema.prepare, create=False),
            check=ConnectionPool.check_connection,
        ) as pool,
    ):
        token = secrets.token_urlsafe(24)
        app = Guard(create_app(db, pool), token)
        shown = {"0.0.0.0": socket.gethostname()}.get(host, host)
        announce(f"http://{shown}:{listener.getsockname()[1]}/{token}/")
        options = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        uvicorn.Server(options).run([listener])


def _listening(host: str, port: int | None) -> socket.socket:
    for each in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, each))
        except OSError as error:
            cause = error.strerror
        else:
            # Or each answer's last packet waits 40 ms for the browser to acknowledge its first.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Cannot listen on {host}: {cause}. Give another --port or --host.")
