"""The detect stage: finds the vehicles in each photo that is new or changed."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import psycopg
from threadpoolctl import threadpool_limits

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.detect import CPU
from nyc3dgeo.detect.dpm import is_dpm
from nyc3dgeo.detect.models import Models
from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline.freshness import IS_DETECTED, fingerprint, ground_fingerprint
from nyc3dgeo.pipeline.given_boxes import GIVEN, GivenBoxes, given_boxes, needs_detector
from nyc3dgeo.pipeline.looking import Job, Seen, looking
from nyc3dgeo.pipeline.outlooks import (
    PHOTOS_AT_ONCE,
    read_outlooks,
    reopen_where_the_view_has_changed,
)
from nyc3dgeo.pipeline.stored import in_chunks
from nyc3dgeo.progress import track


@dataclass
class Detected:
    n_photos: int = 0
    skipped: list[str] = field(default_factory=list)


def detect_photos(conn: psycopg.Connection, models: Models | None = None) -> Detected:
    """Each photo commits by itself, so a run that is stopped goes on where it was."""
    models = models or Models()
    heads = models.heads_fingerprint()
    fingerprints = {GIVEN: fingerprint(GIVEN, heads), models.detector_name: ""}
    if needs_detector(conn):
        fingerprints[models.detector_name] = fingerprint(models.detector_fingerprint(), heads)
    reopen_where_the_view_has_changed(conn)
    pending = conn.execute(
        """SELECT p.id FROM photo p JOIN camera c ON c.id = p.camera_id
           WHERE active AND detect_fingerprint IS DISTINCT FROM
                 CASE WHEN boxes_source_id IS NULL THEN %s ELSE %s END || content_hash
           ORDER BY c.width_px, c.height_px, p.name""",
        [fingerprints[models.detector_name], fingerprints[GIVEN]],
    ).fetchall()
    report = Detected()
    if not pending:
        return report
    jobs = _jobs(conn, models, [photo_id for (photo_id,) in pending])
    # BLAS's own threads would only take the cores from the networks.
    with threadpool_limits(1, "blas"), closing(looking(models, jobs)) as looks:
        for job, seen in track(looks, "Detecting vehicles", len(pending)):
            try:
                name = models.detector_name if job.search else GIVEN
                _store(conn, job, seen(), name, fingerprints[name])
                report.n_photos += 1
            except InputError as error:
                if str(error) not in report.skipped[-1:]:  # a video's frames fail alike
                    report.skipped.append(str(error))
                _forget_if_replaced(conn, job.photo_id)
    conn.execute("ANALYZE detection")
    return report


def _jobs(
    conn: psycopg.Connection, models: Models, photo_ids: list[int]
) -> Iterator[tuple[Job, GivenBoxes | None]]:
    for chunk in in_chunks(photo_ids, PHOTOS_AT_ONCE):
        photos, outlooks = read_outlooks(conn, chunk)
        rows = photos.columns
        jobs, reuses = [], not is_dpm(models.detector_name)  # a frame's work for the next
        for i, outlook in enumerate(outlooks):
            # A GPU keeps up with a video as it is.
            is_brisk = outlook.is_fixed_video and models.device == CPU
            jobs.append(
                Job(
                    int(photos.ids[i]),
                    Path(rows["path"][i]),
                    rows["video_time_s"][i],
                    rows["content_hash"][i],
                    outlook.camera.lens.width_px,
                    None
                    if rows["has_boxes"][i]
                    else models.detector().plan(outlook, briskly=is_brisk),
                    int(rows["camera_id"][i]) if outlook.is_fixed_video and reuses else None,
                )
            )
        for job in sorted(jobs, key=attrgetter("order")):
            yield job, None if job.search else given_boxes(conn, job.photo_id)


def _store(conn: psycopg.Connection, job: Job, looked: Seen, name: str, inputs: str) -> None:
    found, seen, people = looked
    columns = dict(zip(("x1", "y1", "x2", "y2"), found.boxes.T, strict=True))
    columns |= {"photo_id": job.photo_id, "score": found.scores, **vars(seen)}
    columns["embedding"] = [row.tobytes() if row.any() else None for row in seen.embedding]
    searched = list(map(float, job.search.street.box)) if job.search else None
    with conn.transaction():
        # A photo that a crash loses is simply searched again.
        conn.execute("SET LOCAL synchronous_commit = off")
        conn.execute("DELETE FROM detection WHERE photo_id = %s", [job.photo_id])
        copy_columns(conn, "detection", columns)
        conn.execute(
            """UPDATE photo SET detector = %s, detect_fingerprint = %s || content_hash,
                                searched_box = %s, searched_scale = %s, people = %s,
                                searched_view = %s::text || camera_id, place_fingerprint = NULL
               WHERE id = %s""",
            [
                *(name, inputs, searched, job.search and job.search.sufficient_scale),
                None if people is None else people.ravel().tolist(),
                *(ground_fingerprint(conn) if is_dpm(name) else None, job.photo_id),
            ],
        )


def _forget_if_replaced(conn: psycopg.Connection, photo_id: int) -> None:
    """Vehicles found in an earlier version of the file are not in this one."""
    conn.execute(
        f"""WITH replaced AS (
               UPDATE photo SET detect_fingerprint = NULL, place_fingerprint = NULL
               WHERE id = %s AND NOT {IS_DETECTED} RETURNING id
           )
           DELETE FROM detection WHERE photo_id IN (SELECT id FROM replaced)""",
        [photo_id],
    )
