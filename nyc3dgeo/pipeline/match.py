"""The match stage: joins the confident sightings into vehicles."""

from dataclasses import replace
from functools import partial

import numpy as np
import psycopg
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nyc3dgeo.detect import CPU
from nyc3dgeo.detect.dpm import is_dpm
from nyc3dgeo.match.joining.fusion import fuse
from nyc3dgeo.match.joining.linking import Told, join
from nyc3dgeo.match.joining.second_look import SecondLook
from nyc3dgeo.pipeline.comparisons import compare
from nyc3dgeo.pipeline.corrections import apply_rejections, read_corrections
from nyc3dgeo.pipeline.freshness import is_matched, match_fingerprint
from nyc3dgeo.pipeline.observations import read_observed
from nyc3dgeo.pipeline.traffic import trace_new_looks, trace_photos
from nyc3dgeo.pipeline.vehicle_rows import keep_only, write_vehicles
from nyc3dgeo.progress import say


def match_sightings(
    conn: psycopg.Connection, matcher: str | None = None, device: str = CPU, *, again: bool = False
) -> None:
    """All or nothing. `again` does it even if the vehicles are up to date."""
    matcher = matcher or _usual_matcher(conn)
    apply_rejections(conn)
    if not again and is_matched(conn, matcher):
        trace_new_looks(conn)
        return
    say("Matching vehicles...")
    inputs, corrections = match_fingerprint(conn), read_corrections(conn)
    stored, seen = read_observed(conn)
    if matcher == "paper":  # which uses nothing that was trained
        seen = replace(seen, embedding=np.zeros_like(seen.embedding))
    told = Told(*(_rows_of(corrections[kind], stored.id) for kind in ("same", "different")))
    second_look = SecondLook(partial(compare, conn, stored.id, matcher, device))
    # On these small matrices BLAS's own threads only spin.
    with threadpool_limits(1, "blas"), conn.transaction():
        if len(seen):
            groups, links = join(seen, second_look, told)
            write_vehicles(conn, stored, seen, groups, links, fuse(seen, groups))
        else:
            keep_only(conn, [])
        conn.execute("UPDATE settings SET matcher = %s, match_fingerprint = %s", [matcher, inputs])
        conn.execute("ANALYZE track_point, link, sighting (vehicle_id)")
        trace_photos(conn)


def _usual_matcher(conn: psycopg.Connection) -> str:
    """Whoever has used only the part model has downloaded nothing, and need not now."""
    detectors = conn.execute("SELECT DISTINCT detector FROM photo WHERE active AND detector <> ''")
    return "paper" if all(is_dpm(name) for (name,) in detectors) else "full"


def _rows_of(pairs: NDArray, ids: NDArray) -> NDArray:
    by_id = np.argsort(ids)
    return by_id[np.searchsorted(ids[by_id], pairs[np.isin(pairs, ids).all(axis=1)])]
