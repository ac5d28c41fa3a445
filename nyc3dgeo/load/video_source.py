"""The options of `load video`."""

from datetime import datetime

from pydantic import Field

from nyc3dgeo.load.photo_source import PhotoSource


class VideoSource(PhotoSource):
    fps: float = Field(2.0, gt=0, allow_inf_nan=False)
    start: str | datetime | None = None
