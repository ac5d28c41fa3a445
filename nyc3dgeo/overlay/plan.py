"""Which of many areas holds each of a million points."""

from collections.abc import Sequence

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize

_CELLS = 2048
_NONE, _ON_AN_EDGE = -1, -2


class Plan:
    """A grid answers for most points, and the polygons themselves for those near an edge."""

    def __init__(self, areas: Sequence[shapely.Geometry], square: shapely.Polygon) -> None:
        """A later area lies over an earlier one."""
        self._areas = [(index, area) for index, area in enumerate(areas) if not area.is_empty]
        shapely.prepare(list(areas))
        west, south, east, _ = square.bounds
        self._corner, self._cell_m = np.array([west, south]), (east - west) / _CELLS
        self._grid = np.full((_CELLS, _CELLS), _NONE, np.int16)
        insides = [(area, index) for index, area in self._areas]
        edges = [(area.boundary, _ON_AN_EDGE) for _, area in self._areas]
        if insides:
            to_map = Affine(self._cell_m, 0, west, 0, self._cell_m, south)
            rasterize(insides + edges, out=self._grid, transform=to_map, all_touched=True)

    def area_at(self, x: NDArray, y: NDArray) -> NDArray:
        """For points within the square, the index of the top area, or -1."""
        column, row = (
            ((along - start) / self._cell_m).astype(np.int32)
            for along, start in zip((x, y), self._corner, strict=True)
        )
        found = self._grid.take(row * _CELLS + column, mode="clip")
        unsure = np.flatnonzero(found == _ON_AN_EDGE)
        found[unsure], x, y = _NONE, x[unsure], y[unsure]
        is_open = np.ones(len(unsure), dtype=bool)
        for index, area in reversed(self._areas):
            west, south, east, north = area.bounds
            near = np.flatnonzero(is_open & (x >= west) & (x <= east) & (y >= south) & (y <= north))
            inside = near[shapely.intersects_xy(area, x[near], y[near])]
            found[unsure[inside]], is_open[inside] = index, False
        return found
