"""Platt calibration: from a detector's own score to the probability of a real vehicle."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

# The slope and offset on the score's logit. `benchmarks/calibration.py` fits them.
PLATT = {"facebook/detr-resnet-50": (0.84, -1.72)}
# Boxes below this are most of all boxes and seldom vehicles, so they get little work.
PLAUSIBLE = 0.3


def score_logits(scores: NDArray) -> NDArray:
    return logit(np.clip(scores, 1e-6, 1 - 1e-6))


def visual_scores(detector: str, scores: NDArray) -> NDArray:
    """A detector that has not been calibrated is taken at its word."""
    slope, offset = PLATT.get(detector, (1.0, 0.0))
    return expit(slope * score_logits(scores) + offset)
