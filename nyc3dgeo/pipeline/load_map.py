"""Writes map layers and elevation. The caller holds the transaction."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import geopandas
import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray
from psycopg import sql
from pyproj import CRS

from nyc3dgeo.db.bulk import copy_columns, to_ewkb
from nyc3dgeo.db.settings import crs_for_data, map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, MapCRS, reproject
from nyc3dgeo.load.files import dataset_hash
from nyc3dgeo.load.maps import surfaces
from nyc3dgeo.load.maps.bbox import outline_in
from nyc3dgeo.load.maps.centerline import read_centerline
from nyc3dgeo.load.maps.features import Layer, keep_dimension
from nyc3dgeo.load.maps.options import ElevationSource, MapSource, OsmSource
from nyc3dgeo.load.maps.osm import read_osm, read_osm_buildings
from nyc3dgeo.load.source import FileSource
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source, crs_for_places, hull_of, set_area
lazy from nyc3dgeo.load.maps.elevation import read_elevation

MAP_TABLES = {
    "roadbed": "roadbed",
    "sidewalk": "sidewalk",
    "median": "median",
    "buildings": "building",
    "centerline": "street",
    "osm": "street",
    "elevation": "elevation_tile",
}
_READERS: dict[str, Callable[[Any], Iterator[Layer]]] = {
    "roadbed": surfaces.read_roadbed,
    "sidewalk": surfaces.read_sidewalk,
    "median": surfaces.read_median,
    "buildings": surfaces.read_buildings,
    "centerline": read_centerline,
    "osm": read_osm,
}
# rebuild_roads() takes the ground this far around a source's area as mapped.
_MAPPED_MARGIN_M = 20


def load_map(conn: psycopg.Connection, kind: str, source: FileSource) -> tuple[int, int, bool]:
    """The source's id, its number of rows, and whether they changed."""
    assert isinstance(source, MapSource)
    options = source.model_dump(exclude={"path"})
    content = fingerprint(dataset_hash(source.path), options)
    name = (options.get("layer") or "").lower()
    _refuse_twice_in_a_scene(conn, kind, source, name, content)
    source_id, changed = claim_source(conn, kind, source.path, name, content)
    own_rows = sql.SQL("FROM {} WHERE source_id = %s").format(sql.Identifier(MAP_TABLES[kind]))
    if changed:
        conn.execute(sql.SQL("DELETE ") + own_rows, [source_id])
        if isinstance(source, ElevationSource):
            _write_elevation(conn, source_id, source)
        else:
            _write_layer(conn, source_id, kind, source)
        if isinstance(source, OsmSource):
            conn.execute("DELETE FROM building WHERE source_id = %s", [source_id])
            for layer in read_osm_buildings(source):
                if len(layer.geometries):
                    _write_batch(conn, source_id, "buildings", source, layer)
            conn.execute("ANALYZE building")
    ((count,),) = conn.execute(sql.SQL("SELECT count(*) ") + own_rows, [source_id])
    return source_id, count, changed


def _refuse_twice_in_a_scene(
    conn: psycopg.Connection, kind: str, source: MapSource, layer: str, content: str
) -> None:
    """The second would replace the first. now() is the start of this transaction."""
    if conn.execute(
        """SELECT FROM source WHERE (kind, path, layer, loaded_at) = (%s, %s, %s, now())
           AND fingerprint <> %s""",
        [kind, str(source.path.resolve()), layer, content],
    ).rowcount:
        raise InputError(
            f"{source.path} is named twice as {kind}, with different options. "
            "Name it once, with one bbox that holds both parts."
        )


def _write_layer(conn: psycopg.Connection, source_id: int, kind: str, source: MapSource) -> None:
    writes: list[Future[shapely.Geometry]] = []
    # One batch is written while the next is read, and no more are held.
    with ThreadPoolExecutor(1) as writer:
        for layer in _READERS[kind](source):
            if writes:
                writes[-1].result()
            if len(layer.geometries):
                writes.append(writer.submit(_write_batch, conn, source_id, kind, source, layer))
    if not writes:
        raise InputError(f"{source.path} holds no {kind}. Check that it is the right file.")
    hulls, crs = np.array([write.result() for write in writes]), map_crs(conn)
    extent = layer.extent and _reprojected(np.array([layer.extent]), layer.crs, crs.crs)[0]
    if source.bbox:
        # Features that cross the box's edge come whole, but their neighbours outside do not.
        box = outline_in(source.bbox, crs.crs)
        inner = box.buffer(-_MAPPED_MARGIN_M)
        box = inner if inner.intersects(hull_of(hulls)) else box
        extent = box & extent if extent and box.intersects(extent) else box
    set_area(conn, source_id, hulls, extent)


def _write_batch(
    conn: psycopg.Connection, source_id: int, kind: str, source: MapSource, layer: Layer
) -> shapely.Geometry:
    """Gives the batch's hull."""
    crs = _map_for(conn, source, shapely.get_coordinates(layer.geometries), layer.crs)
    layer = _on_map(layer, crs, are_streets=MAP_TABLES[kind] == "street")
    # Python spells bytes in hex many times faster than GEOS does.
    shapes = [wkb.hex() for wkb in to_ewkb(layer.geometries, crs.srid, hex=False)]
    copy_columns(conn, MAP_TABLES[kind], {"geom": shapes, "source_id": source_id} | layer.columns)
    return hull_of(layer.geometries)


def _map_for(conn: psycopg.Connection, source: MapSource, xy: NDArray, crs: CRS) -> MapCRS:
    """The outermost places are checked too: one stray would stretch the map across an ocean."""
    target = crs_for_places(conn, source.path, xy, crs)
    for lon, lat in reproject(xy[np.r_[xy.argmin(axis=0), xy.argmax(axis=0)]], crs, LONLAT):
        crs_for_data(conn, f"Part of {source.path}", lon, lat)
    return target


def _on_map(layer: Layer, crs: MapCRS, *, are_streets: bool) -> Layer:
    geometries = _reprojected(layer.geometries, layer.crs, crs.crs)
    columns = dict(layer.columns)
    if are_streets:
        middles = shapely.get_coordinates(shapely.centroid(geometries))
        columns["north_deg"] = 90 - np.degrees(crs.north_yaw(middles))
    elif (broken := ~shapely.is_valid(geometries)).any():  # by rounding
        geometries = geometries.copy()
        geometries[broken] = keep_dimension(geometries[broken], 2)
    return Layer(geometries, crs.crs, columns).where(~shapely.is_missing(geometries))


def _write_elevation(conn: psycopg.Connection, source_id: int, source: ElevationSource) -> None:
    hulls = []
    for tiles in read_elevation(source, partial(_map_for, conn, source)):
        rows = {"geom": tiles.squares, "rast": tiles.rasters, "cell_m": tiles.cell_m}
        copy_columns(conn, "elevation_tile", rows | {"source_id": source_id}, map_crs(conn).srid)
        hulls.append(hull_of(tiles.squares))
    set_area(conn, source_id, np.array(hulls))


def _reprojected(geometries: NDArray, source: CRS, target: CRS) -> NDArray:
    return geopandas.GeoSeries(geometries, crs=source).to_crs(target).to_numpy()
