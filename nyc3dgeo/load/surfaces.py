"""Roadbed, sidewalks, medians and buildings. New York's columns are used where a file has them."""

from pathlib import Path

import numpy as np

from nyc3dgeo.geometry.crs import US_FOOT_M
from nyc3dgeo.load.vector import Layer, read_features

_CODE = ("feature_code", "feat_code", "feature_co")
_SUB_CODE = ("sub_feature_code", "sub_code", "sub_featur")
_INTERSECTION = 350010
_PAINTED_MEDIAN = 360010
# Canopies, placeholder triangles, cantilevers and skybridges.
_NOT_ON_THE_GROUND = (1001, 1003, 1006, 2110)


def read_roadbed(path: Path, layer: str | None = None, crs: str | None = None) -> Layer:
    features = read_features(path, 2, layer, crs)
    is_intersection = features.numbers(*_SUB_CODE) == _INTERSECTION
    return Layer(features.geometries, features.crs, {"is_intersection": is_intersection})


def read_sidewalk(path: Path, layer: str | None = None, crs: str | None = None) -> Layer:
    features = read_features(path, 2, layer, crs)
    return Layer(features.geometries, features.crs)


def read_median(path: Path, layer: str | None = None, crs: str | None = None) -> Layer:
    features = read_features(path, 2, layer, crs)
    is_raised = features.numbers(*_SUB_CODE) != _PAINTED_MEDIAN
    return Layer(features.geometries, features.crs, {"is_raised": is_raised})


def read_buildings(path: Path, layer: str | None = None, crs: str | None = None) -> Layer:
    features = read_features(path, 2, layer, crs)
    # The city's heights are in feet whatever the file's CRS, and 0 is unknown.
    roof_m = features.numbers("height_roof", "height_roo") * US_FOOT_M
    ground_m = features.numbers("ground_elevation", "groundelev", "ground_ele") * US_FOOT_M
    columns = {
        "height_m": np.where(roof_m > 0, roof_m, features.numbers("height_m")),
        "ground_elevation_m": np.where(ground_m != 0, ground_m, np.nan),
    }
    standing = ~np.isin(features.numbers(*_CODE), _NOT_ON_THE_GROUND)
    return Layer(features.geometries, features.crs, columns).where(standing)
