"""Roadbed, sidewalks, medians and buildings. New York's columns are used where a file has them."""

from collections.abc import Iterator

import numpy as np

from nyc3dgeo.geometry.crs import US_FOOT_M
from nyc3dgeo.load.maps.features import Layer
from nyc3dgeo.load.maps.options import VectorSource
from nyc3dgeo.load.maps.planimetrics import (
    BUILDINGS,
    CODE,
    MEDIAN,
    ROADBED,
    ROOF_HEIGHT,
    SIDEWALK,
    SUB_CODE,
)
from nyc3dgeo.load.maps.vector import read_features

_INTERSECTION = 350010
_PAINTED_MEDIAN = 360010
# Canopies, placeholder triangles, cantilevers and skybridges.
_NOT_ON_THE_GROUND = (1001, 1003, 1006, 2110)


def read_roadbed(source: VectorSource) -> Iterator[Layer]:
    for features in read_features(source, ROADBED):
        is_intersection = features.codes(*SUB_CODE) == _INTERSECTION
        yield Layer(features.geometries, features.crs, {"is_intersection": is_intersection})


def read_sidewalk(source: VectorSource) -> Iterator[Layer]:
    for features in read_features(source, SIDEWALK):
        yield Layer(features.geometries, features.crs)


def read_median(source: VectorSource) -> Iterator[Layer]:
    for features in read_features(source, MEDIAN):
        is_raised = features.codes(*SUB_CODE) != _PAINTED_MEDIAN
        yield Layer(features.geometries, features.crs, {"is_raised": is_raised})


def read_buildings(source: VectorSource) -> Iterator[Layer]:
    for features in read_features(source, BUILDINGS):
        # The city's heights are in feet whatever the file's CRS, and 0 is unknown.
        roof_m = features.numbers(*ROOF_HEIGHT) * US_FOOT_M
        ground_m = features.numbers("ground_elevation", "groundelev", "ground_ele") * US_FOOT_M
        columns = {
            "height_m": np.where(roof_m > 0, roof_m, features.numbers("height_m")),
            "ground_elevation_m": np.where(ground_m != 0, ground_m, np.nan),
        }
        standing = ~np.isin(features.codes(*CODE), _NOT_ON_THE_GROUND)
        yield Layer(features.geometries, features.crs, columns).where(standing)
