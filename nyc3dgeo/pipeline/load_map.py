"""Writes map layers and elevation. The caller holds the transaction."""

from collections.abc import Callable

import geopandas
import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray
from psycopg import sql
from pyproj import CRS

from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.load import surfaces
from nyc3dgeo.load.centerline import read_centerline
from nyc3dgeo.load.elevation import open_elevation
from nyc3dgeo.load.files import dataset_hash
from nyc3dgeo.load.osm import read_osm
from nyc3dgeo.load.source import FileSource
from nyc3dgeo.load.vector import Layer, keep_dimension
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source, crs_for_geometries, set_area

MAP_TABLES = {
    "roadbed": "roadbed",
    "sidewalk": "sidewalk",
    "median": "median",
    "buildings": "building",
    "centerline": "street",
    "osm": "street",
    "elevation": "elevation_tile",
}
_READERS: dict[str, Callable[..., Layer]] = {
    "roadbed": surfaces.read_roadbed,
    "sidewalk": surfaces.read_sidewalk,
    "median": surfaces.read_median,
    "buildings": surfaces.read_buildings,
    "centerline": read_centerline,
    "osm": read_osm,
}


def load_map(conn: psycopg.Connection, kind: str, source: FileSource) -> tuple[int, int, bool]:
    """The source's id, its number of rows, and whether they changed."""
    options = source.model_dump(exclude={"path"})
    content = fingerprint(dataset_hash(source.path), options)
    layer = (options.get("layer") or "").lower()
    source_id, changed = claim_source(conn, kind, source.path, layer, content)
    own_rows = sql.SQL("FROM {} WHERE source_id = %s").format(sql.Identifier(MAP_TABLES[kind]))
    if changed:
        conn.execute(sql.SQL("DELETE ") + own_rows, [source_id])
        if kind == "elevation":
            _write_elevation(conn, source_id, source)
        else:
            _write_layer(conn, source_id, kind, source)
    ((count,),) = conn.execute(sql.SQL("SELECT count(*) ") + own_rows, [source_id])
    return source_id, count, changed


def _write_layer(conn: psycopg.Connection, source_id: int, kind: str, source: FileSource) -> None:
    layer = _READERS[kind](**dict(source))
    if not len(layer.geometries):
        raise InputError(f"{source.path} holds no {kind}. Check that it is the right file.")
    crs = crs_for_geometries(conn, source.path, layer.geometries, layer.crs)
    geometries = _reprojected(layer.geometries, layer.crs, crs.crs)
    if not np.isfinite(shapely.bounds(geometries)).all():
        raise InputError(
            f"{source.path} has coordinates that lie outside its coordinate system. "
            "Give the right one with --crs (crs in a scene file), or remove those features."
        )
    columns = dict(layer.columns)
    if MAP_TABLES[kind] == "street":
        middles = shapely.get_coordinates(shapely.centroid(geometries))
        columns["north_deg"] = 90 - np.degrees(crs.north_yaw(middles))
    else:
        geometries = keep_dimension(geometries, 2)  # rounding can break a valid polygon
    written = Layer(geometries, crs.crs, columns).where(~shapely.is_missing(geometries))
    rows = {"geom": written.geometries, "source_id": source_id, **written.columns}
    copy_columns(conn, MAP_TABLES[kind], rows, crs.srid)
    extent = layer.extent and _reprojected(np.array([layer.extent]), layer.crs, crs.crs)[0]
    set_area(conn, source_id, written.geometries, extent)


def _write_elevation(conn: psycopg.Connection, source_id: int, source: FileSource) -> None:
    hulls = []
    with open_elevation(**dict(source)) as elevation:
        crs = crs_for_geometries(conn, source.path, np.array([elevation.outline]), elevation.crs)
        for tiles in elevation.tiles(crs):
            if tiles.rasters:
                rows = {"geom": tiles.squares, "rast": tiles.rasters, "cell_m": tiles.cell_m}
                copy_columns(conn, "elevation_tile", rows | {"source_id": source_id}, crs.srid)
                hulls.append(shapely.multipolygons(tiles.squares).convex_hull)
    if not hulls:
        raise InputError(f"{source.path} has no heights: every cell is nodata. Give another file.")
    set_area(conn, source_id, np.array(hulls))


def _reprojected(geometries: NDArray, source: CRS, target: CRS) -> NDArray:
    return geopandas.GeoSeries(geometries, crs=source).to_crs(target).to_numpy()
