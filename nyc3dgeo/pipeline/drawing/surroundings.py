"""The map around cameras, read a district at a time and kept for the cameras that follow."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.buildings import Buildings
from nyc3dgeo.overlay.choices import Layer
from nyc3dgeo.overlay.classes import CLASSES
from nyc3dgeo.overlay.ground import Ground, Relief
from nyc3dgeo.overlay.plan import Plan
from nyc3dgeo.overlay.view import District, MapView, Marked, view_of
from nyc3dgeo.pipeline.geography import Geography

DISTRICT_M = 250  # cameras in one square of this side share their map

_REACHES_M = (500, 1000, 2000)
_REACH_IN_HEIGHTS = 8
_SURFACES = {
    "roadbed": (Layer.roadbed, "road_surface"),
    "painted median": (Layer.median, "(SELECT * FROM median WHERE NOT is_raised)"),
    "sidewalk": (Layer.sidewalk, "sidewalk"),
    "raised median": (Layer.median, "(SELECT * FROM median WHERE is_raised)"),
}
_ZONES = """(SELECT id, kind, name, CASE kind WHEN 'count line' THEN geom ELSE area END AS geom
             FROM zone)"""


class Surroundings:
    def __init__(self, conn: psycopg.Connection, layers: Collection[Layer]) -> None:
        self._conn, self._layers, self._crs = conn, layers, map_crs(conn)
        has_raster = conn.execute("SELECT FROM elevation_tile LIMIT 1").rowcount
        self._relief = Relief(Geography(conn, self._crs).ground_m) if has_raster else None
        self.has_met_a_map = False
        self._district = lru_cache(4)(self._read_district)

    def view(
        self, camera: Camera, ground_m: float, on_raster: bool, mask: shapely.Geometry | None
    ) -> MapView:
        """`ground_m` is under the camera; the ground is level with it unless it is `on_raster`."""
        wanted_m = _REACH_IN_HEIGHTS * (camera.position[2] - ground_m)
        reach_m = next((each for each in _REACHES_M if each >= wanted_m), _REACHES_M[-1])
        x, y = (np.floor(camera.position[:2] / DISTRICT_M) + 0.5) * DISTRICT_M
        ground = Ground(camera, ground_m, self._relief if on_raster else None, reach_m)
        return view_of(camera, ground, self._district(x, y, reach_m), mask)

    def _read_district(self, x: float, y: float, reach_m: float) -> District:
        square = shapely.Point(x, y).buffer(reach_m + DISTRICT_M / 2 + 1, cap_style="square")
        areas = [
            Marked(kind, shapely.union_all(self._near(square, rows, layer)["geom"]))
            for kind, (layer, rows) in _SURFACES.items()
        ]
        found = self._near(square, _ZONES, Layer.zones, "kind", "name")
        zones = list(map(Marked, found["kind"], found["geom"], found["name"], strict=True))
        lines = [each for each in zones if each.kind not in CLASSES]
        zones.sort(key=lambda each: -each.geometry.area)  # so that a small one is not covered
        areas += [each for each in zones if each.kind in CLASSES]
        areas = [each for each in areas if not each.geometry.is_empty]
        plan = Plan([each.geometry for each in areas], square)
        found = self._near(square, "building", Layer.buildings, "height_m", "ground_elevation_m")
        self.has_met_a_map |= bool(areas or lines or len(found["geom"]))
        return District(areas, plan, lines, Buildings(*found.values()), reach_m)

    def _near(
        self, square: shapely.Polygon, rows: str, layer: Layer, *columns: str
    ) -> dict[str, NDArray]:
        """No rows if the layer is switched off."""
        found = read_columns(
            self._conn,
            f"""SELECT {", ".join(["ST_AsBinary(geom) AS geom", *columns])} FROM {rows} own
                WHERE %s AND geom && %s::geometry ORDER BY id""",
            [layer in self._layers, to_ewkb(square, self._crs.srid)],
        )
        return found | {"geom": shapely.from_wkb(found["geom"])}
