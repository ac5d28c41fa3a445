"""Installs PostgreSQL and PostGIS from conda-forge."""

import asyncio
import shutil
from pathlib import Path

lazy import rattler

from nyc3dgeo.errors import DatabaseError
from nyc3dgeo.progress import console, say

# A data folder opens only with the major version that made it.
POSTGRES_MAJOR = 18
_PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "postgis 3.6.*")


def ensure_installed(prefix: Path) -> None:
    """The caller holds the server's lock. An install that was cut short starts afresh."""
    finished = prefix / ".finished"
    if finished.exists():
        return
    say(f"Installing PostgreSQL and PostGIS (a 92 MB download) into {prefix}")
    downloads = prefix.with_name("downloads")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(_install(prefix, downloads))
    except Exception as error:  # rattler's errors share no base class
        raise DatabaseError(
            f"PostgreSQL could not be installed from conda-forge into {prefix}: {error}. Check "
            "the network and the free disk space, or use your own server with --db postgresql://..."
        ) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    finished.touch()


async def _install(prefix: Path, downloads: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        _PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=console.is_terminal
    )
