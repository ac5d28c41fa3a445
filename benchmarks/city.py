"""A generated district with Manhattan's grid: roadbed, sidewalks, centrelines and elevation."""

from itertools import pairwise, product
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine

from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.load.scene import source_of
from nyc3dgeo.load.source import FileSource

CRS = "EPSG:32118"
_CORNER = np.array([301_000.0, 65_000.0])
_AVENUES_M, _STREETS_M = np.arange(8) * 250.0, np.arange(25) * 80.0
_CURB_RADIUS_M = 4.0


def on_map(shapes: Any) -> Any:
    """From the grid's own metres, with x along the cross streets."""
    return shapely.transform(shapes, lambda xy: turn(xy, np.radians(-29)) + _CORNER)


def write_city(folder: Path) -> list[tuple[str, FileSource]]:
    lines = [[(x, a), (x, b)] for x in _AVENUES_M for a, b in pairwise(_STREETS_M)]
    lines += [[(a, y), (b, y)] for y in _STREETS_M for a, b in pairwise(_AVENUES_M)]
    blocks = [
        shapely.box(west + 10, south + 5, east - 10, north - 5)
        for (west, east), (south, north) in product(pairwise(_AVENUES_M), pairwise(_STREETS_M))
    ]
    # Curbs are rounded at the corners, as in the city's own files.
    blocks = shapely.buffer(shapely.buffer(blocks, -_CURB_RADIUS_M), _CURB_RADIUS_M, quad_segs=8)
    paved = shapely.box(-10, -5, _AVENUES_M[-1] + 10, _STREETS_M[-1] + 5) - shapely.union_all(
        blocks
    )
    crossings = [
        shapely.box(x - 14, y - 9, x + 14, y + 9) for x, y in product(_AVENUES_M, _STREETS_M)
    ]
    stretches = shapely.get_parts(paved - shapely.union_all(crossings))
    layers = {
        "roadbed": (
            [*shapely.intersection(crossings, paved), *stretches],
            {"sub_code": [350010] * len(crossings) + [350000] * len(stretches)},
        ),
        "sidewalk": (blocks - shapely.buffer(blocks, -4), {}),
        "centerline": (
            shapely.linestrings(lines),
            {"trafdir": np.resize(["FT", "TF", "TW"], len(lines))},
        ),
    }
    paths = {kind: folder / f"{kind}.gpkg" for kind in layers} | {"elevation": folder / "dem.tif"}
    for kind, (shapes, columns) in layers.items():
        geopandas.GeoDataFrame(columns, geometry=on_map(shapes), crs=CRS).to_file(paths[kind])

    x, y = np.meshgrid(np.arange(2600), np.arange(2700))
    grid = Affine(1, 0, _CORNER[0] - 50, 0, -1, _CORNER[1] + 1750)
    with rasterio.open(
        paths["elevation"], "w", "GTiff", 2600, 2700, 1, CRS, grid, "float32"
    ) as dem:
        dem.write(15 + 5 * np.sin(x / 200) * np.cos(y / 300), 1)
    return [(kind, source_of(kind, {"path": path})) for kind, path in paths.items()]
