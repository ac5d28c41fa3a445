"""Pascal VOC: an XML file for each photo."""

from pathlib import Path
from xml.etree import ElementTree

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes.model import BOX, Boxes, Frame, names_within
from nyc3dgeo.load.files import read_text

_CORNERS = dict(zip(BOX, ("xmin", "ymin", "xmax", "ymax"), strict=True))
# The first level that is not scored.
_DIFFICULT_OCCLUSION = 2


def read_voc(folder: Path, files: list[Path]) -> Boxes:
    frames: list[Frame] = []
    rows: list[dict[str, object]] = []
    for file in files:
        try:
            frame, objects = _read(file, names_within(folder, file))
        except (ElementTree.ParseError, ValueError) as error:
            raise InputError(
                f"{file} is not a Pascal VOC annotation ({error}). Export it again, or remove it."
            ) from error
        rows += [{"frame": len(frames), **each} for each in objects]
        frames.append(frame)
    return Boxes.of(frames, rows)


def _read(file: Path, names: tuple[str, ...]) -> tuple[Frame, list[dict[str, object]]]:
    root = ElementTree.fromstring(read_text(file).lstrip())
    if root.tag != "annotation":
        raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
    width, height = _number(root, "size/width"), _number(root, "size/height")
    # The name inside goes stale when photos and their files are renamed together.
    names = (*names, root.findtext("filename", "").strip())
    objects: list[dict[str, object]] = [
        {
            "origin": f"{file}, object {number}",
            "class": each.findtext("name", ""),
            **{ours: _number(each, f"bndbox/{tag}") for ours, tag in _CORNERS.items()},
            "truncated": _number(each, "truncated"),
            "occlusion": _DIFFICULT_OCCLUSION if _number(each, "difficult") else None,
            "score": _number(each, "score", "confidence"),
        }
        for number, each in enumerate(root.iterfind("object"), 1)
    ]
    return Frame(names, (width, height) if width and height else None), objects


def _number(element: ElementTree.Element, *tags: str) -> float | None:
    texts = (element.findtext(tag, "").strip() for tag in tags)
    return next((float(text) for text in texts if text not in ("", "Unspecified")), None)
