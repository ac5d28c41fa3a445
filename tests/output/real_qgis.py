"""Runs `in_qgis.py` in real QGIS: the system's, or else conda-forge's, installed on first use."""

import asyncio
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import rattler

from nyc3dgeo.home import home

_SYSTEM_PYTHON = Path("/usr/bin/python3")


def look_at(project: Path, pictures: Path, **environment: str) -> dict:
    """What QGIS makes of a project. Its renderings go into `pictures`."""
    python, own = _qgis()
    pictures.mkdir(parents=True, exist_ok=True)
    # A home of its own, so that no profile or password file of the developer's helps.
    bare = {"HOME": str(pictures), "LANG": "C.UTF-8", "PROJ_NETWORK": "OFF"}
    subprocess.run(
        [python, Path(__file__).with_name("in_qgis.py"), project, pictures],
        env=bare | {"QT_QPA_PLATFORM": "offscreen"} | own | environment,
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    return json.loads((pictures / "seen.json").read_text())


@cache
def _qgis() -> tuple[Path, dict[str, str]]:
    if _SYSTEM_PYTHON.exists():
        found = subprocess.run([_SYSTEM_PYTHON, "-c", "import qgis.gui"], capture_output=True)
        if found.returncode == 0:
            return _SYSTEM_PYTHON, {}
    prefix = home() / "qgis"
    if not (prefix / ".finished").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        asyncio.run(_install(prefix))
        (prefix / ".finished").touch()
    return prefix / "bin/python", {
        "QGIS_PREFIX_PATH": str(prefix),
        "PYTHONPATH": str(prefix / "share/qgis/python"),
        "PROJ_DATA": str(prefix / "share/proj"),
        "GDAL_DATA": str(prefix / "share/gdal"),
    }


async def _install(prefix: Path) -> None:
    downloads = prefix / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        ["qgis 3.44.*"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads)
