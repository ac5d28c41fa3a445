"""The options of photos and their cameras."""

from pydantic import Field

from nyc3dgeo.load.source import FileSource, ScenePath


class PhotoSource(FileSource):
    cameras: ScenePath | None = None
    crs: str | None = None
    height_above_ground_m: float | None = Field(None, gt=0, allow_inf_nan=False)
