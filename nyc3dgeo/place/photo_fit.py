"""Fits all the vehicles of each photo: first each by its size, then with what the others tell."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place import CONFIDENT, confidence
from nyc3dgeo.place.batch import Batch
from nyc3dgeo.place.candidates import likely_distance_m
from nyc3dgeo.place.feedback import Correction, feedback
from nyc3dgeo.place.fit import Fit, fit
from nyc3dgeo.place.ground import ground, patches
from nyc3dgeo.place.occlusion import occlusion

# A tilt this doubtful may be too far off to correct in one step.
_ROUGH_TILT_DEG = 2.0
_ROUNDS_FOR_A_ROUGH_TILT = 3


def fit_photos(loaded: Batch, heights_at: Callable[[NDArray], NDArray]) -> Fit:
    """The fit's own batch has the corrected cameras. `heights_at` reads the raster."""
    is_rough = np.zeros(len(loaded.cameras), dtype=bool)
    is_rough[loaded.photo] = loaded.tilt_accuracy_deg > _ROUGH_TILT_DEG
    whole = Correction.none(loaded)
    for _ in range(_ROUNDS_FOR_A_ROUGH_TILT if is_rough.any() else 1):
        so_far = whole.only(is_rough)
        batch = so_far.applied(loaded)
        strips = patches(batch, likely_distance_m(batch))
        terrain = ground(batch, strips, heights_at(strips.points))
        by_size = fit(batch, terrain)
        placed = by_size.placements()
        score = confidence.scores(batch, placed, np.zeros(len(batch)))
        is_solid = np.isin(placed.detection, confidence.survivors(batch, placed, score))
        is_solid &= score >= CONFIDENT
        offset, covariance = placed.position - batch.eyes, by_size.summary[2]
        whole, terrain = feedback(batch, terrain, offset, covariance, score * is_solid, so_far)
    corrected = replace(
        whole.applied(loaded), tilt_accuracy_deg=whole.tilt_accuracy_deg[batch.photo]
    )
    return fit(corrected, terrain, occlusion(batch, placed, is_solid).hidden_edges)
