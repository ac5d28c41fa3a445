"""The two JSON exports of Socrata, the city's portal, which GDAL does not read.

The API gives an array of objects with GeoJSON geometries. `rows.json` gives the columns under
`meta`, then arrays of cells with WKT geometries.
"""

import codecs
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import ijson
import numpy as np
import pyarrow as pa
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.maps.features import BATCH, Features
from nyc3dgeo.load.table import column_key

GEOMETRY_COLUMNS = ("the_geom", "geometry", "geom", "wkt", "shape", "multipolygon", "point")


def is_socrata(dataset: Dataset) -> bool:
    return dataset.suffix in (".json", ".geojson") and bool(_opening(dataset))


def read_socrata(dataset: Dataset, crs: str | None) -> Iterator[Features]:
    system = file_crs(dataset, "EPSG:4326", crs)
    # A row leaves out its empty cells, so a column may be missing from a whole batch.
    names: set[str] = set()
    try:
        rows = _rows(dataset)
        while batch := list(islice(rows, BATCH)):
            shapes, cells = zip(*batch, strict=True)
            names.update(*cells)
            columns = {n: pa.array([row.get(n) for row in cells], pa.string()) for n in names}
            yield Features(dataset, np.array(shapes, dtype=object), system, columns)
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError(
            f"{dataset} cannot be read as JSON: it is cut short or damaged. Download it again."
        ) from error
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{dataset} is JSON, but neither GeoJSON nor rows from an open data portal. "
            "Download it as GeoJSON."
        ) from error


def _opening(dataset: Dataset) -> bytes | None:
    with dataset.open() as file:
        found = re.match(rb'\s*(\[|\{\s*"meta")', file.read(1024).removeprefix(codecs.BOM_UTF8))
    return found[1] if found else None


def _items(dataset: Dataset, prefix: str) -> Iterator[Any]:
    with codecs.EncodedFile(dataset.open(), "utf-8", "utf-8-sig") as file:
        yield from ijson.items(file, prefix, use_float=True)


def _rows(dataset: Dataset) -> Iterator[tuple[shapely.Geometry | None, dict[str, str]]]:
    if _opening(dataset) == b"[":
        rows = _items(dataset, "item")
    else:
        names = [column["fieldName"] for column in next(_items(dataset, "meta.view.columns"), [])]
        rows = (dict(zip(names, cells, strict=False)) for cells in _items(dataset, "data.item"))
    for row in rows:
        row = row | (row.get("properties") or {})
        shape = next((row.pop(name) for name in list(row) if _is_geometry(name)), None)
        cells = {name: str(cell) for name, cell in row.items() if cell is not None}
        if isinstance(shape, dict):
            yield shapely.from_geojson(json.dumps(shape), on_invalid="ignore"), cells
        else:
            yield shapely.from_wkt(shape, on_invalid="fix"), cells


@cache
def _is_geometry(name: str) -> bool:
    return column_key(name) in map(column_key, GEOMETRY_COLUMNS)
