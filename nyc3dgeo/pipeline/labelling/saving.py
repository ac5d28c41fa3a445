"""Saves a photo's sheet, unless someone else has changed it since it was read."""

from typing import Any

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.bulk import to_ewkb
from nyc3dgeo.errors import ConflictError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.boxes.classes import IGNORE
from nyc3dgeo.load.boxes.model import BOX, SIZE
from nyc3dgeo.overlay.occlusion import occlusion_level
from nyc3dgeo.pipeline.labelling.reading import KEY, SHEET_COLUMNS, SHOWN, read_sheet
from nyc3dgeo.pipeline.labelling.sheet import Label, Pose, Sheet
from nyc3dgeo.pipeline.labelling.standpoint import Standpoint
from nyc3dgeo.pipeline.labelling.visibility import box_in_frame, visible_fractions

_FROM_A_FILE = f"""photo_id, track, class, {", ".join((*BOX, *SIZE))}, occlusion, truncated, geom,
                   elevation_m, heading_deg, range_m"""
_OWN = "photo_id = %(photo_id)s AND source_id IS NULL"
_EMPTY = Label(key="empty", kind=IGNORE, origin="drawn", box=(0, 0, 0, 0))


def save_sheet(
    conn: psycopg.Connection, view: Standpoint, sheet: Sheet, base: str, editor: str
) -> str:
    """The new version. `base` is the one that was edited.

    An `editor` may save over its own last save, whose answer may never have reached it.
    """
    photo_id, camera = int(view.photo["id"]), view.raised(sheet.camera_raise_m)
    with conn.transaction():
        conn.execute(
            "SELECT pg_advisory_xact_lock(hashtext('nyc3dgeo sheet'), %s::int)", [photo_id]
        )
        stored = read_sheet(conn, view)
        query = "SELECT saved_by, saved_version FROM sheet WHERE photo_id = %s"
        last = conn.execute(query, [photo_id]).fetchone()
        if stored.version != base and last != (editor, stored.version):
            raise ConflictError(
                f"Someone else has changed the labels or the camera of {view.photo['name']}."
            )
        if last is None:
            _take_over(conn, photo_id)
        _write_answers(conn, photo_id, sheet)
        labels = sheet.labels or [_EMPTY] * sheet.is_done
        conn.execute(
            f"""UPDATE label SET superseded_at = now()
                WHERE {_OWN} AND superseded_at IS NULL AND {KEY} <> ALL(%(keys)s)""",
            {"photo_id": photo_id, "keys": [label.key for label in labels]},
        )
        before = {label.key: label for label in stored.labels}
        for label in labels:
            if label != before.get(label.key):
                _write(conn, photo_id, _columns(view, camera, label, before.get(label.key)))
        _suggest_occlusion(conn, view, camera, sheet.labels)
        version = read_sheet(conn, view).version
        conn.execute(
            "UPDATE sheet SET (saved_by, saved_version) = (%s, %s) WHERE photo_id = %s",
            [editor, version, photo_id],
        )
    return version


def _take_over(conn: psycopg.Connection, photo_id: int) -> None:
    """From now on the photo has copies of its file's labels, which no load replaces."""
    conn.execute(
        f"""INSERT INTO label (key, origin, {_FROM_A_FILE})
            SELECT id, 'file', {_FROM_A_FILE} FROM {SHOWN} AND source_id IS NOT NULL ORDER BY id""",
        {"photo": photo_id},
    )


def _write_answers(conn: psycopg.Connection, photo_id: int, sheet: Sheet) -> None:
    values = sheet.model_dump(mode="json", include=set(SHEET_COLUMNS))
    names, cells = ", ".join(values), ", ".join(f"%({name})s" for name in values)
    conn.execute(
        f"""INSERT INTO sheet (photo_id, {names}) VALUES (%(photo_id)s, {cells})
            ON CONFLICT (photo_id) DO UPDATE SET ({names}, saved_at) = ({cells}, now())""",
        values | {"photo_id": photo_id},
    )


def _columns(
    view: Standpoint, camera: Camera, label: Label, before: Label | None
) -> dict[str, Any]:
    """What a file said of the pose stays as it is until the vehicle is moved."""
    columns = label.model_dump(exclude={"kind", "pose", "box"})
    columns |= {"class": label.kind, "visible_fraction": None, "superseded_at": None}
    box = label.box
    if label.pose and not (before and before.pose == label.pose and box):
        own, columns["truncated"] = box_in_frame(camera, label.pose.posed)
        columns |= _pose_columns(view, label.pose)
        box = box or own
    assert box
    size_px = camera.lens.width_px, camera.lens.height_px
    corners = np.sort(np.reshape(box, (2, 2)), axis=0).clip(0, size_px)
    return columns | dict(zip(BOX, corners.ravel().tolist(), strict=True))


def _pose_columns(view: Standpoint, pose: Pose) -> dict[str, Any]:
    crs, (x, y, z_m) = view.geography.crs, pose.position
    return {
        "shape": pose.shape,
        "geom": to_ewkb(shapely.Point(x, y), crs.srid),
        "elevation_m": z_m if view.has_datum else None,
        "below_camera_m": float(view.camera.position[2] - z_m),
        "heading_deg": float(crs.heading_deg((x, y), pose.yaw)),
        "range_m": None,
        **dict(zip(SIZE, pose.size_m, strict=True)),
    }


def _write(conn: psycopg.Connection, photo_id: int, columns: dict[str, Any]) -> None:
    names, cells = ", ".join(columns), ", ".join(f"%({name})s" for name in columns)
    values = columns | {"photo_id": photo_id}
    update = f"UPDATE label SET ({names}) = ({cells}) WHERE {_OWN} AND {KEY} = %(key)s"
    if not conn.execute(update, values).rowcount:
        conn.execute(
            f"INSERT INTO label (photo_id, {names}) VALUES (%(photo_id)s, {cells})", values
        )


def _suggest_occlusion(
    conn: psycopg.Connection, view: Standpoint, camera: Camera, labels: list[Label]
) -> None:
    """For those that no person has graded. Any vehicle that moves may hide or show another."""
    posed = {label.key: label.pose.posed for label in labels if label.pose}
    ours = [label for label in labels if label.origin != "file" or label.is_adjusted]
    open_keys = {label.key for label in ours if label.occlusion is None} & posed.keys()
    if not open_keys:
        return
    shares = zip(posed, visible_fractions(view, camera, list(posed.values())), strict=True)
    conn.cursor().executemany(
        f"""UPDATE label SET occlusion = %(level)s, visible_fraction = %(share)s
            WHERE {_OWN} AND {KEY} = %(key)s""",
        [
            {"photo_id": int(view.photo["id"]), "key": key, "share": share}
            | {"level": occlusion_level(share)}
            for key, share in shares
            if key in open_keys
        ],
    )
