"""Surveyed points of the ground, from any vector file."""

import math
from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import US_FOOT_M, MapCRS, height_unit_m, in_new_york, reproject
from nyc3dgeo.load.crs import parse_unit_m
from nyc3dgeo.load.maps.datasets import TABLE_SUFFIXES, Dataset
from nyc3dgeo.load.maps.features import Features
from nyc3dgeo.load.maps.ogr import has_wkt
from nyc3dgeo.load.maps.options import ElevationSource
from nyc3dgeo.load.maps.planimetrics import CODE, SPOT_HEIGHTS, SUB_CODE
from nyc3dgeo.load.maps.point_table import read_point_table
from nyc3dgeo.load.maps.raster import MapFor
from nyc3dgeo.load.maps.tiles import HIGHEST_M, LOWEST_M
from nyc3dgeo.load.maps.vector import read_features
from nyc3dgeo.progress import say

_METRES = ("elevation_m", "elev_m", "z_m", "height_m")
_FEET = ("elevation_ft", "elev_ft", "z_ft", "height_ft")
_ANY_UNIT = ("elevation", "elev", "z", "height", "altitude")
_HEIGHTS = (*_METRES, *_FEET, *_ANY_UNIT)
_GROUND_CODE, _GROUND_SUB_CODE, _LAST_SUB_CODE = 3000, 300000, 302999
_GROUND_TYPE, _OTHER_TYPES = "SPOT_ELEV", ("BLDG_HEIGHT", "BRIDGE", "WATER", "WATER_ELEV")
# Points this far outside --bbox shape the ground at its edge.
_MARGIN_DEG = 0.002


def read_spot_heights(source: ElevationSource, map_for: MapFor) -> tuple[NDArray, MapCRS]:
    """The (N, 3) points in metres on the map, without roofs, bridge decks and water."""
    batches, n_points, target = [], 0, None
    for features in _points(source):
        xyz, owners = shapely.get_coordinates(
            features.geometries, include_z=True, return_index=True
        )
        target = map_for(xyz[:, :2], features.crs)
        is_ground, is_citys = _is_ground(features)
        heights_m = _heights_m(features, xyz, owners, source.unit, is_citys=is_citys)
        kept = is_ground[owners] & (heights_m > LOWEST_M)
        n_points += len(xyz)
        batches.append(np.c_[reproject(xyz, features.crs, target.crs), heights_m][kept])
    assert target is not None
    points = np.concatenate(batches)
    if len(points) and points[:, 2].max() > HIGHEST_M:
        raise InputError(
            f"{source.path} has a height of {points[:, 2].max():,.0f} m. Write heights with "
            "decimal points, or give their unit with --unit (unit in a scene file)."
        )
    if len(points) < n_points:
        say(f"Kept {len(points):,} of {n_points:,} points: those on the ground that have a height.")
    return points, target


def _points(source: ElevationSource) -> Iterable[Features]:
    dataset = Dataset(source.path)
    if dataset.suffix in TABLE_SUFFIXES and not has_wkt(dataset):
        return [read_point_table(dataset, source.crs, _HEIGHTS)]
    return read_features(_with_margin(source), SPOT_HEIGHTS)


def _with_margin(source: ElevationSource) -> ElevationSource:
    if not source.bbox:
        return source
    west, south, east, north = source.bbox
    across = _MARGIN_DEG / max(math.cos(math.radians(south)), 0.1)
    bbox = np.round([west - across, south - _MARGIN_DEG, east + across, north + _MARGIN_DEG], 4)
    return source.model_copy(update={"bbox": tuple(bbox.tolist())})


def _is_ground(features: Features) -> tuple[NDArray, bool]:
    """Which points are, and whether the file has New York's codes."""
    code, sub_code = features.codes(*CODE), features.codes(*SUB_CODE)
    kind = np.char.upper(features.text("sub_type").astype(str))
    has_code = np.isin(code, SPOT_HEIGHTS.codes)
    has_sub_code = (sub_code >= _GROUND_SUB_CODE) & (sub_code <= _LAST_SUB_CODE)
    has_kind = np.isin(kind, (_GROUND_TYPE, *_OTHER_TYPES))
    other = has_code & (code != _GROUND_CODE)
    other |= has_sub_code & (sub_code != _GROUND_SUB_CODE)
    other |= has_kind & (kind != _GROUND_TYPE)
    return ~other, bool((has_code | has_sub_code | has_kind).any())


def _heights_m(
    features: Features, xyz: NDArray, owners: NDArray, unit: str | None, *, is_citys: bool
) -> NDArray:
    if features.has(*_HEIGHTS):
        heights = features.numbers(*_HEIGHTS)[owners]
    elif np.nan_to_num(xyz[:, 2]).any():
        heights = xyz[:, 2]
    else:
        raise InputError(
            f"{features.dataset} has points with no Z and no column of heights. "
            "Name that column elevation_m or elevation_ft."
        )
    if unit:
        return heights * parse_unit_m(features.dataset, unit)
    if features.has(*_METRES):
        return heights
    if features.has(*_FEET) or is_citys:  # the city's are feet whatever the file's CRS
        return heights * US_FOOT_M
    if features.crs.is_geographic and in_new_york(*xyz[0, :2]):
        raise InputError(
            f"{features.dataset} does not say whether its heights are metres or, as the city's "
            "are, feet. Give m or ft with --unit (unit in a scene file)."
        )
    return heights * height_unit_m(features.crs)
