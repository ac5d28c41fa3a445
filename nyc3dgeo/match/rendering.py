"""A surface drawn in another view: local, global and fused (Guo et al., sections 3.3 and 3.4)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.propagation import best_labels
from nyc3dgeo.match.surface import Picture, Surface

N_LABELS = 16
_STEP = 16.0  # levels of 255 between labels
# The paper's const1, const2, const3 and sigma.
_LOCAL_WEIGHT, _GLOBAL_WEIGHT, _SMOOTHNESS, _GOOD_QUALITY = 1.0, 0.5, 0.05, 0.6
# Equation 8, by whether two sites share a part, then by whether their quality is good.
_SMOOTHNESS_FACTORS = np.array([[10, 1], [20, 2]])
_N_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Transfer:
    """Images of the target's size."""

    local: NDArray
    is_local: NDArray  # where the reference saw the surface
    quality: NDArray
    by_part: NDArray  # the global rendering
    parts: NDArray  # -1 off the shape
    overlap: NDArray  # on both the shape and the target's vehicle

    @classmethod
    def of(cls, reference: Surface, target: Picture) -> Transfer:
        layout = target.layout(reference.shape)
        texels, parts = layout.texels, layout.parts
        by_part = reference.part_colours.round().astype(np.uint8)[parts] * (parts >= 0)[..., None]
        is_local, quality = reference.is_seen[texels], reference.quality[texels]
        overlap = target.mask & (parts >= 0)
        return cls(reference.colours[texels], is_local, quality, by_part, parts, overlap)

    def simply_combined(self) -> NDArray:
        return np.where((self.quality >= _GOOD_QUALITY)[..., None], self.local, self.by_part)

    def fused(self) -> NDArray:
        """The piecewise MRF of equations 5 to 8, for each of red, green and blue."""
        local, by_part = (
            np.moveaxis(each, 2, 0).astype(np.float32) for each in (self.local, self.by_part)
        )
        offsets = _STEP * (np.arange(N_LABELS, dtype=np.float32) - N_LABELS // 2)[:, None, None]
        costs = _LOCAL_WEIGHT * self.quality * ((by_part - local)[:, None] + offsets) ** 2
        costs += _GLOBAL_WEIGHT * (1 - self.quality) * offsets**2
        down, across = _weights(self.parts, self.quality), _weights(self.parts.T, self.quality.T).T
        labels = best_labels(costs, by_part, _STEP, down, across, _N_ROUNDS)
        fused = np.moveaxis(by_part + offsets.ravel()[labels], 0, 2)
        return fused.clip(0, 255).astype(np.uint8)


def _weights(parts: NDArray, quality: NDArray) -> NDArray:
    """Between each site and the one below it."""
    is_same = parts[1:] == parts[:-1]
    is_good = np.minimum(quality[1:], quality[:-1]) >= _GOOD_QUALITY
    on_shape = np.minimum(parts[1:], parts[:-1]) >= 0
    return _SMOOTHNESS * _SMOOTHNESS_FACTORS[is_same.astype(int), is_good.astype(int)] * on_shape
