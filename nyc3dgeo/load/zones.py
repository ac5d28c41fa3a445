"""The user's own places: lanes, stops, crosswalks, curbs and count lines."""

from collections.abc import Iterator

import numpy as np
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.maps.features import Features, Layer, keep_dimension
from nyc3dgeo.load.maps.vector import read_every_layer
from nyc3dgeo.load.table import column_key
from nyc3dgeo.load.traffic_sources import ZoneSource
from nyc3dgeo.progress import warn
from nyc3dgeo.wording import counted

COUNT_LINE = "count line"
# How wide each kind is if it is drawn as a line. A curb's takes in the lane beside it.
WIDTHS_M = {
    "bike lane": 1.5,
    "bus lane": 3.3,
    "bus stop": 3.0,
    "crosswalk": 3.0,
    "loading zone": 2.5,
    "curb": 5.0,
    COUNT_LINE: 0.2,
}
_SPELLINGS = {column_key(kind): kind for kind in WIDTHS_M} | {
    **dict.fromkeys(("bicyclelane", "cyclelane", "cycleway", "bike"), "bike lane"),
    **dict.fromkeys(("crossing", "pedestriancrossing"), "crosswalk"),
    **dict.fromkeys(("loading", "loadingbay"), "loading zone"),
    **dict.fromkeys(("kerb", "curbzone", "parking"), "curb"),
    **dict.fromkeys(("count", "countingline", "screenline"), COUNT_LINE),
}
_KINDS = ", ".join(WIDTHS_M)


def read_zones(source: ZoneSource) -> Iterator[Layer]:
    """From every layer of the file, since a GIS keeps lines and polygons apart."""
    if source.kind and not _kind_named(source.kind):
        raise InputError(f"--kind is {source.kind!r}. Give one of {_KINDS}.")
    n_zones = 0
    for layer, features in read_every_layer(source.path, source.layer, source.crs):
        features = _drawn(features)
        kinds = _kinds(features, source.kind or _kind_named(layer) or "")
        names = features.text("name", "zone", "zone_name", "label", "title")
        for row in np.flatnonzero(names == ""):
            names[row] = f"{kinds[row]} {n_zones + row + 1}"
        flat = shapely.force_2d(features.geometries)
        polygons, lines = keep_dimension(flat, 2), keep_dimension(flat, 1)
        is_line = (kinds == COUNT_LINE) | shapely.is_missing(polygons)
        shapes = np.where(is_line, shapely.line_merge(lines, directed=True), polygons)
        for row in np.flatnonzero(shapely.is_missing(shapes)):
            wanted = "a line" if kinds[row] == COUNT_LINE else "a polygon or a line"
            raise InputError(
                f"{features.dataset}: the {kinds[row]} {names[row]!r} is a "
                f"{flat[row].geom_type}. Draw it as {wanted}."
            )
        n_zones += len(shapes)
        if len(shapes):
            yield Layer(shapes, features.crs, {"name": names, "kind": kinds})


def _drawn(features: Features) -> Features:
    if not np.isfinite(shapely.get_coordinates(features.geometries)).all():
        raise InputError(f"{features.dataset} has a coordinate that is no number. Correct it.")
    is_drawn = shapely.get_num_coordinates(features.geometries) > 0
    if not is_drawn.all():
        blank = counted(int((~is_drawn).sum()), "zone")
        warn(f"{features.dataset}: left out {blank} with no readable shape.")
    return features.where(is_drawn)


def _kinds(features: Features, default: str) -> np.ndarray:
    cells = [cell or default for cell in features.text("kind", "zone_kind", "zone_type", "type")]
    for cell in cells:
        if not _kind_named(cell):
            problem = f"of the unknown kind {cell!r}" if cell else "with no kind"
            raise InputError(
                f"{features.dataset} has a zone {problem}. In a column named kind, or with "
                f"--kind for those with none, give one of {_KINDS}."
            )
    return np.array([_kind_named(cell) for cell in cells], dtype=object)


def _kind_named(text: str) -> str | None:
    """
    >>> _kind_named("Bike_Lanes"), _kind_named("bus")
    ('bike lane', None)
    """
    return _SPELLINGS.get(column_key(text).removesuffix("s"))
