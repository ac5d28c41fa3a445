"""From cues to the probability of one vehicle, at even prior odds.

`benchmarks/recognition.py` fits the numbers: a weight for each cue, then an offset.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from nyc3dgeo.geometry.vehicle import angle_between_deg

ODDS = {
    "paper": (20.0, 0.0, 0.0, -12.0),  # the paper's measure, the circumstances
    "quick": (2.0, 8.0, -5.0),  # colours, pooled patches
    "full": (0.0, 2.0, 11.0, 0.0, 0.0, -6.0),  # the measure, colours, patches, the circumstances
}

N_CIRCUMSTANCES = 2

_SAME_SIDE_DEG = 30.0
_SHARP_PX = 100.0


def probability(name: str, cues: ArrayLike) -> NDArray:
    *weights, offset = ODDS[name]
    return expit(np.dot(cues, weights) + offset)


def colour_cue(cosine: ArrayLike) -> NDArray:
    """Each halving of the distance between two histograms is as much evidence as the last."""
    return -np.log(1.001 - np.minimum(cosine, 1))


def circumstances(azimuths_deg: ArrayLike, sizes_px: ArrayLike) -> list[float]:
    """Any two vehicles look more alike from one side, mirrored or not, and if both are small."""
    turn_deg = np.ptp(angle_between_deg(azimuths_deg, 0))
    return [np.exp(-turn_deg / _SAME_SIDE_DEG), max(np.log(_SHARP_PX / np.max(sizes_px)), 0)]
