"""Loads one file or a whole scene, all or nothing."""

from pathlib import Path

import psycopg

from nyc3dgeo.db.settings import configure
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.scene import Scene
from nyc3dgeo.load.source import BoxSource, FileSource, ReleaseSource
from nyc3dgeo.load.traffic_sources import TrackSource, ZoneSource
from nyc3dgeo.load.video_source import VideoSource
from nyc3dgeo.pipeline import checks
from nyc3dgeo.pipeline.camera_heights import settle_camera_heights
from nyc3dgeo.pipeline.load_detections import load_detections, unload_detections
from nyc3dgeo.pipeline.load_labels import load_labels, supersede_labels
from nyc3dgeo.pipeline.load_map import MAP_TABLES, load_map
from nyc3dgeo.pipeline.load_nyc3dcars import load_nyc3dcars
from nyc3dgeo.pipeline.load_photos import load_photos
from nyc3dgeo.pipeline.load_video import load_video
from nyc3dgeo.pipeline.load_zones import load_zones
from nyc3dgeo.pipeline.loaded import Loaded
from nyc3dgeo.pipeline.traffic import follow_loads
lazy from nyc3dgeo.pipeline.load_tracks import load_tracks

_ROAD_KINDS = {"roadbed", "sidewalk", "median", "centerline", "osm"}
_DERIVED_TABLES = ("road_surface", "road_segment", "junction", "intersection", "mapped_area")


def load_source(conn: psycopg.Connection, kind: str, source: FileSource) -> Loaded:
    with conn.transaction():
        loaded = _load(conn, kind, source)
        checks.check_near_other_sources(conn, loaded.source_id)
        _finish(conn, [each for each in loaded.parts if each.changed], set(), among=None)
    return loaded


def load_scene(conn: psycopg.Connection, scene_file: Path, scene: Scene) -> list[Loaded]:
    """Mirror the scene: what it named before and no longer does is dropped or retired."""
    owner = str(scene_file.resolve())
    with conn.transaction():
        try:
            configure(conn, scene.crs, scene.timezone, scene.driving_side)
        except InputError as error:
            raise InputError(f"{scene_file}: {error}") from error
        conn.execute(
            """UPDATE photo SET active = false
               WHERE source_id IN (SELECT id FROM source WHERE scene = %s)""",
            [owner],
        )
        unload_detections(conn, _detections_dropped(conn, owner, scene))
        loaded = [part for each in scene.sources() for part in _load(conn, *each).parts]
        ids = [each.source_id for each in loaded]
        conn.execute("UPDATE source SET scene = %s WHERE id = ANY(%s)", [owner, ids])
        dropped = _drop_others(conn, owner, ids)
        _finish(conn, [each for each in loaded if each.changed], dropped, among=ids)
    return loaded


def _load(conn: psycopg.Connection, kind: str, source: FileSource) -> Loaded:
    if isinstance(source, ReleaseSource):
        return load_nyc3dcars(conn, source)
    if isinstance(source, VideoSource):
        source_id, count, skipped = load_video(conn, source)
        return Loaded(kind, source.path, source_id, count, skipped=skipped)
    if isinstance(source, PhotoSource):
        source_id, count, skipped = load_photos(conn, source)
        return Loaded(kind, source.path, source_id, count, skipped=skipped)
    if isinstance(source, ZoneSource):
        return Loaded(kind, source.path, *load_zones(conn, source))
    if isinstance(source, TrackSource):
        return Loaded(kind, source.path, *load_tracks(conn, source))
    if isinstance(source, BoxSource):
        if kind == "labels":
            return Loaded(kind, source.path, *load_labels(conn, source))
        return Loaded(kind, source.path, *load_detections(conn, source))
    return Loaded(kind, source.path, *load_map(conn, kind, source))


def _detections_dropped(conn: psycopg.Connection, owner: str, scene: Scene) -> list[Path]:
    query = "SELECT path FROM source WHERE kind = 'detections' AND scene = %s"
    kept = {source.path.resolve() for source in scene.detections}
    return [Path(path) for (path,) in conn.execute(query, [owner]) if Path(path) not in kept]


def _drop_others(conn: psycopg.Connection, owner: str, kept: list[int]) -> set[str]:
    """The kinds of map that lost a source. Photos and labels are never deleted."""
    others = "scene = %s AND id <> ALL(%s)"
    retired = conn.execute(
        f"UPDATE source SET fingerprint = NULL, area = NULL WHERE {others} RETURNING id",
        [owner, kept],
    )
    supersede_labels(conn, [source_id for (source_id,) in retired.fetchall()])
    dropped = conn.execute(
        f"DELETE FROM source WHERE {others} AND kind = ANY(%s) RETURNING kind",
        [owner, kept, [*MAP_TABLES, "zones", "tracks"]],
    )
    return {kind for (kind,) in dropped}


def _finish(
    conn: psycopg.Connection, written: list[Loaded], dropped: set[str], among: list[int] | None
) -> None:
    changed = {each.kind for each in written} | dropped
    # The planner needs the new tables' sizes before the first spatial join.
    tables = {"source", "camera", "photo", *(MAP_TABLES.get(kind, "label") for kind in changed)}
    conn.execute(f"ANALYZE {', '.join(sorted(tables))}")
    checks.check_map_meets_cameras(conn, among)
    if changed & {"photos", "video", "elevation"}:
        settle_camera_heights(conn)
    if changed & _ROAD_KINDS:
        conn.execute("SELECT rebuild_roads()")
        conn.execute(f"ANALYZE {', '.join(_DERIVED_TABLES)}")
    new_ids = [each.source_id for each in written]
    follow_loads(conn, roads=bool(changed & _ROAD_KINDS), kinds=changed, new_ids=new_ids)
