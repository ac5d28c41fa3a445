"""A batch of a vector file's features, and what a reader makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.table import column_key

BATCH = 10_000
_BLANKS = ("", "na", "n/a", "nan", "null", "none")


@dataclass(frozen=True, eq=False)
class Layer:
    """A batch of a map layer in its file's CRS, with the columns of its table."""

    geometries: NDArray
    crs: CRS
    columns: dict[str, NDArray] = field(default_factory=dict)
    extent: shapely.Geometry | None = None  # what the file says it covers

    def where(self, rows: NDArray) -> Layer:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Layer(self.geometries[rows], self.crs, columns, self.extent)


@dataclass(frozen=True, eq=False)
class Features:
    dataset: Dataset
    geometries: NDArray
    crs: CRS
    attributes: Mapping[str, pa.Array]

    def where(self, kept: NDArray) -> Features:
        if kept.all():
            return self
        attributes = {name: column.filter(kept) for name, column in self.attributes.items()}
        return replace(self, geometries=self.geometries[kept], attributes=attributes)

    def has(self, *spellings: str) -> bool:
        return self._column(spellings) is not None

    def text(self, *spellings: str) -> NDArray:
        """The first of these columns that the file has; empty strings if it has none."""
        column = self._column(spellings)
        if column is None:
            return np.full(len(self.geometries), "", dtype=object)
        if pa.types.is_dictionary(column.type):
            column = column.indices  # a geodatabase's codes, not their descriptions
        try:
            return np.array([_spelled(cell) for cell in column.to_pylist()], dtype=object)
        except UnicodeDecodeError:
            raise InputError(f"{self.dataset} is not UTF-8 text. Save it as UTF-8.") from None

    def codes(self, *spellings: str) -> NDArray:
        """NaN where a cell is no number, as under the same name in another city's file."""
        return _as_numbers(self.text(*spellings))

    def numbers(self, *spellings: str) -> NDArray:
        """NaN where a cell is blank."""
        cells = self.text(*spellings)
        values = _as_numbers(cells)
        for cell in set(cells[~np.isfinite(values)]):
            if cell.lower() not in _BLANKS:
                raise InputError(
                    f"{self.dataset} has {cell!r} under {next(filter(self.has, spellings))}, "
                    "which is not a number. Correct the cell, or empty it."
                )
        return values

    def _column(self, spellings: tuple[str, ...]) -> pa.Array | None:
        columns = {column_key(name): column for name, column in self.attributes.items()}
        return next((columns[key] for key in map(column_key, spellings) if key in columns), None)


def _as_numbers(text: NDArray) -> NDArray:
    """The city's portal groups thousands with commas."""
    cells = pd.Series(text, dtype="string")
    if not cells.str.contains(r",(?!\d{3}(?:\D|$))").any():
        cells = cells.str.replace(",", "")
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def table_crs(geometries: NDArray) -> str | None:
    """A table cannot declare one, and portals write theirs in longitude and latitude."""
    return "EPSG:4326" if (np.abs(shapely.get_coordinates(geometries)) <= 180).all() else None


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def keep_dimension(geometries: NDArray, dimension: int) -> NDArray:
    """Each geometry's points, lines or valid polygons as one multi-geometry, or None."""
    parts, owners = geometries.copy(), np.arange(len(geometries))
    if dimension == 2:
        broken = ~shapely.is_valid(parts)
        parts[broken] = shapely.make_valid(parts[broken], method="structure")
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, index = shapely.get_parts(parts, return_index=True)
        owners = owners[index]
    kept = shapely.get_dimensions(parts) == dimension
    kept &= shapely.length(parts) > 0 if dimension else ~shapely.is_empty(parts)
    result = np.full(len(geometries), None, dtype=object)
    if kept.any():
        collect = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)[dimension]
        collect(parts[kept], indices=owners[kept], out=result)
    return result
