"""The product from Python. The commands make these same calls."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

lazy import psycopg
lazy from geopandas import GeoDataFrame

from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.output import MOST_PICTURES
lazy from nyc3dgeo.db.catalogue import database_for_scene
lazy from nyc3dgeo.db.connection import open_database
lazy from nyc3dgeo.db.settings import configure, read_settings
lazy from nyc3dgeo.detect.models import Models
lazy from nyc3dgeo.load.scene import read_scene, scene_file, source_of
lazy from nyc3dgeo.output.files import require_writable
lazy from nyc3dgeo.pipeline.freshness import warn_if_stale, warn_if_unmatched
lazy from nyc3dgeo.pipeline.layers import read_layer
lazy from nyc3dgeo.pipeline.load import load_source
lazy from nyc3dgeo.pipeline.loaded import Loaded
lazy from nyc3dgeo.pipeline.overlay import Overlays, draw_overlays
lazy from nyc3dgeo.pipeline.queries import Asked, plain_rows, read_query, run_query
lazy from nyc3dgeo.pipeline.query_needs import warn_of_what_is_missing
lazy from nyc3dgeo.pipeline.run import Outcome, run_scene
lazy from nyc3dgeo.progress import say, warn


@dataclass(frozen=True, repr=False)  # a URL may hold a password
class Database:
    """A name in the embedded server, or a postgresql:// URL. Each call connects for itself."""

    name: str | None = None

    @classmethod
    def for_scene(cls, scene: str | Path) -> Database:
        """The one that `run` uses without --db."""
        path = scene_file(Path(scene))
        read_scene(path)
        title = path.resolve().parent.name if path.stem == "scene" else path.stem
        return cls(database_for_scene(path, title))

    def init(
        self, crs: str | None = None, timezone: str | None = None, driving_side: str | None = None
    ) -> None:
        with open_database(self.name, write=True, create=True) as conn:
            zone = read_settings(conn).timezone
            configure(conn, crs, timezone, driving_side)
            timed = "SELECT FROM photos UNION ALL SELECT FROM vehicles LIMIT 1"
            if read_settings(conn).timezone != zone and conn.execute(timed).rowcount:
                warn("Load the photos again, and any tracks, to read their times in this zone.")
            say(f"The database {conn.info.dbname} is ready.")

    def load(self, kind: str, path: str | Path, /, **options: object) -> Loaded:
        """The options are those of `nyc3dgeo load KIND`, with underscores."""
        source = source_of(kind, {"path": path, **options})
        with open_database(self.name, write=True, create=True) as conn:
            return load_source(conn, kind, source)

    def run(
        self,
        scene: str | Path,
        out: str | Path,
        *,
        detector: str = DEFAULT_DETECTOR,
        heads: Path | None = None,
        device: str = CPU,
        method: str = "fit",
        matcher: str | None = None,
        min_score: float = 0.5,
        pictures: int = MOST_PICTURES,
    ) -> Outcome:
        path = scene_file(Path(scene))
        described = read_scene(path)
        require_writable(Path(out))
        options: dict[str, Any] = {"method": method, "matcher": matcher, "min_score": min_score}
        options["most_pictures"] = pictures
        with open_database(self.name, write=True, create=True) as conn:
            models = Models(detector, heads, device)
            return run_scene(conn, path, described, Path(out), models=models, **options)

    def query(
        self,
        name: str,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        area: Any = None,
        every: str | timedelta | None = None,
        **thresholds: object,
    ) -> GeoDataFrame:
        """A traffic query's rows, in the database's CRS and time zone."""
        with self.connect() as conn:
            frame = read_query(conn, name, since, until, area, every, **thresholds)
            warn_of_what_is_missing(conn, name, len(frame))
        return frame

    def rows(
        self,
        name: str,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        area: Any = None,
        every: str | timedelta | None = None,
        **thresholds: object,
    ) -> tuple[list[str], list[dict[str, object]]]:
        """`query` as column names and plain rows, with no geometry and no wait for pandas."""
        with self.connect() as conn:
            cursor = run_query(conn, name, Asked(since, until, area, every), thresholds)
            warn_of_what_is_missing(conn, name, cursor.rowcount)
            return plain_rows(conn, cursor)

    def layer(self, name: str, *, min_score: float = 0.5) -> GeoDataFrame:
        """Any layer that `export` writes."""
        with self.connect() as conn:
            frame = read_layer(conn, name, min_score)
            if name in ("sightings", "footprints"):
                warn_if_stale(conn)
            elif name in ("vehicles", "tracks", "track_points", "stops"):
                warn_if_unmatched(conn)
        return frame

    def overlay(
        self, out: str | Path, photos: Iterable[str | Path] | str | Path = (), **options: Any
    ) -> Overlays:
        """The options are `kinds`, `layers`, `min_score` and `speed`."""
        with self.connect() as conn:
            drawn = draw_overlays(conn, out, photos, **options)
            if "shapes" in options.get("layers", "shapes"):
                warn_if_stale(conn)
        return drawn

    @contextmanager
    def connect(self) -> Iterator[psycopg.Connection]:
        """For SQL of your own, with the views on the search path."""
        with open_database(self.name) as conn:
            yield conn
