"""The report's map, as SVG paths in metres from its top-left corner."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.geometry.vehicle import turn

MOST_ON_THE_MAP = 5000

_MARGIN_M = 15.0
_ASPECT = 16 / 9
_ARROW = np.array([(-0.7, 0.6), (0.5, 0.0), (-0.7, -0.6)])
_POINTED_OUTLINE = np.array([(2, 0), (1.4, 2), (-2, 2), (-2, -2), (1.4, -2), (2, 0)]) / 4
_VIEW_CONE = np.array([(0.0, 0.0), (2.6, 1.2), (2.6, -1.2), (0.0, 0.0)])


@dataclass(frozen=True)
class MapFrame:
    west: float
    north: float
    width_m: float
    height_m: float

    @classmethod
    def around(cls, cameras: NDArray, vehicles: NDArray) -> MapFrame:
        """The farthest few vehicles may fall outside, so that they do not shrink the rest."""
        ends = np.percentile(vehicles, [3, 97], axis=0) if len(vehicles) > 30 else vehicles
        points = np.vstack([cameras, ends])
        low, high = points.min(axis=0) - _MARGIN_M, points.max(axis=0) + _MARGIN_M
        width_m = max(high[0] - low[0], (high[1] - low[1]) * _ASPECT)
        x, y = (low + high) / 2
        return cls(x - width_m / 2, y + width_m / _ASPECT / 2, width_m, width_m / _ASPECT)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.west, self.north - self.height_m, self.west + self.width_m, self.north

    @property
    def surroundings(self) -> shapely.Geometry:
        """What can be panned to."""
        return shapely.box(*self.bounds).buffer(min(self.width_m / 2, 200), join_style="mitre")

    def local(self, xy: NDArray) -> NDArray:
        return ((xy[..., :2] - (self.west, self.north)) * (1, -1)).round(2)

    def lines(self, lines: Iterable[NDArray]) -> str:
        return "".join(
            "M" + " ".join(map(str, self.local(line).ravel().tolist())) for line in lines
        )

    def polygons(self, polygons: NDArray) -> str:
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(polygons)))
        return self.lines(map(shapely.get_coordinates, rings))

    def vehicle(self, xy: list[float], yaw: float, size_m: list[float]) -> dict[str, object]:
        corners = turn(_POINTED_OUTLINE * size_m[:2], yaw) + xy
        return {"outline": self.lines([corners]), "centre": self.local(np.array(xy))}

    def arrows(self, xy: NDArray, yaw: NDArray) -> str:
        return self.lines(xy[:, None] + turn(_ARROW, yaw[:, None]))

    def view_cones(self, xy: NDArray, yaw: NDArray) -> str:
        return self.lines(xy[:, None] + turn(_VIEW_CONE, yaw[:, None]))
