"""What the heads take and answer. Each answer is a probability for each of a few bins."""

import numpy as np

from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG
from nyc3dgeo.shapes.designs import DESIGNS

FEATURE_SIZE = 4 * 384

# In the order of a box's coordinates.
EDGES = ("left", "top", "right", "bottom")
# How far the whole vehicle reaches past an edge, as a share of the box: finely near zero.
REACHES = 0.03 * np.sinh(0.4 * np.arange(-6, 12))

BIN_COUNTS = {"azimuth": len(AZIMUTHS_DEG), "shape": len(DESIGNS)} | dict.fromkeys(
    EDGES, len(REACHES)
)
