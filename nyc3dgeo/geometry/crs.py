"""The database's projected coordinate system, and the step between its grid and true north."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import CRS, Geod, Transformer

from nyc3dgeo.geometry.vehicle import turn

US_FOOT_M = 1200 / 3937
LONLAT = CRS.from_epsg(4326)
NEW_YORK_SRID = 32118

_NEW_YORK_BOUNDS = (-74.26, 40.49, -73.69, 40.92)
_EARTH = Geod(ellps="WGS84")


def in_north_america(lon: NDArray, lat: NDArray) -> NDArray:
    """Roughly the United States and Canada."""
    return (lon < -50) & (lat > np.where(lon < -150, 18, 25))


def in_new_york(lon: float, lat: float) -> bool:
    west, south, east, north = _NEW_YORK_BOUNDS
    return west <= lon <= east and south <= lat <= north


def default_srid(lon: float, lat: float) -> int:
    """New York's state plane in metres inside the city, else the UTM zone.

    >>> default_srid(-73.98, 40.75), default_srid(8.42, 49.01), default_srid(115.86, -31.95)
    (32118, 32632, 32750)
    """
    return NEW_YORK_SRID if in_new_york(lon, lat) else utm_srid(lon, lat)


def utm_srid(lon: float, lat: float) -> int:
    return (32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6)


def reproject(points: ArrayLike, source: CRS, target: CRS) -> NDArray:
    """The x and y of (..., 2) or (..., 3) points in `target`, east first."""
    points = np.asarray(points, dtype=float)
    return _apply(Transformer.from_crs(source, target, always_xy=True), points)


def height_unit_m(crs: CRS) -> float:
    """Metres in one unit of height: that of the vertical axis, else that of the grid.

    >>> height_unit_m(CRS("EPSG:2263")) == US_FOOT_M, height_unit_m(LONLAT)
    (True, 1.0)
    """
    if len(crs.axis_info) < 3 and crs.is_geographic:
        return 1.0
    unit_m = crs.axis_info[-1].unit_conversion_factor
    return US_FOOT_M if abs(unit_m - US_FOOT_M) < 1e-9 else unit_m


def enu_from_geocentric(lon: ArrayLike, lat: ArrayLike) -> NDArray:
    """The (..., 3, 3) rotations from the Earth's own axes to east, north and up."""
    lon, lat = np.radians(lon), np.radians(lat)
    east = np.stack([-np.sin(lon), np.cos(lon), np.zeros_like(lon)], axis=-1)
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
    return np.stack([east, np.cross(up, east), up], axis=-2)


class MapCRS:
    """A projected CRS. `yaw` is radians anticlockwise from its x axis; headings are true."""

    def __init__(self, crs: CRS | str | int) -> None:
        self.crs = CRS(crs)
        self._to_lonlat = Transformer.from_crs(self.crs, LONLAT, always_xy=True)
        self._from_lonlat = Transformer.from_crs(LONLAT, self.crs, always_xy=True)

    @property
    def srid(self) -> int:
        srid = self.crs.to_epsg()
        assert srid is not None, "only a CRS with an EPSG code is stored"
        return srid

    def to_lonlat(self, xy: ArrayLike) -> NDArray:
        return _apply(self._to_lonlat, np.asarray(xy, dtype=float))

    def from_lonlat(self, lonlat: ArrayLike) -> NDArray:
        return _apply(self._from_lonlat, np.asarray(lonlat, dtype=float))

    def north_yaw(self, xy: ArrayLike) -> NDArray:
        """The yaw of true north."""
        step = self._step_north(xy)
        return np.arctan2(step[..., 1], step[..., 0])

    def world_from_enu(self, xy: ArrayLike) -> NDArray:
        """The (N, 3, 3) rotations from east, true north and up to the grid's axes."""
        east_yaw = self.north_yaw(xy) - np.pi / 2
        return turn(np.eye(3), east_yaw[:, None]).transpose(0, 2, 1)

    def scale(self, xy: ArrayLike) -> NDArray:
        """Grid units in one metre on the ground."""
        return np.linalg.norm(self._step_north(xy), axis=-1)

    def heading_deg(self, xy: ArrayLike, yaw: ArrayLike) -> NDArray:
        """Clockwise from true north.

        >>> print(MapCRS(32618).heading_deg([585628.41, 4511322.45], np.pi / 2).round(3))
        0.662
        """
        return np.degrees(self.north_yaw(xy) - yaw) % 360

    def yaw(self, xy: ArrayLike, heading_deg: ArrayLike) -> NDArray:
        return self.north_yaw(xy) - np.radians(heading_deg)

    def _step_north(self, xy: ArrayLike) -> NDArray:
        lonlat = self.to_lonlat(xy)
        lon, lat = lonlat.reshape(-1, 2).T
        ahead = _EARTH.fwd(lon.tolist(), lat.tolist(), [0.0] * len(lon), [1.0] * len(lon))[:2]
        return self.from_lonlat(np.transpose(ahead).reshape(lonlat.shape)) - self.from_lonlat(
            lonlat
        )


def _apply(transformer: Transformer, points: NDArray) -> NDArray:
    # Lists, because pyproj takes an array of one element for a scalar.
    x, y = transformer.transform(points[..., 0].ravel().tolist(), points[..., 1].ravel().tolist())
    return np.stack([x, y], axis=-1).reshape(*points.shape[:-1], 2)
