"""The crossing's map as NYC Open Data publishes one: its columns and codes, in EPSG:2263 feet."""

from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from numpy.typing import ArrayLike, NDArray
from rasterio.transform import Affine
from shapely import LineString, box

from nyc3dgeo.demo import layout
from nyc3dgeo.demo.buildings import buildings
from nyc3dgeo.demo.layout import AVENUE_CURB_M, MAPPED_M, STREET_CURB_M, Site
from nyc3dgeo.geometry.crs import US_FOOT_M

# The same projection as the site's own, in feet, so a scale converts between them.
NYC_CRS = "EPSG:2263"

_CELL_FT = 1.0
_NO_DATA = -9999.0
_AT_GRADE = 13


def write_map(folder: Path, site: Site) -> dict[str, Path]:
    """Write one file for each kind of layer, and return them by kind."""
    folder.mkdir(parents=True, exist_ok=True)
    layers = {
        "roadbed": _roadbed(),
        "sidewalk": _sidewalk(),
        "median": _median(),
        "buildings": _buildings(),
        "centerline": _centerline(),
    }
    paths = {kind: folder / f"{kind}.gpkg" for kind in layers}
    for kind, rows in layers.items():
        frame = geopandas.GeoDataFrame(rows)
        in_feet = shapely.transform(frame.geometry, lambda xy: site.to_map(xy) / US_FOOT_M)
        paths[kind].unlink(missing_ok=True)
        frame.set_geometry(in_feet, crs=NYC_CRS).to_file(paths[kind], layer=kind)
    paths["elevation"] = folder / "elevation.tif"
    _write_elevation(paths["elevation"], site)
    return paths


def _feature(geometry: shapely.Geometry, sub_code: int, **columns: object) -> dict[str, object]:
    codes = {"FEATURE_CODE": sub_code // 100, "SUB_FEATURE_CODE": sub_code}
    return {**codes, **columns, "geometry": geometry}


def _roadbed() -> list[dict[str, object]]:
    """It runs under the painted median, and stops at the raised one."""
    raised = shapely.union_all([*layout.blocks(MAPPED_M), layout.raised_median(MAPPED_M)])
    paved = layout.square(MAPPED_M) - raised
    x, y = np.add((AVENUE_CURB_M, STREET_CURB_M), layout.CORNER_RADIUS_M + 0.1)
    crossing = box(-x, -y, x, y)
    arms = shapely.get_parts(paved - crossing)
    return [_feature(paved & crossing, 350010), *(_feature(arm, 350000) for arm in arms)]


def _sidewalk() -> list[dict[str, object]]:
    return [_feature(sidewalk, 380000) for sidewalk in layout.sidewalks(MAPPED_M)]


def _median() -> list[dict[str, object]]:
    return [
        _feature(layout.raised_median(MAPPED_M), 360020),
        _feature(layout.painted_median(MAPPED_M), 360010),
    ]


def _buildings() -> list[dict[str, object]]:
    mapped = [each for each in buildings() if np.abs(each.far_corner).max() <= MAPPED_M]
    return [
        _feature(
            box(*building.near_corner, *building.far_corner),
            210000,
            DOITT_ID=number,
            HEIGHT_ROOF=_feet(building.height_m - layout.CURB_HEIGHT_M),
            GROUND_ELEVATION=_feet(layout.ground_elevation_m(building.near_corner)),
        )
        for number, building in enumerate(mapped, 1)
    ]


def _centerline() -> list[dict[str, object]]:
    """The street runs east. Its halves are drawn outward, so one is FT and the other TF."""
    arms = (
        ("SYNTHETIC AVE", (0, MAPPED_M), "TW", AVENUE_CURB_M),
        ("SYNTHETIC AVE", (0, -MAPPED_M), "TW", AVENUE_CURB_M),
        ("SYNTHETIC ST", (MAPPED_M, 0), "FT", STREET_CURB_M),
        ("SYNTHETIC ST", (-MAPPED_M, 0), "TF", STREET_CURB_M),
    )
    return [
        {
            "PHYSICALID": number,
            "FULL_STREET_NAME": name,
            "STATUS": "2",
            "TRAFDIR": direction,
            "RW_TYPE": 1,
            "STREETWIDTH": round(2 * curb_m / US_FOOT_M),
            "FROM_LEVEL_CODE": _AT_GRADE,
            "TO_LEVEL_CODE": _AT_GRADE,
            "geometry": LineString([(0, 0), end]),
        }
        for number, (name, end, direction, curb_m) in enumerate(arms, 1)
    ]


def _write_elevation(path: Path, site: Site) -> None:
    corners = site.to_map(shapely.get_coordinates(layout.square(MAPPED_M))) / US_FOOT_M
    (west, south), (east, north) = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    eastings = np.arange(west + _CELL_FT / 2, east, _CELL_FT)
    northings = np.arange(north - _CELL_FT / 2, south, -_CELL_FT)
    xy = site.from_map(np.stack(np.meshgrid(eastings, northings), axis=-1) * US_FOOT_M)
    mapped = np.abs(xy).max(axis=-1) <= MAPPED_M
    heights_ft = np.full(mapped.shape, _NO_DATA, dtype=np.float32)
    heights_ft[mapped] = _feet(layout.ground_elevation_m(xy[mapped]))
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=len(eastings),
        height=len(northings),
        count=1,
        dtype=heights_ft.dtype,
        crs=NYC_CRS,
        transform=Affine(_CELL_FT, 0, west, 0, -_CELL_FT, north),
        nodata=_NO_DATA,
        compress="deflate",
    ) as raster:
        raster.write(heights_ft, 1)


def _feet(metres: ArrayLike) -> NDArray:
    return np.round(np.divide(metres, US_FOOT_M), 2)
