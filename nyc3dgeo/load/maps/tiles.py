"""Grids of ground heights, cut into PostGIS raster tiles."""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from rasterio.windows import Window

from nyc3dgeo.errors import InputError
from nyc3dgeo.progress import track

# Beyond the Dead Sea and Everest, a value is a nodata mark that the file does not declare.
LOWEST_M, HIGHEST_M = -500.0, 9000.0
# With its border of one cell, a tile fits in a PostgreSQL page.
_CELLS = 30
_BLOCK_CELLS = 16 * _CELLS
_NODATA = -9999.0
_MOST_CELLS = 1e9


@dataclass(frozen=True, eq=False)
class Tiles:
    squares: NDArray  # what each answers for: the tile without its border
    rasters: list[str]  # hex raster WKB
    cell_m: float


@dataclass(frozen=True)
class Grid:
    """North-up square cells on the map: whole tiles, and a border of one cell around them."""

    transform: Affine
    width: int
    height: int

    @classmethod
    def around(cls, west: float, north: float, cell_m: float, columns: float, rows: float) -> Grid:
        width, height = (max(math.ceil(n / _CELLS), 1) * _CELLS + 2 for n in (columns, rows))
        return cls(Affine(cell_m, 0, west - cell_m, 0, -cell_m, north + cell_m), width, height)

    def blocks(self, origin: object) -> Iterable[Window]:
        """Windows small enough for memory to stay flat, each with its own border."""
        if self.width * self.height > _MOST_CELLS:
            east_km, north_km = (n * self.transform.a / 1000 for n in (self.width, self.height))
            raise InputError(
                f"{origin} covers {east_km:,.0f} by {north_km:,.0f} km, which would take up to "
                f"{self.width * self.height * 4 / 1e9:,.0f} GB in the database. Load the part "
                "around your cameras with --bbox (bbox in a scene file)."
            )
        side = _BLOCK_CELLS + 2
        windows = [
            Window(column, row, min(side, self.width - column), min(side, self.height - row))
            for row in range(0, self.height - 2, _BLOCK_CELLS)
            for column in range(0, self.width - 2, _BLOCK_CELLS)
        ]
        return track(windows, "Tiling elevation") if len(windows) > 16 else windows

    def centres(self, block: Window) -> NDArray:
        """The (rows, columns, 2) places of the block's cells."""
        rows, columns = np.mgrid[block.toslices()] + 0.5
        own = self.transform
        return np.stack([own.c + columns * own.a, own.f + rows * own.e], axis=-1)

    def cut(self, block: Window, heights_m: NDArray, srid: int) -> Iterator[Tiles]:
        """The block's tiles that have a height, if there are any."""
        heights_m = np.where((heights_m > LOWEST_M) & (heights_m < HIGHEST_M), heights_m, _NODATA)
        side, cell_m = _CELLS + 2, self.transform.a
        tiles = sliding_window_view(heights_m.astype("<f4"), (side, side))[::_CELLS, ::_CELLS]
        rows, columns = np.nonzero((tiles[:, :, 1:-1, 1:-1] != _NODATA).any(axis=(2, 3)))
        xs, ys = self.transform @ (block.col_off + columns * _CELLS, block.row_off + rows * _CELLS)
        # PostGIS's raster WKB, which needs no GDAL driver in the server: little-endian, with
        # one float32 band that has a nodata value.
        band = struct.pack("<Bf", 0x40 | 10, _NODATA)
        rasters = [
            (
                struct.pack("<BHH6diHH", 1, 0, 1, cell_m, -cell_m, x, y, 0, 0, srid, side, side)
                + band
                + tiles[row, column].tobytes()
            ).hex()
            for row, column, x, y in zip(rows, columns, xs, ys, strict=True)
        ]
        near, far = cell_m, (_CELLS + 1) * cell_m
        if rasters:
            yield Tiles(shapely.box(xs + near, ys - far, xs + far, ys - near), rasters, cell_m)
