"""The options of photos and their cameras."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainValidator
from pydantic_core import PydanticCustomError

from nyc3dgeo.load.source import FileSource, ScenePath


class Origin(NamedTuple):
    lon: float
    lat: float
    heading_deg: float
    elevation_m: float | None = None


def _origin(given: Any) -> Origin | None:
    if given is None:
        return None
    try:
        origin = Origin(*map(float, given.split(",") if isinstance(given, str) else given))
        if all(abs(n or 0) <= most for n, most in zip(origin, (180, 90, 360, 9000), strict=True)):
            return origin
    except TypeError, ValueError:
        pass
    raise PydanticCustomError(
        "origin", "Give LON,LAT,HEADING in degrees with decimal points, such as -73.9857,40.7484,29"
    )


class PhotoSource(FileSource):
    cameras: ScenePath | None = None
    crs: str | None = None
    origin: Annotated[Origin | None, PlainValidator(_origin)] = None
    height_above_ground_m: float | None = Field(None, gt=0, allow_inf_nan=False)
    elevation_offset_m: float | None = Field(None, allow_inf_nan=False)
    mask: ScenePath | None = None
    position_accuracy_m: float | None = Field(None, ge=0, allow_inf_nan=False)
    angle_accuracy_deg: float | None = Field(None, ge=0, le=180)
    tilt_accuracy_deg: float | None = Field(None, ge=0, le=45)
