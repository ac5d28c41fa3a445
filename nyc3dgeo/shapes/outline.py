"""The few vertices that decide a shape's bounding box in any photo."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

MAX_POINTS = 96

_DIRECTION_COUNT = 600


def outline(vertices: NDArray) -> NDArray:
    """A mirror-symmetric subset of a mirror-symmetric mesh's convex hull.

    Each side of a box in a photo is a plane that touches the mesh, so the subset only has to
    reach nearly as far as the mesh in every direction. Each step mends the worst shortfall.
    """
    left = vertices[vertices[:, 1] >= 0]
    reach = _leftward_directions() @ left.T.astype(np.float32)
    farthest = reach.argmax(axis=1)
    shortfall_of = reach[np.arange(len(reach)), farthest] - reach[:, farthest].T
    chosen = list(range(5))
    shortfall = shortfall_of[chosen].min(axis=0)
    while len(chosen) < MAX_POINTS // 2:
        chosen.append(int(shortfall.argmax()))
        shortfall = np.minimum(shortfall, shortfall_of[chosen[-1]])
    half = left[np.unique(farthest[chosen])]
    return np.concatenate([half, half[half[:, 1] > 0] * (1, -1, 1)])


@cache
def _leftward_directions() -> NDArray:
    """The five axes, which keep the extents exact, then an even spiral over the half sphere."""
    steps = np.arange(_DIRECTION_COUNT) + 0.5
    y, angle = steps / _DIRECTION_COUNT, steps * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - y * y)
    spiral = np.stack([radius * np.cos(angle), y, radius * np.sin(angle)], axis=-1)
    return np.concatenate([np.eye(3), -np.eye(3)[::2], spiral]).astype(np.float32)
