"""A spreadsheet of points, with a column for each coordinate."""

from collections.abc import Collection

import pyarrow as pa
import shapely

from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.maps.features import Features, table_crs
from nyc3dgeo.load.table import column_key, read_table

_AXES = {"lon": ("lng", "longitude", "x", "easting"), "lat": ("latitude", "y", "northing")}


def read_point_table(dataset: Dataset, crs: str | None, measures: Collection[str]) -> Features:
    """The columns named in `measures` are numbers, and the others text."""
    table = read_table(dataset.path, list(_AXES), _AXES)
    points = shapely.points(*(table.numbers(axis, required=True) for axis in _AXES))
    numeric = set(map(column_key, measures))
    columns = {
        name: pa.array(table.numbers(name) if column_key(name) in numeric else table.text(name))
        for name in filter(column_key, table.header)
    }
    return Features(dataset, points, file_crs(dataset, table_crs(points), crs), columns)
