"""The ground in a LAS or LAZ point cloud, as one point for each square metre."""

from collections.abc import Iterator
from contextlib import suppress

import laspy
import lazrs
import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import US_FOOT_M, MapCRS, height_unit_m
from nyc3dgeo.load.crs import file_crs, parse_unit_m
from nyc3dgeo.load.maps.bbox import nothing_within, outline_in
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.maps.options import ElevationSource
from nyc3dgeo.load.maps.raster import MapFor

CELL_M = 1.0
_CHUNK = 1_000_000
_GROUND_CLASSES = (2, 8, 11)  # ground, model key point and road surface
_UNCLASSIFIED = (0, 1, 12)
_VERTICAL_CRS_KEY, _VERTICAL_UNIT_KEY = 4096, 4099
_UNIT_M_BY_CODE = {9001: 1.0, 9002: 0.3048, 9003: US_FOOT_M}


def read_lidar(
    dataset: Dataset, source: ElevationSource, map_for: MapFor
) -> tuple[NDArray, MapCRS, bool]:
    """(N, 3) points in metres on the map, and whether the file classes them as ground.

    If it classes none so, they are the lowest returns, roofs and cars among them.
    """
    try:
        with laspy.open(dataset.open()) as cloud:
            header = cloud.header
            crs = file_crs(dataset, None if source.crs else header.parse_crs(), source.crs)
            unit_m = parse_unit_m(dataset, source.unit) if source.unit else _unit_m(header, crs)
            crs = crs.to_2d()
            if not header.point_count:
                raise InputError(f"{dataset} has no points. Give another file.")
            extent = shapely.box(*header.mins[:2], *header.maxs[:2])
            wanted = outline_in(source.bbox, crs) if source.bbox else None
            if wanted and not wanted.intersects(extent):
                raise nothing_within(source, extent.centroid.coords[0], crs)
            target = map_for(shapely.get_coordinates(wanted or extent), crs)
            to_map = Transformer.from_crs(crs, target.crs, always_xy=True)
            ground, lowest = [np.empty((0, 4))], [np.empty((0, 3))]
            for xyz, classes in _chunks(cloud, wanted):
                points = np.c_[*to_map.transform(xyz[:, 0], xyz[:, 1]), xyz[:, 2] * unit_m]
                if (is_ground := np.isin(classes, _GROUND_CLASSES)).any():
                    ground.append(_cell_means(np.c_[points, np.ones(len(points))][is_ground]))
                if len(ground) == 1:
                    lowest.append(_cell_lowest(points[np.isin(classes, _UNCLASSIFIED)]))
    except (laspy.LaspyException, lazrs.LazrsError, CRSError, ValueError) as error:
        raise InputError(
            f"{dataset} cannot be read as LAS or LAZ: {str(error).rstrip('.')}. Download it again."
        ) from error
    if len(ground) > 1:
        return _cell_means(np.concatenate(ground))[:, :3], target, True
    return _cell_lowest(np.concatenate(lowest)), target, False


def _unit_m(header: laspy.LasHeader, crs: CRS) -> float:
    """Before LAS 1.4 the unit of height is a GeoTIFF key, which laspy leaves out of the CRS."""
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for each in directories for key in each.geo_keys}
    if keys.get(_VERTICAL_UNIT_KEY) in _UNIT_M_BY_CODE:
        return _UNIT_M_BY_CODE[keys[_VERTICAL_UNIT_KEY]]
    with suppress(KeyError, CRSError):
        return height_unit_m(CRS.from_epsg(keys[_VERTICAL_CRS_KEY]))
    return height_unit_m(crs)


def _chunks(
    cloud: laspy.LasReader, wanted: shapely.Polygon | None
) -> Iterator[tuple[NDArray, NDArray]]:
    n_read = 0
    for chunk in cloud.chunk_iterator(_CHUNK):
        n_read += len(chunk)
        xyz = np.column_stack([chunk.x, chunk.y, chunk.z])
        kept = ~np.asarray(chunk.withheld, dtype=bool)
        if wanted:
            low, high = np.reshape(wanted.bounds, (2, 2))
            kept &= ((xyz[:, :2] >= low) & (xyz[:, :2] <= high)).all(axis=1)
        yield xyz[kept], np.asarray(chunk.classification)[kept]
    if n_read < cloud.header.point_count:
        raise ValueError(f"it ends after {n_read:,} of its {cloud.header.point_count:,} points")


def _cell_keys(points: NDArray) -> NDArray:
    cells = np.floor(points[:, :2] / CELL_M).astype(np.int64)
    return (cells[:, 0] << 32) + cells[:, 1]


def _cell_means(weighted: NDArray) -> NDArray:
    """Rows are x, y, z and a count of returns, both in and out."""
    _, cell = np.unique(_cell_keys(weighted), return_inverse=True)
    counts = np.bincount(cell, weighted[:, 3])
    means = [np.bincount(cell, axis * weighted[:, 3]) / counts for axis in weighted.T[:3]]
    return np.column_stack([*means, counts])


def _cell_lowest(points: NDArray) -> NDArray:
    points = points[np.argsort(points[:, 2])]
    return points[np.unique(_cell_keys(points), return_index=True)[1]]
