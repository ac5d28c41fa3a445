"""Ground heights from a raster, spot heights or a point cloud, as tiles on the map."""

from collections.abc import Iterator

import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio.errors import RasterioError
from scipy.spatial import KDTree

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.load.maps import lidar
from nyc3dgeo.load.maps.bbox import outline_in
from nyc3dgeo.load.maps.datasets import (
    CLOUD_SUFFIXES,
    RASTER_SUFFIXES,
    VECTOR_SUFFIXES,
    Dataset,
    datasets_in,
)
from nyc3dgeo.load.maps.options import Bounds, ElevationSource
from nyc3dgeo.load.maps.raster import MapFor, read_raster
from nyc3dgeo.load.maps.spot_heights import read_spot_heights
from nyc3dgeo.load.maps.terrain import bare_ground, triangulated_tiles
from nyc3dgeo.load.maps.tiles import Tiles
from nyc3dgeo.progress import say

# How far from the nearest point the ground is still known: under a bus, and across a block.
_LIDAR_REACH_M, _SPOT_REACH_M = 10.0, 150.0


def read_elevation(source: ElevationSource, map_for: MapFor) -> Iterator[Tiles]:
    dataset = _choose(source)
    if dataset.suffix in CLOUD_SUFFIXES:
        tiles = _from_lidar(dataset, source, map_for)
        cause = "it has no ground returns"
    elif dataset.suffix in VECTOR_SUFFIXES and not _is_raster_geopackage(dataset):
        tiles = _from_spot_heights(source, map_for)
        cause = "a surface needs three points of the ground that are not in a line"
    else:
        tiles = read_raster(dataset, source, map_for)
        cause = "every cell is nodata"
    if (first := next(tiles, None)) is None:
        where = " within --bbox" if source.bbox else ""
        raise InputError(f"{dataset} has no heights{where}: {cause}. Give another file.")
    yield first
    yield from tiles


def _choose(source: ElevationSource) -> Dataset:
    """Among vector files, the reader of spot heights chooses the layer."""
    found = datasets_in(source.path, (*RASTER_SUFFIXES, *CLOUD_SUFFIXES, *VECTOR_SUFFIXES))
    vectors = [dataset for dataset in found if dataset.suffix in VECTOR_SUFFIXES]
    others = [dataset for dataset in found if dataset not in vectors]
    if source.layer:
        wanted = source.layer.lower()
        named = [d for d in others if wanted in (d.name.stem.lower(), str(d.name).lower())]
        chosen = named or vectors[:1]
    else:
        chosen = others or vectors[:1]
    if len(chosen) != 1:
        problem = f"has no layer {source.layer}" if source.layer else "has several files of heights"
        raise InputError(
            f"{source.path} {problem}. Load them one at a time, named with --layer (layer in a "
            f"scene file): {', '.join(str(dataset.name) for dataset in others)}."
        )
    if len(found) > 1 and chosen[0] in others:
        say(f"Reading {chosen[0]}")
    return chosen[0]


def _is_raster_geopackage(dataset: Dataset) -> bool:
    if dataset.suffix != ".gpkg":
        return False
    try:
        rasterio.open(dataset.gdal_path).close()
    except RasterioError:
        return False
    return True


def _from_lidar(dataset: Dataset, source: ElevationSource, map_for: MapFor) -> Iterator[Tiles]:
    points, target, is_classified = lidar.read_lidar(dataset, source, map_for)
    if len(points) < 3:
        return
    if not is_classified:
        say(f"{dataset} classes no points as ground, so the ground is found among the lowest.")
    yield from triangulated_tiles(
        source.path,
        points,
        _bounds(points, source, target),
        target.srid,
        cell_m=lidar.CELL_M,
        reach_m=_LIDAR_REACH_M,
        sift=None if is_classified else bare_ground,
    )


def _from_spot_heights(source: ElevationSource, map_for: MapFor) -> Iterator[Tiles]:
    points, target = read_spot_heights(source, map_for)
    if len(points) < 3:
        return
    spacing_m = np.median(KDTree(points[:, :2]).query(points[:, :2], k=[3])[0])
    yield from triangulated_tiles(
        source.path,
        points,
        _bounds(points, source, target),
        target.srid,
        cell_m=float(np.clip(np.round(spacing_m / 10), 1, 5)),
        reach_m=max(_SPOT_REACH_M, spacing_m),
    )


def _bounds(points: NDArray, source: ElevationSource, target: MapCRS) -> Bounds:
    extent = shapely.box(*points[:, :2].min(axis=0), *points[:, :2].max(axis=0))
    wanted = outline_in(source.bbox, target.crs).envelope if source.bbox else extent
    return (extent & wanted if extent.area and extent.intersects(wanted) else wanted).bounds
