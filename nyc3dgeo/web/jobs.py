"""Places and matches again in the background, after a correction or a new camera."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.pipeline.freshness import count_stale
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.progress import console
from nyc3dgeo.wording import counted


@dataclass
class Catchup:
    """Each stage commits whole steps, so stopping the server halfway loses nothing."""

    db: str | None
    _queue: SimpleQueue[Future[str]] = field(default_factory=SimpleQueue)
    _latest: Future[str] | None = None

    def __post_init__(self) -> None:
        Thread(target=self._work, daemon=True).start()

    def request(self) -> None:
        self._latest = Future()
        self._queue.put(self._latest)

    @property
    def status(self) -> dict[str, object]:
        latest = self._latest
        is_busy = bool(latest and not latest.done())
        return {"is_busy": is_busy, "note": latest.result() if latest and not is_busy else ""}

    def _work(self) -> None:
        while outcome := self._queue.get():
            try:
                outcome.set_result(self._catch_up())
            except Exception as error:
                console.print_exception()
                outcome.set_result(f"Saved, but the vehicles could not be updated: {error}")

    def _catch_up(self) -> str:
        """By the method and the matcher that made what is there."""
        with open_database(self.db, write=True) as conn:
            ((method, matcher),) = conn.execute(
                """SELECT (SELECT method FROM sighting WHERE photo_id IS NOT NULL
                           ORDER BY id DESC LIMIT 1), matcher FROM settings"""
            )
            place_photos(conn, method or "fit")
            match_sightings(conn, matcher)
            if waiting := count_stale(conn)[0]:
                return f"Run `nyc3dgeo detect` to search {counted(waiting, 'photo')} for vehicles."
        return ""
