"""Writes labels. The caller holds the transaction."""

import numpy as np
import pandas as pd
import psycopg
import shapely

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.load.boxes.classes import IGNORE, is_unknown
from nyc3dgeo.load.boxes.model import BOX, IN_CAMERA, LABEL_NUMBERS, LONLAT, Boxes
from nyc3dgeo.load.source import BoxSource, FileSource
from nyc3dgeo.pipeline.boxes import boxes_in_photos, vehicles_among
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source
from nyc3dgeo.progress import say
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.pipeline.stored import read_photos

_FARTHEST_M = 5000
_SAME_BOX_PX = 1


def load_labels(
    conn: psycopg.Connection, source: BoxSource, boxes: Boxes | None = None
) -> tuple[int, int]:
    """The source's id and its number of labels. Those of its earlier versions stay, superseded.

    `boxes` are those of `source.path`, if the caller has read them.
    """
    covered, rows = boxes_in_photos(conn, source, boxes)
    is_vehicle = vehicles_among(source, rows, "will count neither way")
    rows.loc[rows["class"].map(is_unknown).astype(bool), "class"] = IGNORE
    rows = rows[is_vehicle | (rows["class"] == IGNORE)].reset_index(drop=True)
    n_labels, crs = len(rows), map_crs(conn)
    rows[["x", "y"]] = crs.from_lonlat(rows[LONLAT]).reshape(-1, 2)
    _place_by_cameras(conn, crs, rows)
    rows["heading_deg"] %= 360
    # An empty region says that a photo was labelled, and holds no vehicle.
    empty = pd.DataFrame({"photo_id": np.setdiff1d(covered, rows.photo_id), "class": IGNORE})
    rows = pd.concat([rows, empty.assign(**dict.fromkeys(BOX, 0.0))], ignore_index=True)

    stored = ["photo_id", "track", "class", *LABEL_NUMBERS]
    content = fingerprint(pd.util.hash_pandas_object(rows[[*stored, "x", "y"]]).tolist())
    source_id, changed = claim_source(conn, "labels", source.path, content=content)
    if changed:
        supersede_labels(conn, [source_id])
        points = np.full(len(rows), None, dtype=object)
        placed = np.isfinite(rows.x)
        points[placed] = shapely.points(rows.loc[placed, ["x", "y"]])
        columns = {name: rows[name].tolist() for name in stored}
        copy_columns(conn, "label", columns | {"geom": points, "source_id": source_id}, crs.srid)
        _refuse_distant(conn, source, source_id)
        _supersede_repeated(conn, source, source_id)
        query = "SELECT FROM sheet WHERE photo_id = ANY(%s)"
        if n_edited := conn.execute(query, [rows.photo_id.unique().tolist()]).rowcount:
            say(
                f"{source.path} does not apply to {counted(n_edited, 'photo')} whose labels were "
                "edited in `nyc3dgeo serve`."
            )
    return source_id, n_labels


def supersede_labels(conn: psycopg.Connection, source_ids: list[int]) -> None:
    conn.execute(
        """UPDATE label SET superseded_at = now()
           WHERE source_id = ANY(%s) AND superseded_at IS NULL""",
        [source_ids],
    )


def _supersede_repeated(conn: psycopg.Connection, source: FileSource, source_id: int) -> None:
    """A file that repeats another's boxes is a new version of it, saved under a new name."""
    conn.execute("ANALYZE label")
    for other_id, other in conn.execute(
        """SELECT DISTINCT s.id, s.path FROM label own
           JOIN label l ON l.photo_id = own.photo_id AND l.source_id <> own.source_id
           JOIN source s ON s.id = l.source_id
           WHERE own.source_id = %s AND own.class <> %s
             AND own.superseded_at IS NULL AND l.superseded_at IS NULL
             AND greatest(abs(l.x1 - own.x1), abs(l.y1 - own.y1),
                          abs(l.x2 - own.x2), abs(l.y2 - own.y2)) <= %s""",
        [source_id, IGNORE, _SAME_BOX_PX],
    ).fetchall():
        conn.execute(
            """UPDATE label SET superseded_at = now()
               WHERE source_id = %s AND superseded_at IS NULL AND photo_id IN (
                   SELECT photo_id FROM label WHERE source_id = %s AND superseded_at IS NULL)""",
            [other_id, source_id],
        )
        # So that loading the other file again brings its labels back.
        conn.execute("UPDATE source SET fingerprint = NULL WHERE id = %s", [other_id])
        say(f"{source.path} repeats boxes of {other}, so it supersedes it in the photos it names.")


def _refuse_distant(conn: psycopg.Connection, source: FileSource, source_id: int) -> None:
    for (name,) in conn.execute(
        """SELECT p.name FROM label l JOIN photo p ON p.id = l.photo_id
           JOIN camera c ON c.id = p.camera_id
           WHERE l.source_id = %s AND superseded_at IS NULL AND NOT ST_DWithin(l.geom, c.geom, %s)
           LIMIT 1""",
        [source_id, _FARTHEST_M],
    ):
        raise InputError(
            f"{source.path} puts a vehicle of {name} over {_FARTHEST_M // 1000} km from its "
            "camera. Correct its lon and lat, which may be swapped, or leave both empty."
        )


def _place_by_cameras(conn: psycopg.Connection, crs: MapCRS, rows: pd.DataFrame) -> None:
    """Fills in the place and heading of labels that are given in their camera's axes."""
    own = rows[rows.rotation_y.notna()]
    if own.empty:
        return
    photos = read_photos(conn, own.photo_id.unique().tolist())
    photo = np.searchsorted(photos.ids, own.photo_id)
    eyes = np.array([camera.position for camera in photos.cameras])[photo]
    cam_from_world = np.array([camera.cam_from_world for camera in photos.cameras])[photo]
    position = eyes + np.einsum("nij,ni->nj", cam_from_world, own[IN_CAMERA].to_numpy())
    angle = own.rotation_y.to_numpy()[:, None]
    nose = np.cos(angle) * cam_from_world[:, 0] - np.sin(angle) * cam_from_world[:, 2]
    xy, yaw = position[:, :2], np.arctan2(nose[:, 1], nose[:, 0])
    rows.loc[own.index, ["x", "y"]] = xy
    rows.loc[own.index, "elevation_m"] = np.where(photos.has_datum[photo], position[:, 2], np.nan)
    rows.loc[own.index, "heading_deg"] = crs.heading_deg(xy, yaw)
