"""Elevation rasters, warped to the map and cut into PostGIS tiles."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.warp import calculate_default_transform
from rasterio.windows import Window

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import US_FOOT_M, MapCRS, height_unit_m
from nyc3dgeo.load.crs import file_crs
from nyc3dgeo.load.files import require
from nyc3dgeo.progress import track

# With its border of one cell, a tile fits in a PostgreSQL page.
_CELLS = 30
_TILES_PER_READ = 32
_FINEST_CELL_M = 0.25
_NODATA = -9999.0
# Beyond the Dead Sea and Everest, a value is a nodata mark that the file does not declare.
_LOWEST_M, _HIGHEST_M = -500.0, 9000.0
_UNITS_M = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "ftus", "us-ft", "us survey foot"), US_FOOT_M),
}


@dataclass(frozen=True, eq=False)
class Tiles:
    squares: NDArray  # what each answers for: the tile without its border
    rasters: list[str]  # hex raster WKB
    cell_m: float


@dataclass(frozen=True, eq=False)
class Elevation:
    dataset: rasterio.DatasetReader
    crs: CRS
    unit_m: float

    @property
    def outline(self) -> shapely.Geometry:
        """In the raster's own CRS."""
        width, height = self.dataset.width, self.dataset.height
        corners = [(0, 0), (width, 0), (width, height), (0, height)]
        return shapely.Polygon([self.dataset.transform @ corner for corner in corners])

    def tiles(self, target: MapCRS) -> Iterator[Tiles]:
        """Heights in metres, a block at a time so that memory stays flat."""
        grid, width, height = self._grid(target)
        columns, rows = (math.ceil(cells / _CELLS) * _CELLS for cells in (width, height))
        bordered = grid @ Affine.translation(-1, -1)
        step = _CELLS * _TILES_PER_READ
        windows = [
            Window(column, row, min(step, columns - column) + 2, min(step, rows - row) + 2)
            for row in range(0, rows, step)
            for column in range(0, columns, step)
        ]
        with WarpedVRT(
            self.dataset,
            src_crs=self.crs,
            crs=target.crs,
            transform=bordered,
            width=columns + 2,
            height=rows + 2,
            dtype="float32",
            nodata=np.nan,
            tolerance=0.01,
            resampling=Resampling.nearest
            if grid == self.dataset.transform
            else Resampling.bilinear,
        ) as warped:
            for window in track(windows, "Tiling elevation") if len(windows) > 4 else windows:
                values = warped.read(1, window=window).astype(float)
                heights_m = (
                    values * self.dataset.scales[0] + self.dataset.offsets[0]
                ) * self.unit_m
                known = (heights_m > _LOWEST_M) & (heights_m < _HIGHEST_M)
                corner = bordered @ Affine.translation(window.col_off, window.row_off)
                yield _cut(np.where(known, heights_m, _NODATA), corner, target.srid)

    def _grid(self, target: MapCRS) -> tuple[Affine, int, int]:
        dataset, own = self.dataset, self.dataset.transform
        if self.crs == target.crs and own.is_rectilinear and own.a == -own.e >= _FINEST_CELL_M:
            return own, dataset.width, dataset.height
        source = (self.crs, target.crs, dataset.width, dataset.height, *self.outline.bounds)
        cell_m = max(calculate_default_transform(*source)[0].a, _FINEST_CELL_M)
        return calculate_default_transform(*source, resolution=cell_m)


@contextmanager
def open_elevation(
    path: Path, crs: str | None = None, unit: str | None = None
) -> Iterator[Elevation]:
    require(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            dataset = rasterio.open(path)
        with dataset:
            if dataset.transform.is_identity or dataset.count == 0 or dataset.count > 2:
                raise InputError(
                    f"{path} is not one georeferenced band of heights. "
                    "Give an elevation model, such as a GeoTIFF DEM."
                )
            system = file_crs(path, dataset.crs, crs)
            yield Elevation(dataset, system.to_2d(), _unit_m(path, dataset, system, unit))
    except RasterioError as error:
        raise InputError(
            f"{path} cannot be read as a raster: {str(error.__cause__ or error).rstrip('.')}. "
            "Download it again, or save it as GeoTIFF."
        ) from error


def _unit_m(path: Path, dataset: rasterio.DatasetReader, crs: CRS, chosen: str | None) -> float:
    name = chosen or dataset.units[0]
    if not name:
        return height_unit_m(crs)
    if name.lower() not in _UNITS_M:
        raise InputError(
            f"{path}: {name!r} is not a known unit of height. "
            "Give m or ft with --unit (unit in a scene file)."
        )
    return _UNITS_M[name.lower()]


def _cut(heights_m: NDArray, corner: Affine, srid: int) -> Tiles:
    side, cell_m = _CELLS + 2, corner.a
    tiles = sliding_window_view(heights_m.astype("<f4"), (side, side))[::_CELLS, ::_CELLS]
    rows, columns = np.nonzero((tiles[:, :, 1:-1, 1:-1] != _NODATA).any(axis=(2, 3)))
    lefts, tops = corner.c + columns * _CELLS * cell_m, corner.f - rows * _CELLS * cell_m
    # PostGIS's raster WKB: little-endian, one float32 band that has a nodata value.
    band = struct.pack("<Bf", 0x40 | 10, _NODATA)
    rasters = [
        (
            struct.pack("<BHH6diHH", 1, 0, 1, cell_m, -cell_m, left, top, 0, 0, srid, side, side)
            + band
            + tiles[row, column].tobytes()
        ).hex()
        for row, column, left, top in zip(rows, columns, lefts, tops, strict=True)
    ]
    near, far = cell_m, (_CELLS + 1) * cell_m
    return Tiles(shapely.box(lefts + near, tops - far, lefts + far, tops - near), rasters, cell_m)
