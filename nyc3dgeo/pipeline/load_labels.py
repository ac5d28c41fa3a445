"""Writes labels. The caller holds the transaction."""

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import dataset_hash
from nyc3dgeo.load.labels import read_labels
from nyc3dgeo.load.names import PhotoNames
from nyc3dgeo.load.source import FileSource
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source
from nyc3dgeo.progress import warn

_FARTHEST_M = 5000


def load_labels(conn: psycopg.Connection, source: FileSource) -> tuple[int, int]:
    """The source's id and its number of labels. Those of its earlier versions stay, superseded."""
    labels = read_labels(source.path)
    id_of: dict[str | None, int] = dict(conn.execute("SELECT photo, id FROM photos").fetchall())
    names = PhotoNames(map(str, id_of)).find_all(labels.photos)
    photo_ids = np.array([id_of.get(names[written], 0) for written in labels.photos])
    known = photo_ids > 0
    if not known.any():
        raise InputError(
            f"{source.path} labels no photo that is loaded; it names {labels.photos[0]!r}. "
            "Load the photos first, and make the names agree."
        )
    if not known.all():
        warn(
            f"{source.path}: left out {(~known).sum()} labels of photos that are not loaded, "
            f"such as {labels.photos[known.argmin()]!r}."
        )
    content = fingerprint(dataset_hash(source.path), photo_ids.tolist())
    source_id, changed = claim_source(conn, "labels", source.path, content=content)
    if changed:
        supersede_labels(conn, [source_id])
        crs = map_crs(conn)
        points = np.full(len(known), None, dtype=object)
        placed = ~np.isnan(labels.lonlat[:, 0])
        points[placed] = shapely.points(crs.from_lonlat(labels.lonlat[placed]))
        columns = {"photo_id": photo_ids, "geom": points, **labels.columns}
        rows = {name: values[known] for name, values in columns.items()}
        copy_columns(conn, "label", rows | {"source_id": source_id}, crs.srid)
        _refuse_distant(conn, source, source_id)
    return source_id, int(known.sum())


def supersede_labels(conn: psycopg.Connection, source_ids: list[int]) -> None:
    conn.execute(
        """UPDATE label SET superseded_at = now()
           WHERE source_id = ANY(%s) AND superseded_at IS NULL""",
        [source_ids],
    )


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
