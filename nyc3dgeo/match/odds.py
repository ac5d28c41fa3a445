"""From cues to the probability of one vehicle, at even prior odds.

`benchmarks/recognition.py` fits the numbers: a weight for each cue, then an offset.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from nyc3dgeo.geometry.vehicle import angle_between_deg

ODDS = {
    # The paper's measure, the circumstances.
    "paper": (12.18, -0.28, -1.93, -7.32),
    # Colours, pooled patches.
    "quick": (2.49, 6.12, -4.22),
    # The paper's measure, colours, patches, the circumstances.
    "full": (2.4, 1.87, 14.38, -1.19, -2.52, -7.35),
}

_SAME_SIDE_DEG = 30.0
_SHARP_PX = 100.0


def probability(name: str, cues: ArrayLike) -> NDArray:
    *weights, offset = ODDS[name]
    return expit(np.dot(cues, weights) + offset)


def colour_cue(cosine: ArrayLike) -> NDArray:
    """Each halving of the distance between two histograms is as much evidence as the last."""
    return -np.log(1.001 - np.minimum(cosine, 1))


def patch_cue(agreement: float, by_colour: float) -> float:
    """One model of car in two paints is two cars, so patches say only as much as colours allow."""
    return min(agreement, 0.3 + 0.15 * by_colour)


def circumstances(azimuths_deg: list[float], sizes_px: list[float]) -> list[float]:
    """Any two vehicles look more alike from one side, mirrored or not, and if both are small."""
    turn_deg = np.ptp(angle_between_deg(azimuths_deg, 0))
    return [np.exp(-turn_deg / _SAME_SIDE_DEG), max(np.log(_SHARP_PX / max(sizes_px)), 0)]
