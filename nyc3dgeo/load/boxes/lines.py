"""YOLO and KITTI: a text file for each photo, with a line for each object."""

from pathlib import Path

import numpy as np
import yaml

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes.model import BOX, FRACTIONS, IN_CAMERA, SIZE, Boxes, Frame, names_within
from nyc3dgeo.load.files import read_text

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")

_YOLO_FIELDS, _KITTI_FIELDS = (5, 6), (15, 16)
_KITTI_NOWHERE = -1000


def read_lines(folder: Path, files: list[Path]) -> Boxes:
    frames: list[Frame] = []
    rows: list[dict[str, object]] = []
    for file in files:
        lines = {n: line.split() for n, line in enumerate(read_text(file).splitlines(), 1)}
        lines = {n: fields for n, fields in lines.items() if fields and fields[0][0] != "#"}
        is_yolo = any(len(fields) in _YOLO_FIELDS for fields in lines.values())
        offset_m = np.zeros(3) if is_yolo else _colour_camera_offset_m(file)
        for number, (name, *fields) in lines.items():
            origin = f"{file}, line {number}"
            try:
                values = list(map(float, fields))
            except ValueError:
                values = []
            if len(values) + 1 not in (_YOLO_FIELDS if is_yolo else _KITTI_FIELDS):
                raise InputError(
                    f"{origin} is neither YOLO's box (a class, 4 numbers and perhaps a score) nor "
                    "KITTI's label_2 (a class, 14 numbers and perhaps a score). Correct the line, "
                    "or move the file away."
                )
            box = _yolo(origin, values) if is_yolo else _kitti(values, offset_m)
            rows.append({"frame": len(frames), "origin": origin, "class": name, **box})
        frames.append(Frame(names_within(folder, file), FRACTIONS if is_yolo else None))
    return Boxes.of(frames, rows, _names_near(folder))


def read_class_names(path: Path) -> dict[str, str]:
    """By number, from a name on each line or from the `names` of a data set's YAML."""
    text = read_text(path)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return {str(number): name for number, name in enumerate(text.strip().splitlines())}
    try:
        content = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML. Correct it, or move it away.") from error
    names = content.get("names") if isinstance(content, dict) else None
    pairs = names.items() if isinstance(names, dict) else enumerate(names or ())
    return {str(number): str(name) for number, name in pairs}


def _names_near(folder: Path) -> dict[str, str]:
    """A data set keeps its list at the top, up to two folders above the labels."""
    for place in (folder, *folder.resolve().parents[:2]):
        for file in (place / name for name in (*CLASS_LISTS, "data.yaml", "dataset.yaml")):
            if file.is_file() and (names := read_class_names(file)):
                return names
    return {}


def _yolo(origin: str, values: list[float]) -> dict[str, float]:
    centre, size = np.array(values[:2]), np.array(values[2:4])
    if max(values[:4]) > 2:
        raise InputError(f"{origin}: YOLO's boxes are fractions of the photo. Give no pixels.")
    corners = (*(centre - size / 2), *(centre + size / 2))
    return dict(zip([*BOX, "score"], [*corners, *values[4:]], strict=False))


def _kitti(values: list[float], offset_m: np.ndarray) -> dict[str, float]:
    truncated, occlusion, _, *box, height, width, length = values[:10]
    row = dict(zip([*BOX, "score"], [*box, *values[14:]], strict=False))
    row |= {"truncated": truncated, "occlusion": occlusion}
    if min(height, width, length) > 0 and _KITTI_NOWHERE not in values[10:13]:
        row |= dict(zip(SIZE, (length, width, height), strict=True))
        row |= dict(zip(IN_CAMERA, values[10:13] + offset_m, strict=True))
        row["rotation_y"] = values[13]
    return row


def _colour_camera_offset_m(file: Path) -> np.ndarray:
    """KITTI measures from a grey camera 6 cm beside the one that took `image_2`."""
    calibration = file.resolve().parent.parent / "calib" / file.name
    for line in read_text(calibration).splitlines() if calibration.is_file() else ():
        if line.startswith("P2:"):
            try:
                projection = np.array(line.split()[1:], dtype=float).reshape(3, 4)
                return np.linalg.solve(projection[:, :3], projection[:, 3])
            except ValueError as error:
                raise InputError(f"{calibration}: P2 is not a camera. Copy it again.") from error
    return np.zeros(3)
