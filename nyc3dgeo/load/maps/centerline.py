"""Street centrelines with their traffic directions, as New York's Centerline and LION give them."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import US_FOOT_M
from nyc3dgeo.load.maps.features import Features, Layer
from nyc3dgeo.load.maps.options import VectorSource
from nyc3dgeo.load.maps.planimetrics import CENTERLINE
from nyc3dgeo.load.maps.vector import read_features
from nyc3dgeo.progress import warn

_DIRECTION = ("trafdir", "traffic_direction")
_WITH, _AGAINST, _BOTH, _NO_VEHICLES = ("FT", "W"), ("TF", "A"), ("TW", "T"), ("NV", "P", "")
# Boardwalk, path, steps, non-physical and ferry.
_ROAD_TYPES_WITHOUT_CARS = (5, 6, 7, 12, 14)
# Of LION's feature types, a street, a private street and an alley.
_REAL_STREETS = ("0", "6", "A", "")
_CONSTRUCTED = 2
_ONE_WAY_WIDTH_M, _TWO_WAY_WIDTH_M = 8.0, 10.0
_LEVEL_BY_LETTER = {letter: level for level, letter in enumerate(ascii_uppercase, 1)}
_GRADE = _LEVEL_BY_LETTER["M"]


def read_centerline(source: VectorSource) -> Iterator[Layer]:
    seen: set[int] = set()
    directed = True
    for features in read_features(source, CENTERLINE):
        directed = features.has(*_DIRECTION)
        streets = _streets(features)
        # LION repeats a segment for each name that the street has.
        keys = zip(streets.columns["source_key"], shapely.to_wkb(streets.geometries), strict=True)
        is_new = np.zeros(len(streets.geometries), dtype=bool)
        for row, key in enumerate(map(hash, keys)):
            is_new[row] = key not in seen
            seen.add(key)
        streets = streets.where(is_new)
        parts, owners = shapely.get_parts(streets.geometries, return_index=True)
        yield replace(streets.where(owners), geometries=parts)
    if not seen:
        raise InputError(
            f"{source.path} has no street that carries vehicles. "
            "Check its TRAFDIR, RW_TYPE and STATUS columns."
        )
    if not directed:
        warn(f"{source.path} has no TRAFDIR column, so every street is taken as two-way.")


def _streets(features: Features) -> Layer:
    direction = _directions(features)
    two_way = np.isin(direction, _BOTH)
    width_ft = features.numbers("streetwidth", "st_width", "streetwidt", "streetwidth_min")
    width_m = width_ft * US_FOOT_M
    usual_width_m = np.where(two_way, _TWO_WAY_WIDTH_M, _ONE_WAY_WIDTH_M)
    columns = {
        "source_key": features.text("segmentid", "physicalid"),
        "name": features.text("full_street_name", "full_stree", "street", "st_label", "name"),
        "two_way": two_way,
        "level": _levels(features),
        "width_m": np.where(width_m > 0, width_m, usual_width_m),
    }
    lines = features.geometries
    lines = np.where(np.isin(direction, _AGAINST), shapely.reverse(lines), lines)

    driven = ~np.isin(direction, _NO_VEHICLES)
    driven &= ~np.isin(features.codes("rw_type"), _ROAD_TYPES_WITHOUT_CARS)
    driven &= np.isin(features.text("featuretyp"), _REAL_STREETS)
    if features.has(*_DIRECTION):  # another city's STATUS means something else
        status = features.codes("status")
        driven &= np.isnan(status) | (status == _CONSTRUCTED)
    # LION draws a divided street twice: each roadbed, and one generic line that is two-way.
    driven &= ~np.isin(features.text("rb_layer"), ("G", "N"))
    return Layer(lines, features.crs, columns).where(driven)


def _directions(features: Features) -> NDArray:
    if not features.has(*_DIRECTION):
        return np.full(len(features.geometries), _BOTH[0])
    codes = np.char.upper(features.text(*_DIRECTION).astype(str))
    unknown = sorted(set(codes.tolist()) - {*_WITH, *_AGAINST, *_BOTH, *_NO_VEHICLES})
    if unknown:
        raise InputError(
            f"{features.dataset} has the unknown TRAFDIR {unknown[0]!r}. Use FT (as the line is "
            "drawn), TF (against it), TW (two-way) or NV (no vehicles)."
        )
    return codes


def _levels(features: Features) -> NDArray:
    """A ramp, with one end at grade, counts as at grade."""
    ends = []
    for spellings in (
        ("nodelevelf", "from_level_code", "frm_lvl_co", "from_level"),
        ("nodelevelt", "to_level_code", "to_lvl_co", "to_level_c"),
    ):
        lettered = [_LEVEL_BY_LETTER.get(code, np.nan) for code in features.text(*spellings)]
        level = np.fmax(features.codes(*spellings), lettered)
        ends.append(np.where((level >= 1) & (level <= 26), np.sign(level - _GRADE), 0))
    return np.where(ends[0] == ends[1], ends[0], 0).astype(int)
