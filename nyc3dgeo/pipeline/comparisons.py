"""Answers joining's doubts with the matcher, which is loaded only if there are any."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import psycopg
from joblib import cpu_count
from numpy.typing import NDArray

from nyc3dgeo.pipeline.stored import in_chunks
from nyc3dgeo.progress import track, warn
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.match.matcher import Matcher, View
lazy from nyc3dgeo.pipeline.glimpses import read_glimpses

_AT_ONCE = 100  # which bounds the memory


def compare(
    conn: psycopg.Connection,
    sighting_ids: NDArray,
    name: str,
    device: str,
    questions: Sequence[tuple[list[int], list[int]]],
) -> NDArray:
    """For pairs of sets of rows, the probability that each is one vehicle; NaN if none shows."""
    matcher = Matcher(name, device)
    answers: list[float] = []
    unread: set[int] = set()
    with ThreadPoolExecutor(cpu_count()) as pool:
        for chunk in track(in_chunks(questions, _AT_ONCE), "Comparing look-alikes"):
            rows = sorted({row for question in chunk for side in question for row in side})
            looks: dict[int, Future[View]] = {}
            # A photo's rows are adjacent, and a few at a time keep the pool busy meanwhile.
            for some in in_chunks(rows, 4):
                glimpses = read_glimpses(conn, sighting_ids[list(some)].tolist())
                for row, glimpse in zip(some, glimpses, strict=True):
                    if glimpse:
                        looks[row] = pool.submit(matcher.look, glimpse)
            unread |= set(rows) - looks.keys()
            views = {row: look.result() for row, look in looks.items() if look.result().is_usable}
            answers += pool.map(partial(_answer, matcher, views), chunk)
    if unread:
        warn(
            f"The photos of {counted(len(unread), 'sighting')} are missing or have changed, so "
            "some doubtful links were judged without them. Load the photos again from where they "
            "are now, then run `nyc3dgeo match`."
        )
    return np.array(answers)


def _answer(matcher: Matcher, views: dict[int, View], question: Sequence[list[int]]) -> float:
    one, other = ([views[row] for row in side if row in views] for side in question)
    return matcher.probability(one, other) if one and other else np.nan
