"""Coordinate systems as users name them."""

from pathlib import Path
from typing import Any

from pyproj import CRS
from pyproj.exceptions import CRSError

from nyc3dgeo.errors import InputError


def parse_crs(name: str) -> CRS:
    try:
        return CRS(name.strip())
    except CRSError:
        raise InputError(
            f"{name!r} is not a known coordinate system. Give an EPSG code, such as EPSG:2263."
        ) from None


def file_crs(path: Path, declared: Any, override: str | None) -> CRS:
    """The user's word beats the file's, which can be wrong."""
    crs = parse_crs(override) if override else CRS(declared) if declared else None
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise InputError(
            f"{path} declares no coordinate system (CRS), so it cannot be put on the map. "
            "Give one with --crs (crs in a scene file), for example EPSG:2263."
        )
    return crs
