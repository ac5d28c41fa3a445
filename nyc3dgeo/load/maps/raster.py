"""Elevation rasters, warped to the map."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.warp import calculate_default_transform
from rasterio.windows import Window

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import MapCRS, height_unit_m
from nyc3dgeo.load.crs import check_true_to_name, file_crs, parse_unit_m
from nyc3dgeo.load.maps.bbox import nothing_within, outline_in
from nyc3dgeo.load.maps.datasets import Dataset
from nyc3dgeo.load.maps.options import ElevationSource
from nyc3dgeo.load.maps.tiles import Grid, Tiles

# The database's CRS, given the first places that a file holds and their own CRS.
MapFor = Callable[[NDArray, CRS], MapCRS]

_FINEST_CELL_M = 0.25
_NODATA_MARKS = (-9999, -99999, -32768, -32767, np.finfo("float32").min)


def read_raster(dataset: Dataset, source: ElevationSource, map_for: MapFor) -> Iterator[Tiles]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            raster = rasterio.open(dataset.gdal_path)
        with raster:
            if raster.transform.is_identity or raster.count == 0 or raster.count > 2:
                raise InputError(
                    f"{dataset} is not one georeferenced band of heights. "
                    "Give an elevation model, such as a GeoTIFF DEM."
                )
            yield from _tiles(dataset, raster, source, map_for)
    except RasterioError as error:
        cause = str(error.__cause__ or error).replace(f"'{dataset.gdal_path}' ", "").rstrip(".")
        raise InputError(
            f"{dataset} cannot be read as a raster: {cause}. "
            "Download it again, or save it as GeoTIFF."
        ) from error


def _tiles(
    dataset: Dataset, raster: rasterio.DatasetReader, source: ElevationSource, map_for: MapFor
) -> Iterator[Tiles]:
    crs = file_crs(dataset, raster.crs, source.crs)
    unit = source.unit or raster.units[0]
    unit_m = parse_unit_m(dataset, unit) if unit else height_unit_m(crs)
    crs = crs.to_2d()
    check_true_to_name(dataset, crs, _corners(raster, _whole(raster)).mean(axis=0))
    window = _wanted(raster, source, crs)
    target = map_for(_corners(raster, window), crs)
    own = raster.transform
    if is_on_map := crs == target.crs and own.b == own.d == 0 and own.a == -own.e >= _FINEST_CELL_M:
        west, north = _corners(raster, window)[0]
        grid = Grid.around(west, north, own.a, window.width, window.height)
    else:
        grid = _warped_grid(raster, window, crs, target)
    with WarpedVRT(
        raster,
        src_crs=crs,
        src_nodata=_nodata(raster, window),
        crs=target.crs,
        transform=grid.transform,
        width=grid.width,
        height=grid.height,
        dtype="float32",
        nodata=np.nan,
        tolerance=0.01,
        resampling=Resampling.nearest if is_on_map else Resampling.bilinear,
    ) as warped:
        for block in grid.blocks(dataset):
            values = warped.read(1, window=block).astype(float)
            heights_m = (values * raster.scales[0] + raster.offsets[0]) * unit_m
            yield from grid.cut(block, heights_m, target.srid)


def _whole(raster: rasterio.DatasetReader) -> Window:
    return Window(0, 0, raster.width, raster.height)


def _corners(raster: rasterio.DatasetReader, window: Window) -> NDArray:
    (top, bottom), (left, right) = window.toranges()
    cells = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return np.array([raster.transform @ cell for cell in cells])


def _wanted(raster: rasterio.DatasetReader, source: ElevationSource, crs: CRS) -> Window:
    if not source.bbox:
        return _whole(raster)
    outline = shapely.get_coordinates(outline_in(source.bbox, crs))
    cells = np.transpose(~raster.transform @ tuple(outline.T))
    size = (raster.width, raster.height)
    low = np.clip(np.floor(cells.min(axis=0)), 0, size).astype(int)
    high = np.clip(np.ceil(cells.max(axis=0)), 0, size).astype(int)
    if (high <= low).any():
        raise nothing_within(source, _corners(raster, _whole(raster)).mean(axis=0).tolist(), crs)
    return Window(*low.tolist(), *(high - low).tolist())


def _warped_grid(raster: rasterio.DatasetReader, window: Window, crs: CRS, target: MapCRS) -> Grid:
    bounds = shapely.multipoints(_corners(raster, window)).bounds
    part = (crs, target.crs, window.width, window.height, *bounds)
    cell_m = max(calculate_default_transform(*part)[0].a, _FINEST_CELL_M)
    transform, columns, rows = calculate_default_transform(*part, resolution=cell_m)
    return Grid.around(transform.c, transform.f, cell_m, columns, rows)


def _nodata(raster: rasterio.DatasetReader, window: Window) -> float | None:
    """The warp would blend an undeclared mark into its neighbours."""
    if raster.nodata is not None:
        return raster.nodata
    shape = (min(window.height, 2000), min(window.width, 2000))
    sample = raster.read(1, window=window, out_shape=shape)
    return next((float(mark) for mark in _NODATA_MARKS if (sample == mark).any()), None)
