"""Scene files. Each table holds the options of the `load` command of the same name."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import read_text, require
from nyc3dgeo.load.maps.options import ElevationSource, OsmSource, VectorSource
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.source import BoxSource, FileSource, Options, ReleaseSource
from nyc3dgeo.load.traffic_sources import TrackSource, ZoneSource
from nyc3dgeo.load.video_source import VideoSource

# [roadbed] names one file, and [[roadbed]] each of several.
_OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Vectors = Annotated[list[VectorSource], _OneOrMore]
_Boxes = Annotated[list[BoxSource], _OneOrMore]


class Scene(Options):
    title: str | None = None
    crs: str | None = None
    timezone: str | None = None
    driving_side: Literal["left", "right"] | None = None
    photos: Annotated[list[PhotoSource], _OneOrMore] = []
    video: Annotated[list[VideoSource], _OneOrMore] = []
    nyc3dcars: Annotated[list[ReleaseSource], _OneOrMore] = []
    roadbed: _Vectors = []
    sidewalk: _Vectors = []
    median: _Vectors = []
    buildings: _Vectors = []
    centerline: _Vectors = []
    osm: Annotated[list[OsmSource], _OneOrMore] = []
    elevation: Annotated[list[ElevationSource], _OneOrMore] = []
    zones: Annotated[list[ZoneSource], _OneOrMore] = []
    tracks: Annotated[list[TrackSource], _OneOrMore] = []
    detections: _Boxes = []
    labels: _Boxes = []

    def sources(self) -> list[tuple[str, FileSource]]:
        """Each kind and source, photos first and labels last."""
        return [(kind, each) for kind, value in self if isinstance(value, list) for each in value]


_TABLES: dict[str, type[FileSource]] = {
    "photos": PhotoSource,
    "video": VideoSource,
    "nyc3dcars": ReleaseSource,
    "elevation": ElevationSource,
    "osm": OsmSource,
    "zones": ZoneSource,
    "tracks": TrackSource,
    "detections": BoxSource,
    "labels": BoxSource,
}


def scene_file(path: Path) -> Path:
    return path / "scene.toml" if path.is_dir() else path


def read_scene(path: Path) -> Scene:
    try:
        scene = Scene.model_validate(tomllib.loads(read_text(path)), context=path.parent)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Put text in straight "quotes", '
            "and write paths with forward slashes."
        ) from error
    except pydantic.ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(first)}") from error
    if not (scene.photos or scene.video or scene.tracks or scene.nyc3dcars):
        raise InputError(f"{path}: add a [photos] table with a path, or [video] or [tracks].")
    for _, source in scene.sources():
        _require_files(source, path)
    return scene


def source_of(kind: str, options: dict[str, object]) -> FileSource:
    """One table's worth of options, from a command line or from Python."""
    kinds = [name for name, field in Scene.model_fields.items() if field.default == []]
    if kind not in kinds:
        raise InputError(f"{kind!r} is not a kind of source. Give one of {', '.join(kinds)}.")
    try:
        source = _TABLES.get(kind, VectorSource).model_validate(options)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            raise InputError(_explain({**problem, "loc": [kind, *problem["loc"]]})) from error
        option = f"--{problem['loc'][0]}".replace("_", "-")
        raise InputError(_explain({**problem, "loc": [option]})) from error
    _require_files(source, None)
    return source


def _require_files(source: FileSource, named_in: Path | None) -> None:
    for _, option in source:
        if isinstance(option, Path):
            require(option, named_in)


def _explain(problem: Any) -> str:
    *table, key = [part for part in problem["loc"] if isinstance(part, str)]
    where = f" under [{table[0]}]" if table else ""
    if problem["type"] == "extra_forbidden":
        known = list((_TABLES.get(table[0], VectorSource) if table else Scene).model_fields)
        if table and key in Scene.model_fields:
            return f"unknown key {key!r}{where}. Move it above the first table."
        guess = difflib.get_close_matches(key.lower(), known, n=1)
        remedy = f"Did you mean {guess[0]}?" if guess else "Remove it."
        return f"unknown key {key!r}{where}. {remedy} The keys are {', '.join(known)}."
    if problem["type"] == "missing":
        return f"{key} is missing{where}. Add it."
    if problem["type"] == "model_type":
        return f'{key} must be a table. Write [{key}], and path = "..." below it.'
    return f"{key}{where} is {problem['input']!r}. {problem['msg']}."
