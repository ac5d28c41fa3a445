"""Coordinate systems as users name them."""

from typing import Any

from numpy.typing import ArrayLike
from pyproj import CRS
from pyproj.exceptions import CRSError

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, US_FOOT_M, reproject

_UNITS_M = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(
        ("ft", "foot", "feet", "ftus", "us-ft", "foot_us", "us survey foot"), US_FOOT_M
    ),
    "cm": 0.01,
}


def parse_crs(name: str) -> CRS:
    try:
        return CRS(name.strip())
    except CRSError:
        raise InputError(
            f"{name!r} is not a known coordinate system. Give an EPSG code, such as EPSG:2263."
        ) from None


def file_crs(path: object, declared: Any, override: str | None) -> CRS:
    """The user's word beats the file's, which can be wrong."""
    crs = parse_crs(override) if override else CRS(declared) if declared else None
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise InputError(
            f"{path} declares no coordinate system (CRS), so it cannot be put on the map. "
            "Give one with --crs (crs in a scene file), for example EPSG:2263."
        )
    return crs


def check_true_to_name(path: object, crs: CRS, a_place: ArrayLike) -> None:
    """Some writers store a system's name with parameters in the wrong unit."""
    if not crs.is_projected or crs.area_of_use:
        return
    try:
        named = CRS(crs.name)
    except CRSError:
        return
    if named.name == crs.name and _is_used_at(named, named, a_place) > _is_used_at(
        named, crs, a_place
    ):
        lon, lat = reproject(a_place, crs, LONLAT)
        raise InputError(
            f"{path} does not overlap the region of its own coordinate system. The stored one is "
            f"named {crs.name} but has other parameters, which put the file at lon {lon:.2f}, "
            f"lat {lat:.2f}. Override it with --crs {named.to_string()} "
            "(crs in a scene file)."
        )


def _is_used_at(named: CRS, read_as: CRS, a_place: ArrayLike) -> bool:
    lon, lat = reproject(a_place, read_as, LONLAT)
    area = named.area_of_use
    return bool(area and area.west <= lon <= area.east and area.south <= lat <= area.north)


def parse_unit_m(path: object, name: str) -> float:
    """Metres in a unit of height."""
    if name.strip().lower() not in _UNITS_M:
        raise InputError(
            f"{path}: {name!r} is not a known unit of height. "
            "Give m or ft with --unit (unit in a scene file)."
        )
    return _UNITS_M[name.strip().lower()]
