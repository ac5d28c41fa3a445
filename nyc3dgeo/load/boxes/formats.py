"""Tells which format a file or a folder of boxes is in."""

from pathlib import Path

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes.coco import read_coco
from nyc3dgeo.load.boxes.lines import CLASS_LISTS, read_lines
from nyc3dgeo.load.boxes.model import Boxes
from nyc3dgeo.load.boxes.spreadsheet import read_csv_boxes
from nyc3dgeo.load.boxes.voc import read_voc
from nyc3dgeo.load.files import read_text, require

_NOT_BOXES = {*CLASS_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt", "license.txt"}


def read_boxes(path: Path, images: Path | None = None) -> Boxes:
    require(path)
    if path.is_dir():
        return _read_folder(path)
    match path.suffix.lower():
        case ".json":
            return read_coco(path, images)
        case ".xml":
            return read_voc(path.parent, [path])
        case ".txt" if "x1" not in (text := read_text(path).lower()) and "xmin" not in text:
            return read_lines(path.parent, [path])
    return read_csv_boxes(path)


def _read_folder(folder: Path) -> Boxes:
    if (folder / "label_2").is_dir():
        folder /= "label_2"
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and file.name.lower() not in _NOT_BOXES
        and not file.name.lower().startswith("readme")
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    for suffix, reader in ((".xml", read_voc), (".txt", read_lines)):
        if own := [file for file in files if file.suffix.lower() == suffix]:
            return reader(folder, own)
    raise InputError(
        f"{folder} holds no boxes. Give a CSV file, a COCO JSON file, or a folder with a VOC "
        "(.xml), YOLO or KITTI (.txt) file for each photo."
    )
