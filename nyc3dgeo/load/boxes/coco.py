"""COCO's JSON: a data set with its images and annotations, or a detector's list of results."""

from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import AliasChoices, BaseModel, Field

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes.model import Boxes, Frame
from nyc3dgeo.load.files import read_text


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Category(BaseModel):
    id: int
    name: str


class _Annotation(BaseModel):
    image_id: int | str
    bbox: tuple[float, float, float, float]
    category_id: int | None = None
    score: Annotated[float | None, Field(validation_alias=AliasChoices("score", "confidence"))] = (
        None
    )
    iscrowd: bool = False
    file_name: str | None = None


class _DataSet(BaseModel):
    images: list[_Image] = []
    categories: list[_Category] = []
    annotations: list[_Annotation] = []


def read_coco(path: Path, images: Path | None = None) -> Boxes:
    """`images` is the data set that a list of results refers to."""
    own = _parsed(path)
    index = _parsed(images) if images else own
    frames = {
        str(image.id): Frame(
            (image.file_name,),
            (image.width, image.height) if image.width and image.height else None,
        )
        for image in index.images
    }
    for each in own.annotations:
        if not index.images:
            frames[str(each.image_id)] = Frame((each.file_name or str(each.image_id),))
        elif str(each.image_id) not in frames:
            raise InputError(
                f"{path} has a box in image {each.image_id}, which {images or path} does not "
                "list. Add the image, or remove the box."
            )
    frame_of = {image_id: number for number, image_id in enumerate(frames)}
    rows = [
        {
            "frame": frame_of[str(each.image_id)],
            "origin": f"{path}, box {number}",
            "class": "" if each.category_id is None else str(each.category_id),
            "x1": each.bbox[0],
            "y1": each.bbox[1],
            "x2": each.bbox[0] + each.bbox[2],
            "y2": each.bbox[1] + each.bbox[3],
            "score": each.score,
        }
        | ({"class": "ignore"} if each.iscrowd else {})
        for number, each in enumerate(own.annotations, 1)
    ]
    return Boxes.of(list(frames.values()), rows, {str(c.id): c.name for c in index.categories})


def _parsed(path: Path) -> _DataSet:
    try:
        content = pydantic.TypeAdapter(Any).validate_json(read_text(path))
        parsed = _DataSet.model_validate(
            {"annotations": content} if isinstance(content, list) else content
        )
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise InputError(f"{path} is not COCO JSON ({cause}). Export it as COCO.") from error
    if not parsed.images and not parsed.annotations:
        raise InputError(f"{path} lists no images and no boxes. Export it as COCO.")
    return parsed
