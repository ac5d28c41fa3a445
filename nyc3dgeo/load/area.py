"""An area as a user gives it: four bounds, WKT, or a file of polygons."""

import re
from pathlib import Path

import geopandas
import numpy as np
import shapely
from pydantic_core import PydanticCustomError
from pyproj import CRS

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, in_new_york
from nyc3dgeo.load.maps.bbox import outline_in
from nyc3dgeo.load.maps.features import keep_dimension
from nyc3dgeo.load.maps.options import parse_bounds
from nyc3dgeo.load.maps.vector import read_every_layer

FORMS = "west,south,east,north in degrees, a WKT polygon in degrees, or a file of polygons"


def read_area(text: str, crs: CRS) -> shapely.Geometry:
    """One MultiPolygon in `crs`."""
    if re.match(r"\s*(multi)?polygon\s*\(", text, re.IGNORECASE):
        return area_in(shapely.from_wkt(text, on_invalid="ignore"), crs)
    if re.fullmatch(r"[-+\d\s.,;()\[\]]+", text):
        try:
            return area_in(outline_in(parse_bounds(text), LONLAT), crs)
        except PydanticCustomError as error:
            raise InputError(f"The area is {text!r}. {error}.") from None
    if not Path(text).exists():
        raise InputError(f"The area {text!r} is not a file that exists. Give {FORMS}.")
    parts = [
        geopandas.GeoSeries(features.geometries, crs=features.crs).to_crs(crs).to_numpy()
        for _, features in read_every_layer(Path(text))
    ]
    return _polygons(np.concatenate([np.empty(0, dtype=object), *parts]), text)


def area_in(lonlat: shapely.Geometry | None, crs: CRS) -> shapely.Geometry:
    area = _polygons(np.array([lonlat]), "The area")
    lon, lat = area.centroid.coords[0]
    if abs(lon) > 180 or abs(lat) > 90 or in_new_york(lat, lon):
        raise InputError(f"The area lies at {lon:g}, {lat:g}. Give degrees, longitude first.")
    return geopandas.GeoSeries([area], crs=LONLAT).to_crs(crs).iloc[0]


def _polygons(geometries: np.ndarray, origin: str) -> shapely.Geometry:
    area = shapely.union_all(keep_dimension(shapely.force_2d(geometries), 2))
    if area.is_empty:
        raise InputError(f"{origin} holds no valid polygon. Give {FORMS}.")
    return shapely.multipolygons(shapely.get_parts(area))
