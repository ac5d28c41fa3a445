"""Bins of colour, for histograms and correlograms."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from nyc3dgeo.shapes.mesh import unit

# Bins are even below this chroma and wider above it, because most paints are nearly grey.
_DULL, _MOST_VIVID = 8.0, 110.0
_BLUR_BINS = 0.6
# Under 1, a colour counts more for being there than for its area, which changes with the side.
_AREA_POWER = 0.4


@dataclass(frozen=True)
class Palette:
    n_lightnesses: int
    n_tints: int  # along each of CIELAB's a and b

    def __len__(self) -> int:
        return self.n_lightnesses * self.n_tints**2

    def bins(self, image: NDArray) -> NDArray:
        lab = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        lightness, a, b = cv2.split(lab)
        # Shade scales a and b with L + 16, so this is the chroma at middling lightness.
        chroma = np.hypot(a, b).clip(1e-6)
        radius = np.arcsinh(chroma * 66 / (lightness + 16) / _DULL) / np.arcsinh(
            _MOST_VIVID / _DULL
        )
        shares = (lightness / 100, (1 + a / chroma * radius) / 2, (1 + b / chroma * radius) / 2)
        places = [
            (share * count).astype(int) for share, count in zip(shares, self._shape, strict=True)
        ]
        return np.ravel_multi_index(places, self._shape, mode="clip")

    def signature(self, counts: NDArray) -> NDArray:
        """A unit vector for (..., bins) counts. Near colours overlap."""
        cells = counts.astype(np.float32).reshape(-1, *self._shape)
        return unit(gaussian_filter(cells, _BLUR_BINS, axes=(1, 2, 3)).ravel() ** _AREA_POWER)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.n_lightnesses, self.n_tints, self.n_tints
