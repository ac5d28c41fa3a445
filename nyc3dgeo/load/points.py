"""Pixels paired with places on the map: a CSV, or the `.points` of QGIS's georeferencer."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, height_unit_m, in_new_york, reproject
from nyc3dgeo.load.crs import file_crs, parse_crs
from nyc3dgeo.load.files import read_text
from nyc3dgeo.load.table import Table, read_table
from nyc3dgeo.rows import Rows

_SYNONYMS = {
    "x_px": ("pixel_x", "source_x", "image_x", "px", "u", "col", "x"),
    "y_px": ("pixel_y", "source_y", "image_y", "py", "v", "row", "y"),
    "lon": ("longitude", "lng", "long"),
    "lat": ("latitude",),
    "map_x": ("easting", "east", "x"),
    "map_y": ("northing", "north", "y"),
    "map_z": ("z", "elevation"),
    "name": ("point", "label", "id"),
}
_HEIGHTS = ("elevation_m", "height_above_ground_m")
_UNCLEAR_HEIGHTS = ("height", "height_m", "alt", "altitude", "altitude_m", "z_m")


@dataclass(frozen=True, eq=False)
class Points(Rows):
    names: NDArray
    pixels: NDArray
    lonlat: NDArray
    elevation_m: NDArray  # NaN where the file gives none
    height_above_ground_m: NDArray


def points_table(path: Path) -> Table:
    return read_table(path, ("x_px", "y_px"), _SYNONYMS)


def read_points(path: Path, size_px: tuple[int, int], crs: str | None = None) -> Points:
    table = points_table(path)
    for name in filter(table.has, _UNCLEAR_HEIGHTS):
        raise InputError(
            f"{path} has a column {name}, which may count from sea level or from the ground. "
            "Rename it elevation_m or height_above_ground_m."
        )
    table.refuse_misspelt((*_SYNONYMS, *_HEIGHTS))
    enabled = [row for row, on in enumerate(table.numbers("enable")) if on != 0]
    names = [name or str(row + 1) for row, name in enumerate(table.text("name"))]
    pixels = np.column_stack([table.numbers(name, required=True) for name in ("x_px", "y_px")])
    if (pixels[enabled, 1] <= 0).all():  # QGIS counts upward from the top
        pixels[:, 1] *= -1
    for row in enabled:
        if not ((pixels[row] >= -1) & (pixels[row] <= np.add(size_px, 1))).all():
            raise table.error(
                row,
                "pixel {:g}, {:g} lies outside the photo, which is {}×{} as displayed. Click the "
                "photo at its full size and upright.".format(*pixels[row], *size_px),
            )
    lonlat, unit_m = _places(table, crs)
    elevation_m = table.numbers("elevation_m", low=-500, high=9000)
    elevation_m = np.where(np.isnan(elevation_m), table.numbers("map_z") * unit_m, elevation_m)
    above_m = np.nan_to_num(table.numbers("height_above_ground_m", low=0, high=1000))
    points = Points(np.array(names), pixels, lonlat, elevation_m, above_m)
    return points.take(np.array(enabled, dtype=int))


def _places(table: Table, named: str | None) -> tuple[NDArray, float]:
    """Longitude and latitude, and the metres in a unit of `map_z`."""
    if table.has("lon") and table.has("lat"):
        columns, crs = ("lon", "lat"), LONLAT
    elif table.has("map_x") and table.has("map_y"):
        columns, crs = ("map_x", "map_y"), file_crs(table.path, _declared_crs(table.path), named)
    else:
        raise InputError(
            f"{table.path} has no places. Add the columns lon and lat, or map_x and map_y."
        )
    given = np.column_stack([table.numbers(name, required=True) for name in columns])
    lonlat = reproject(given, crs, LONLAT)
    for row, (lon, lat) in enumerate(lonlat):
        if not (abs(lon) <= 180 and abs(lat) <= 90) or in_new_york(lat, lon):
            raise table.error(
                row,
                f"{given[row, 0]:g}, {given[row, 1]:g} is no likely place in {crs.name}. The two "
                "may be swapped, or be map_x and map_y in another coordinate system (--crs).",
            )
    return lonlat, height_unit_m(crs)


def _declared_crs(path: Path) -> CRS | None:
    line = re.search(r"^#CRS:(.*\S)", read_text(path), re.MULTILINE)
    try:
        return parse_crs(line[1]) if line else None
    except InputError:  # which leaves --crs to name it
        return None
