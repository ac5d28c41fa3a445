"""`serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Db
lazy from nyc3dgeo.progress import say, warn
lazy from nyc3dgeo.web import server

_LOOPBACK = "127.0.0.1"


def serve(
    db: Db = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default, the first free one from 8640.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOOPBACK,
) -> None:
    """Label vehicles in 3D, review the results and calibrate cameras, in a browser."""

    def announce(url: str) -> None:
        if host not in (_LOOPBACK, "localhost"):
            warn("The photos and the token cross the network unencrypted. An SSH tunnel is safer.")
        say("Open this address. Whoever has it can see the photos and change the labels.")
        typer.echo(url)
        say("Press Ctrl+C to stop.")

    with suppress(KeyboardInterrupt):
        server.serve(db, host, port, announce)
