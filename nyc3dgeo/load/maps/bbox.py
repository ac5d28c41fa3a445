"""The part of a file that --bbox asks for."""

from collections.abc import Sequence

import numpy as np
import shapely
from pyproj import CRS

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, reproject
from nyc3dgeo.load.maps.options import Bounds, MapSource


def outline_in(bbox: Bounds, crs: CRS) -> shapely.Polygon:
    """Parallels and meridians bend in a projection, so the sides get points of their own."""
    box = shapely.box(*bbox)
    corners = shapely.get_coordinates(box.segmentize(box.length / 64))
    projected = reproject(corners, LONLAT, crs)
    if not np.isfinite(projected).all():
        raise InputError(
            f"--bbox {_spelled(bbox)} lies outside the coordinate system {crs.name}. "
            "Give west,south,east,north, longitude first."
        )
    return shapely.Polygon(projected)


def nothing_within(source: MapSource, a_place: Sequence[float], crs: CRS) -> InputError:
    """`a_place` is any point of the file, in `crs`."""
    assert source.bbox is not None
    lon, lat = reproject(a_place, crs, LONLAT)
    if abs(lon) <= 180 and abs(lat) <= 90:
        hint = f"Part of it is at lon {lon:.4f}, lat {lat:.4f}. Give west,south,east,north there."
    else:
        hint = "Its coordinates lie outside its coordinate system: give the right one with --crs."
    return InputError(f"{source.path} has nothing within --bbox {_spelled(source.bbox)}. {hint}")


def _spelled(bbox: Bounds) -> str:
    return ",".join(map(str, bbox))
