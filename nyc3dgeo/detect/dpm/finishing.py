"""The last two fits, both by scikit-learn: the box from the parts, and Platt's calibration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from nyc3dgeo.detect.dpm.examples import Examples
from nyc3dgeo.detect.dpm.mining import Belief, beliefs
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.pyramid import regions
from nyc3dgeo.detect.dpm.search import LEAST_SCORE, box_inputs, candidates

_SHRINKAGE = 30.0
# Crops cannot tell how common vehicles are. A street photo shows about this many plainly.
_VEHICLES_PER_PHOTO = 3


def with_box_weights(model: Model, found: Sequence[Belief]) -> Model:
    components = np.array([each.entries[0].component for each in found])
    shifts, edges = (np.array([getattr(b, name) for b in found]) for name in ("shifts", "to_label"))
    # Each example also teaches the twin, in the mirror.
    components = np.r_[components, model.twins[components]]
    inputs = box_inputs(np.concatenate([shifts, shifts[:, ::-1] * (-1, 1)]))
    edges = np.concatenate([edges, edges[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)])
    weights = np.zeros_like(model.box_weights)
    for own in np.unique(components):
        rows = components == own
        weights[own] = Ridge(_SHRINKAGE, fit_intercept=False).fit(inputs[rows], edges[rows]).coef_.T
    return replace(model, box_weights=weights)


def calibrated(model: Model, held_out: Examples) -> Model:
    """On the scores of held-out vehicles, and of the false alarms in held-out photos."""
    hits = np.array([each.score for each in beliefs(model, held_out.crops)])
    alarms = []
    for backdrop in held_out.backdrops:
        found = candidates(
            model, backdrop.image, regions(*backdrop.image.shape[1::-1])
        ).suppressed()
        alarms += list(found.scores[backdrop.is_background(found.boxes)])
    weight = _VEHICLES_PER_PHOTO * len(held_out.backdrops) / max(len(hits), 1)
    hits = hits[hits >= LEAST_SCORE]
    # One example at each margin keeps the fit finite where the two kinds do not meet.
    scores = np.r_[hits, 1, alarms, LEAST_SCORE]
    is_vehicle = np.arange(len(scores)) <= len(hits)
    weights = np.r_[np.full(len(hits), weight), np.ones(len(alarms) + 2)]
    fit = LogisticRegression(alpha=0.1).fit(scores[:, None], is_vehicle, weights)
    return replace(model, platt=np.r_[fit.coef_[0], fit.intercept_])
