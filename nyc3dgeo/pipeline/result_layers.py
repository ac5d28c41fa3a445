"""The layers of result.gpkg."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

import shapely
from geopandas import GeoDataFrame

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.db.sql_files import questions
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.output.qgis.clock import LOCAL_COLUMNS
from nyc3dgeo.output.qgis.tables import TABLES
from nyc3dgeo.pipeline.layers import LAYERS, read_layer
from nyc3dgeo.pipeline.scope import Scope

ALWAYS_WRITTEN = ("sightings", "footprints", "vehicles", "tracks", "track_points", "photos")
_OTHERS = ("labels", "streets", "roadbed", "sidewalk", "median", "buildings")
RESULT_LAYERS = {*LAYERS, "vehicle_footprints", *(each.sql_name for each in questions().values())}


def read_result_layers(scope: Scope) -> dict[str, GeoDataFrame]:
    """Empty ones too, so that none is left over from an earlier run into the same file."""
    layers = {
        name: read_layer(
            scope.conn, name, scope.min_score, scope.photo_ids, scope.source_ids, scope.area
        )
        for name in (*ALWAYS_WRITTEN, *_OTHERS)
    }
    # The file gets passed on, and where its user keeps their photos is no part of it.
    layers["photos"] = layers["photos"].drop(columns="path")
    vehicles = layers["vehicles"]
    xy = shapely.get_coordinates(vehicles.geometry)
    yaw = map_crs(scope.conn).yaw(xy, vehicles.heading_deg)
    corners = footprint_corners(xy, yaw, vehicles[["length_m", "width_m"]])
    layers["vehicle_footprints"] = vehicles.set_geometry(
        shapely.polygons(corners), crs=vehicles.crs
    )
    layers["vehicle_footprints"].attrs["geometry_type"] = "Polygon"
    return layers


def for_the_slider(layers: Mapping[str, GeoDataFrame], zone: ZoneInfo) -> dict[str, GeoDataFrame]:
    """With the columns of local time that QGIS filters by."""
    timed = {name: table.times for name, table in TABLES.items() if table.times and name in layers}
    return dict(layers) | {
        name: layers[name].assign(
            **{
                local: layers[name][column].dt.tz_convert(zone).dt.tz_localize(None)
                for local, column in zip(LOCAL_COLUMNS, times, strict=True)
            }
        )
        for name, times in timed.items()
    }
