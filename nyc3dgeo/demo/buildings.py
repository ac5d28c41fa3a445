"""The buildings' lots and heights, which the map and the photos share."""

from dataclasses import dataclass

import numpy as np

from nyc3dgeo.demo.layout import AVENUE_WALL_M, QUADRANTS, SCENERY_M, STREET_WALL_M

SHOP_HEIGHT_M = 4.6
STOREY_HEIGHT_M = 3.3

_LOT_DEPTH_M = 18.0
_STREET_END_M = 260.0
# Low on the sunny side, so that the crossing is lit.
_CORNER_STOREYS = (6, 5, 4, 2)


@dataclass(frozen=True)
class Building:
    near_corner: tuple[float, float]  # the corner nearest to the crossing
    far_corner: tuple[float, float]
    storeys: int  # above the shops

    @property
    def height_m(self) -> float:
        return SHOP_HEIGHT_M + self.storeys * STOREY_HEIGHT_M + 1.0

    @property
    def distance_m(self) -> float:
        return float(np.hypot(*self.near_corner))


def buildings() -> list[Building]:
    rng = np.random.default_rng(26)
    found = []
    for signs, corner_storeys in zip(QUADRANTS, _CORNER_STOREYS, strict=True):
        corner = np.array([AVENUE_WALL_M, STREET_WALL_M])
        lots = [(corner, corner + _LOT_DEPTH_M, corner_storeys)]
        for axis, end_m in enumerate((_STREET_END_M, SCENERY_M)):
            near = corner + np.eye(2)[axis] * _LOT_DEPTH_M
            while near[axis] < end_m - 40:
                size = np.full(2, _LOT_DEPTH_M)
                size[axis] = rng.integers(8, 16) + near[axis] // 30
                storeys = rng.integers(2, 6 + near[axis] // 16)
                lots.append((near, near + size, int(storeys)))
                near = near + np.eye(2)[axis] * size
        found += [Building(tuple(a * signs), tuple(b * signs), storeys) for a, b, storeys in lots]
    # Towers close the views along the avenue and the street.
    return [
        *found,
        Building((-34.0, 480.0), (34.0, 520.0), 34),
        Building((-22.0, -560.0), (22.0, -600.0), 18),
        Building((270.0, -20.0), (300.0, 20.0), 14),
        Building((-270.0, -20.0), (-300.0, 20.0), 12),
    ]
