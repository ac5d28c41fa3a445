"""All that a person has said of one photo. It is read and saved whole."""

import hashlib
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.designs import DESIGNS
from nyc3dgeo.shapes.raster import PosedShape

type Box = tuple[float, float, float, float]
type Text = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]
type Side = Annotated[float, Field(gt=0)]


class Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class Pose(Strict):
    """In the axes of the photo's camera position: the map's grid, and yaw in radians."""

    shape: str
    position: tuple[float, float, float]
    yaw: float
    size_m: tuple[Side, Side, Side]

    @field_validator("shape")
    @classmethod
    def _is_ours(cls, name: str) -> str:
        if name not in {design.name for design in DESIGNS}:
            raise ValueError(f"there is no shape named {name!r}")
        return name

    @property
    def posed(self) -> PosedShape:
        return PosedShape(shape_named(self.shape), self.position, self.yaw, np.array(self.size_m))


class Label(Strict):
    key: Text  # it stays through edits and undoing
    kind: Text  # the column `class`
    origin: Literal["drawn", "suggestion", "file", "click"]
    is_adjusted: bool = False
    track: Text | None = None
    pose: Pose | None = None
    box: Box | None = None  # None asks for the shape's own
    is_box_corrected: bool = False
    occlusion: Annotated[float, Field(ge=-1, le=10)] | None = None  # None asks for a suggestion


class Sheet(Strict):
    camera_id: int | None = None  # so that a new camera makes a new version
    labels: Annotated[list[Label], Field(max_length=5000)] = []
    settled: list[Box] = []  # the boxes of suggestions that were accepted or dismissed
    is_done: bool = False
    light: Literal["day", "night"] | None = None
    has_bad_ground: bool = False
    has_no_ground: bool = False
    defect: Text | None = None
    camera_raise_m: Annotated[float, Field(ge=-1000, le=1000)] = 0

    @field_validator("labels")
    @classmethod
    def _are_distinct_and_placed(cls, labels: list[Label]) -> list[Label]:
        if len({label.key for label in labels}) < len(labels):
            raise ValueError("two labels share a key")
        if any(label.box is None and label.pose is None for label in labels):
            raise ValueError("a label has neither a box nor a pose")
        return labels

    @property
    def version(self) -> str:
        """Of the content, so that it also shows a change that was made in SQL or QGIS."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]
