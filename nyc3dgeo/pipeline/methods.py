"""Each placement method, as a dialogue between its arrays and the database's geography."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.typing import NDArray

from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.place import confidence, ground, paper
from nyc3dgeo.place.batch import Batch, Cues, Placements
from nyc3dgeo.place.candidates import likely_distance_m
from nyc3dgeo.place.fit import fit


@dataclass(frozen=True, eq=False)
class Sightings:
    placed: Placements
    cues: Cues
    score: NDArray


def by_paper(geography: Geography, batch: Batch) -> Sightings:
    hypotheses = paper.hypotheses(batch)
    cues = geography.cues(batch, hypotheses)
    kept = paper.survivors(batch, hypotheses, cues.product)
    return Sightings(hypotheses.take(kept), cues.take(kept), cues.product[kept])


def by_fit(geography: Geography, batch: Batch) -> Sightings:
    strips = ground.patches(batch, likely_distance_m(batch))
    fitted = fit(batch, strips, ground.ground(batch, strips, geography.ground_m(strips.points)))
    seen = fitted.placements()
    score = confidence.scores(batch, seen, fitted.misfit())
    kept = confidence.survivors(batch, seen, score)
    guided = fitted.with_lanes(geography.lanes(seen.take(kept))).placements()
    placed = replace(guided, seen_yaw=seen.yaw).take(kept)
    return Sightings(placed, geography.cues(batch, placed), score[kept])


METHODS: dict[str, Callable[[Geography, Batch], Sightings]] = {"fit": by_fit, "paper": by_paper}
