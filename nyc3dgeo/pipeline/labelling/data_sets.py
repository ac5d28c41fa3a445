"""The labels of finished photos, in the formats that other tools train on."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import psycopg
from psycopg.rows import dict_row

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.geometry.vehicle import TYPES
from nyc3dgeo.load.boxes.classes import IGNORE, car_truck_bus
from nyc3dgeo.load.boxes.model import BOX
from nyc3dgeo.pipeline.evaluate import labelled_photos
from nyc3dgeo.pipeline.labelling.reading import KEY, SHOWN, read_sheet
from nyc3dgeo.pipeline.labelling.sheet import Label
from nyc3dgeo.pipeline.labelling.standpoint import read_standpoint

_KITTI_CLASSES = {"van": "Van", "minivan": "Van", "truck": "Truck", "bus": "Bus"}
_KITTI_UNKNOWN = (-1, -1, -1, -1000, -1000, -1000, -10)


def coco(conn: psycopg.Connection) -> str:
    """A region that counts neither way is a crowd."""
    cursor, photo_ids = conn.cursor(row_factory=dict_row), finished(conn)
    images = cursor.execute(
        """SELECT id, photo AS file_name, width_px AS width, height_px AS height FROM photos
           WHERE id = ANY(%s) ORDER BY id""",
        [photo_ids],
    ).fetchall()
    labels = cursor.execute(
        "SELECT * FROM labels WHERE photo_id = ANY(%s) AND x2 > x1 ORDER BY id", [photo_ids]
    ).fetchall()
    # Our types keep their numbers from one export to the next.
    names = [*TYPES, *sorted({each["class"] for each in labels} - set(TYPES))]
    annotations = []
    for each in labels:
        x1, y1, x2, y2 = (each[name] for name in BOX)
        annotations.append(
            {
                "id": each["id"],
                "image_id": each["photo_id"],
                "category_id": names.index(each["class"]) + 1,
                "bbox": np.round([x1, y1, x2 - x1, y2 - y1], 2).tolist(),
                "area": round((x2 - x1) * (y2 - y1), 2),
                "iscrowd": int(each["class"] == IGNORE),
                "attributes": {
                    name: each[name]
                    for name in ("track", "occlusion", "truncated", "lon", "lat", "heading_deg")
                },
            }
        )
    categories = [{"id": number, "name": name} for number, name in enumerate(names, 1)]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})


def kitti(conn: psycopg.Connection) -> Iterator[tuple[str, str]]:
    """The name and the text of each file, in label_2/ and calib/."""
    taken: dict[str, str] = {}
    for photo_id in finished(conn):
        view = read_standpoint(conn, photo_id)
        sheet, name = read_sheet(conn, view), view.photo["name"]
        camera, file = (
            view.raised(sheet.camera_raise_m),
            str(PurePosixPath(name).with_suffix(".txt")),
        )
        if taken.setdefault(file, name) != name:
            raise InputError(f"{taken[file]} and {name} would share {file}. Rename one of them.")
        query = f"SELECT {KEY}, coalesce(truncated, 0), coalesce(occlusion, -1) FROM {SHOWN}"
        grades = {key: rest for key, *rest in conn.execute(query, {"photo": photo_id})}
        lines = (_kitti_line(camera, each, *grades[each.key]) for each in sheet.labels)
        yield f"label_2/{file}", "".join(lines)
        yield f"calib/{file}", _kitti_calibration(camera)


def finished(conn: psycopg.Connection) -> list[int]:
    if photo_ids := labelled_photos(conn):
        return photo_ids
    raise InputError(
        f"No photo in the database {conn.info.dbname} is labelled and done. Finish some in "
        "`nyc3dgeo serve`, or load a file with `nyc3dgeo load labels`."
    )


def _kitti_line(camera: Camera, label: Label, truncated: float, occlusion: float) -> str:
    alpha, solid = -10.0, _KITTI_UNKNOWN
    if label.pose:
        x, y, z = camera.to_camera(label.pose.position)
        rotation_y = _rotation_y(camera, label.pose.yaw)
        alpha = (rotation_y - np.arctan2(x, z) + np.pi) % (2 * np.pi) - np.pi
        solid = *label.pose.size_m[::-1], x, y, z, rotation_y  # type: ignore[assignment]
    usual = "Truck" if car_truck_bus(label.kind) == (0, 1, 0) else "Car"
    kind = "DontCare" if label.kind == IGNORE else _KITTI_CLASSES.get(label.kind, usual)
    numbers = " ".join(f"{each:.3f}" for each in (alpha, *(label.box or ()), *solid))
    return f"{kind} {truncated:.2f} {round(occlusion)} {numbers}\n"


def _rotation_y(camera: Camera, yaw: float) -> Any:
    """KITTI turns a vehicle about the camera's y axis. This turn has that heading on the map."""
    right, _, forward = camera.cam_from_world[:, :2]
    cos, sin = np.linalg.lstsq(np.column_stack([right, -forward]), [np.cos(yaw), np.sin(yaw)])[0]
    return np.arctan2(sin, cos)


def _kitti_calibration(camera: Camera) -> str:
    lens = camera.lens
    projection = [lens.focal_x_px, 0, lens.cx_px, 0, 0, lens.focal_y_px, lens.cy_px, 0, 0, 0, 1, 0]
    rows = dict.fromkeys(("P0", "P1", "P2", "P3"), projection) | {"R0_rect": [*np.eye(3).flat]}
    return "".join(f"{name}: {' '.join(f'{n:.6f}' for n in row)}\n" for name, row in rows.items())
