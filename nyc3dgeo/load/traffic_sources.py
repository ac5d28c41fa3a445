"""The options of `load zones` and `load tracks`."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo

from nyc3dgeo.load.source import FileSource


def _area(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, list):
        return ",".join(map(str, value))
    beside_scene = info.context and isinstance(value, str) and info.context / value
    return str(beside_scene) if beside_scene and beside_scene.suffix[1:].isalpha() else value


class ZoneSource(FileSource):
    layer: str | None = None
    crs: str | None = None
    kind: str | None = None


class TrackSource(FileSource):
    start: str | datetime | None = None
    area: Annotated[str | None, BeforeValidator(_area)] = None
    classes: str = ""
    error_m: float = Field(0.5, ge=0, allow_inf_nan=False)
    max_gap_s: float | None = Field(None, gt=0)
