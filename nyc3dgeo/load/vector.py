"""Features from any vector file that GDAL reads."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.files import require
from nyc3dgeo.load.table import column_key
from nyc3dgeo.progress import warn


@dataclass(frozen=True, eq=False)
class Layer:
    """A map layer in its file's CRS, with the columns of its table."""

    geometries: NDArray
    crs: CRS
    columns: dict[str, NDArray] = field(default_factory=dict)
    extent: shapely.Geometry | None = None  # what the file says it covers

    def where(self, rows: NDArray) -> "Layer":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Layer(self.geometries[rows], self.crs, columns, self.extent)


@dataclass(frozen=True, eq=False)
class Features:
    path: Path
    geometries: NDArray
    crs: CRS
    attributes: pd.DataFrame

    def has(self, *spellings: str) -> bool:
        return self._column(spellings) is not None

    def text(self, *spellings: str) -> NDArray:
        """The first of these columns that the file has; empty strings if it has none."""
        column = self._column(spellings)
        if column is None:
            return np.full(len(self.geometries), "", dtype=object)
        return column.astype("string").fillna("").str.strip().to_numpy(dtype=object)

    def numbers(self, *spellings: str) -> NDArray:
        """NaN where a cell is no number. The city's portal groups thousands with commas."""
        cells = pd.Series(self.text(*spellings), dtype="string")
        cells = cells.str.replace(r",(?=\d{3}(\D|$))", "", regex=True).str.replace(",", ".")
        return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)

    def _column(self, spellings: tuple[str, ...]) -> pd.Series | None:
        names = {column_key(str(name)): name for name in self.attributes.columns}
        found = [names[key] for key in map(column_key, spellings) if key in names]
        return self.attributes[found[0]] if found else None


def read_features(path: Path, dimension: int, layer: str | None, crs: str | None) -> Features:
    """The file's lines (`dimension` 1) or polygons (2), flat and valid."""
    require(path)
    try:
        with warnings.catch_warnings():
            # GDAL reports what it repairs, such as an open ring, as warnings.
            warnings.simplefilter("ignore", RuntimeWarning)
            frame = geopandas.read_file(
                path, layer=_choose_layer(path, layer), force_2d=True, on_invalid="fix"
            )
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} cannot be read as a vector file: {str(error).split(';')[0].rstrip('.')}. "
            "Download it again, or save it as GeoPackage, GeoJSON or a shapefile."
        ) from error
    wanted = "polygons" if dimension == 2 else "lines"
    shapes = frame.geometry.to_numpy() if isinstance(frame, geopandas.GeoDataFrame) else np.empty(0)
    shapes = keep_dimension(shapes.astype(object), dimension)
    usable = ~shapely.is_missing(shapes)
    if not usable.any():
        raise InputError(f"{path} holds no {wanted}. Check that it is the right file and layer.")
    if not usable.all():
        warn(f"{path}: left out {(~usable).sum()} of {len(usable)} features with no {wanted}.")
    return Features(path, shapes[usable], file_crs(path, frame.crs, crs), frame[usable])


def keep_dimension(geometries: NDArray, dimension: int) -> NDArray:
    """Each geometry's valid lines or polygons as one multi-geometry; None if it has none."""
    parts, owners = geometries.copy(), np.arange(len(geometries))
    if dimension == 2:
        broken = ~shapely.is_valid(parts)
        parts[broken] = shapely.make_valid(parts[broken], method="structure")
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, index = shapely.get_parts(parts, return_index=True)
        owners = owners[index]
    kept = (shapely.get_dimensions(parts) == dimension) & (shapely.length(parts) > 0)
    result = np.full(len(geometries), None, dtype=object)
    if kept.any():
        collect = shapely.multipolygons if dimension == 2 else shapely.multilinestrings
        collect(parts[kept], indices=owners[kept], out=result)
    return result


def _choose_layer(path: Path, layer: str | None) -> str | None:
    listed = pyogrio.list_layers(path)
    names = [name for name, geometry_type in listed if geometry_type] or list(listed[:, 0])
    matches = [name for name in names if layer is None or name.lower() == layer.lower()]
    if names and len(matches) != 1:
        problem = f"has no layer {layer}" if layer else "has several layers"
        raise InputError(
            f"{path} {problem}. Name one with --layer (layer in a scene file): {', '.join(names)}."
        )
    return matches[0] if matches else None
