"""Each placement method, as a dialogue between its arrays and the database's geography."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.typing import NDArray

from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.place import confidence, paper
from nyc3dgeo.place.batch import Batch, Cues, Placements
from nyc3dgeo.place.photo_fit import fit_photos


@dataclass(frozen=True, eq=False)
class Sightings:
    batch: Batch  # with the cameras as the method took them
    placed: Placements  # a photo's are adjacent
    cues: Cues
    score: NDArray


def by_paper(geography: Geography, batch: Batch) -> Sightings:
    hypotheses = paper.hypotheses(batch)
    cues = geography.cues(batch, hypotheses)
    kept = paper.survivors(batch, hypotheses, cues.product)
    return Sightings(batch, hypotheses.take(kept), cues.take(kept), cues.product[kept])


def by_fit(geography: Geography, loaded: Batch) -> Sightings:
    fitted = fit_photos(loaded, geography.ground_m)
    batch, seen = fitted.batch, fitted.placements()
    score = confidence.scores(batch, seen, fitted.misfit())
    kept = confidence.survivors(batch, seen, score)
    guided = fitted.with_lanes(geography.lanes(seen.take(kept))).placements()
    placed = replace(guided, seen_yaw=seen.yaw).take(kept)
    return Sightings(batch, placed, geography.cues(batch, placed), score[kept])


METHODS: dict[str, Callable[[Geography, Batch], Sightings]] = {"fit": by_fit, "paper": by_paper}
