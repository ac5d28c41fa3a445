"""The options of map layers and elevation."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_core import PydanticCustomError

from nyc3dgeo.load.source import FileSource

Bounds = tuple[float, float, float, float]


def parse_bounds(value: Any) -> Bounds:
    """
    >>> parse_bounds("-74, 40.7,-73.9,40.8")
    (-74.0, 40.7, -73.9, 40.8)
    """
    parts = re.split(r"[,;\s]+", value.strip("[]() ")) if isinstance(value, str) else value
    try:
        west, south, east, north = map(float, parts)
        if -180 <= west < east <= 180 and -90 <= south < north <= 90:
            return west, south, east, north
    except TypeError, ValueError:
        pass
    raise PydanticCustomError(
        "bbox",
        "Give west,south,east,north in degrees of longitude and latitude, "
        "such as -73.99,40.75,-73.98,40.76",
    )


class MapSource(FileSource):
    bbox: Annotated[Bounds, BeforeValidator(parse_bounds)] | None = None


class VectorSource(MapSource):
    layer: str | None = None
    crs: str | None = None


class ElevationSource(VectorSource):
    unit: str | None = None


class OsmSource(MapSource):
    pass
