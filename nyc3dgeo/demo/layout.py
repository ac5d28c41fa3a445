"""The crossing's plan, and its place on Earth.

The street frame has its origin in the middle of the crossing, y up the avenue and x along the
one-way street, in metres. The scene is modelled on level ground and then put `on_slope`.
"""

from functools import cache

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import Polygon, box

from nyc3dgeo.geometry.crs import NEW_YORK_SRID, MapCRS
from nyc3dgeo.geometry.vehicle import turn

ORIGIN_LONLAT = (-73.98520, 40.74190)  # Park Avenue South at East 26th Street
AVENUE_HEADING_DEG = 29.0
ORIGIN_ELEVATION_M = 10.0
SLOPE = np.array([0.006, 0.012])

# Distances from the centre lines.
AVENUE_CURB_M, AVENUE_WALL_M = 11.0, 16.0
STREET_CURB_M, STREET_WALL_M = 6.4, 11.0
MEDIAN_EDGE_M = 1.3
AVENUE_LANES_M, AVENUE_PARKING_M = (3.1, 6.6), 9.8
STREET_LANE_M, STREET_PARKING_M = 1.8, 5.2
AVENUE_STOP_LINE_M, STREET_STOP_LINE_M = 13.0, 18.0

CURB_HEIGHT_M = 0.15
MAPPED_M = 130.0  # the map and the traffic end here
SCENERY_M = 700.0  # the view goes on to here

QUADRANTS = ((1, 1), (-1, 1), (-1, -1), (1, -1))

CORNER_RADIUS_M = 2.5
_MEDIAN_START_M = 12.0


def blocks(extent_m: float) -> list[Polygon]:
    """The four areas inside the curbs."""
    far = extent_m + 2 * CORNER_RADIUS_M
    corners = [box(x * AVENUE_CURB_M, y * STREET_CURB_M, x * far, y * far) for x, y in QUADRANTS]
    return [_rounded(corner, CORNER_RADIUS_M) & square(extent_m) for corner in corners]


def sidewalks(extent_m: float) -> list[Polygon]:
    return [
        block - box(x * AVENUE_WALL_M, y * STREET_WALL_M, x * extent_m, y * extent_m)
        for block, (x, y) in zip(blocks(extent_m), QUADRANTS, strict=True)
    ]


def raised_median(extent_m: float) -> Polygon:
    strip = box(-MEDIAN_EDGE_M, _MEDIAN_START_M, MEDIAN_EDGE_M, extent_m)
    return _rounded(strip, MEDIAN_EDGE_M * 0.9)


def painted_median(extent_m: float) -> Polygon:
    return box(-MEDIAN_EDGE_M, -extent_m, MEDIAN_EDGE_M, -_MEDIAN_START_M)


def square(extent_m: float) -> Polygon:
    return box(-extent_m, -extent_m, extent_m, extent_m)


def curb_height_m(xy: ArrayLike) -> NDArray:
    """The height of the pavement above the roadway."""
    x, y = np.moveaxis(np.asarray(xy, dtype=float), -1, 0)
    return CURB_HEIGHT_M * shapely.contains_xy(_raised_ground(), x, y)


def on_slope(points: ArrayLike) -> NDArray:
    """Give (..., 3) points modelled on level ground their true elevations."""
    sloped = np.array(points, dtype=float)
    sloped[..., 2] += ORIGIN_ELEVATION_M + sloped[..., :2] @ SLOPE
    return sloped


def ground_elevation_m(xy: ArrayLike) -> NDArray:
    return on_slope(np.concatenate([xy, curb_height_m(xy)[..., None]], axis=-1))[..., 2]


class Site:
    """Converts between the street frame and the map."""

    def __init__(self) -> None:
        self.crs = MapCRS(NEW_YORK_SRID)
        self._origin = self.crs.from_lonlat(ORIGIN_LONLAT)
        self._yaw = float(self.crs.yaw(self._origin, AVENUE_HEADING_DEG + 90))

    def to_map(self, xy: ArrayLike) -> NDArray:
        return turn(xy, self._yaw) + self._origin

    def from_map(self, xy: ArrayLike) -> NDArray:
        return turn(np.subtract(xy, self._origin), -self._yaw)

    def to_lonlat(self, xy: ArrayLike) -> NDArray:
        return self.crs.to_lonlat(self.to_map(xy))

    def heading_deg(self, xy: ArrayLike, yaw: ArrayLike) -> NDArray:
        """The true heading of a yaw in the street frame."""
        return self.crs.heading_deg(self.to_map(xy), np.add(yaw, self._yaw))


def _rounded(polygon: Polygon, radius_m: float) -> Polygon:
    return polygon.buffer(-radius_m).buffer(radius_m, quad_segs=6)


@cache
def _raised_ground() -> shapely.Geometry:
    ground = shapely.union_all([*blocks(SCENERY_M), raised_median(SCENERY_M)])
    shapely.prepare(ground)
    return ground
