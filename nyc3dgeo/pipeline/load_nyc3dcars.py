"""Writes the NYC3DCars release's photos, split and labels. The caller holds the transaction."""

import psycopg
from psycopg.types.json import Jsonb

from nyc3dgeo.load.names import PhotoNames
from nyc3dgeo.load.nyc3dcars import FOLDER, read_release, tables_folder
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.source import BoxSource, ReleaseSource
from nyc3dgeo.pipeline.load_labels import load_labels
from nyc3dgeo.pipeline.load_photos import load_photos
from nyc3dgeo.pipeline.loaded import Loaded


def load_nyc3dcars(conn: psycopg.Connection, source: ReleaseSource) -> Loaded:
    tables = tables_folder(source.path)
    release = read_release(tables)
    beside = tables.resolve().parent if tables.resolve().name == FOLDER else tables
    photos = PhotoSource.model_validate(
        {
            "path": source.photos or beside,
            "cameras": tables / "photos.csv",
            "height_above_ground_m": source.height_above_ground_m,
        }
    )
    source_id, count, skipped = load_photos(conn, photos, release.poses)
    labels = None
    if _store_splits(conn, source_id, release.splits):
        vehicles = BoxSource(path=tables / "vehicles.csv")
        labels = Loaded("labels", vehicles.path, *load_labels(conn, vehicles, release.vehicles))
    return Loaded("photos", photos.path, source_id, count, skipped=skipped, labels=labels)


def _store_splits(conn: psycopg.Connection, source_id: int, splits: dict[str, str]) -> bool:
    """Whether any of the source's photos has one."""
    own = conn.execute("SELECT name FROM photo WHERE source_id = %s AND active", [source_id])
    found = PhotoNames(name for (name,) in own).find_all(splits)
    by_name = {name: splits[written] for written, name in found.items() if name}
    query = "UPDATE photo SET split = %s::jsonb ->> name WHERE source_id = %s"
    conn.execute(query, [Jsonb(by_name), source_id])
    return bool(by_name)
