"""What the options of every kind of source share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


def _beside_scene(path: Path, info: ValidationInfo) -> Path:
    return info.context / Path(str(path).replace("\\", "/")).expanduser() if info.context else path


ScenePath = Annotated[Path, AfterValidator(_beside_scene)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class FileSource(Options):
    path: ScenePath


class BoxSource(FileSource):
    """Labels or detections."""

    classes: str = ""
    images: ScenePath | None = None


class ReleaseSource(FileSource):
    """The NYC3DCars release."""

    photos: ScenePath | None = None
    height_above_ground_m: float | None = Field(None, gt=0, allow_inf_nan=False)
