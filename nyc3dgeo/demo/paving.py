"""The roadway with its markings, and the sidewalks and median with their curbs."""

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import LineString, Polygon, affinity, box

from nyc3dgeo.demo import layout
from nyc3dgeo.demo.layout import AVENUE_CURB_M, CURB_HEIGHT_M, SCENERY_M, STREET_CURB_M
from nyc3dgeo.demo.solids import Material, Solids

_WHITE, _YELLOW = (226, 226, 220), (226, 178, 52)
_CURB_STONE = (158, 156, 152)
_MARKED_M = 300.0
_LINE_HALF_WIDTH_M = 0.06
_ARROW = Polygon(
    [(-1.5, -0.1), (0.4, -0.1), (0.4, -0.4), (1.5, 0), (0.4, 0.4), (0.4, 0.1), (-1.5, 0.1)]
)


def add_paving(solids: Solids) -> None:
    solids.flat(layout.square(SCENERY_M), 0.0, (98, 98, 102), Material.ASPHALT)
    for block in layout.blocks(SCENERY_M):
        _add_island(solids, block, (178, 173, 164), Material.PAVING)
    _add_island(solids, layout.raised_median(SCENERY_M), (82, 96, 48), Material.ASPHALT)

    white = [*_crosswalks(), *_lane_lines(), *_stop_lines(), *_arrows()]
    solids.flat(shapely.GeometryCollection(white), 0.008, _WHITE, Material.MARKING)
    solids.flat(_median_hatching(), 0.008, _YELLOW, Material.MARKING)
    for centre in [(4.8, -2.5), (-5, 4), (24, -0.3), (4.6, 17), (-4.9, 31)]:
        solids.flat(shapely.Point(centre).buffer(0.46), 0.003, (62, 60, 60), Material.ASPHALT)
        solids.flat(shapely.Point(centre).buffer(0.38), 0.006, (88, 78, 72), Material.ASPHALT)
    patches = [box(1.9, 14, 3.4, 23), box(-9, -4, -5.5, -1.5), box(19, -3.6, 27, -2.4)]
    solids.flat(shapely.MultiPolygon(patches), 0.002, (86, 86, 91), Material.ASPHALT)


def _add_island(solids: Solids, area: Polygon, colour: ArrayLike, material: Material) -> None:
    inside = area.buffer(-0.2)
    solids.flat(inside, CURB_HEIGHT_M, colour, material)
    solids.flat(area - inside, CURB_HEIGHT_M, _CURB_STONE, Material.STONE)
    solids.flat(area.buffer(0.3) - area, 0.002, (78, 77, 78), Material.ASPHALT)
    edge = shapely.get_coordinates(shapely.orient_polygons(area))
    bottom, top = (np.insert(edge, 2, z, axis=1) for z in (0.0, CURB_HEIGHT_M))
    solids.wall(bottom, top, _CURB_STONE, Material.STONE)


def _crosswalks() -> list[Polygon]:
    over_avenue = [
        box(x - 0.3, side * 7.4, x + 0.3, side * 11.0)
        for x in np.linspace(-10.2, 10.2, 18)
        for side in (-1, 1)
    ]
    over_street = [
        box(side * 12.4, y - 0.3, side * 16.0, y + 0.3)
        for y in np.linspace(-5.4, 5.4, 10)
        for side in (-1, 1)
    ]
    return over_avenue + over_street


def _lane_lines() -> list[Polygon]:
    between_lanes = sum(layout.AVENUE_LANES_M) / 2
    lines = []
    for x, y in layout.QUADRANTS:
        parking_x = x * (AVENUE_CURB_M - 2.5)
        lines.append([(parking_x, y * layout.AVENUE_STOP_LINE_M), (parking_x, y * _MARKED_M)])
        for start in np.arange(layout.AVENUE_STOP_LINE_M, _MARKED_M, 9.0):
            lines.append([(x * between_lanes, y * start), (x * between_lanes, y * (start + 3))])
    for side in (-1, 1):
        for start in np.arange(layout.STREET_STOP_LINE_M, _MARKED_M, 9.0):
            lines.append([(side * start, 0), (side * (start + 3), 0)])
    return list(shapely.buffer(shapely.linestrings(lines), _LINE_HALF_WIDTH_M, cap_style="flat"))


def _stop_lines() -> list[Polygon]:
    avenue, street = layout.AVENUE_STOP_LINE_M, layout.STREET_STOP_LINE_M
    return [
        *(
            box(side * 1.6, -side * avenue, side * (AVENUE_CURB_M - 0.4), -side * (avenue - 0.5))
            for side in (-1, 1)
        ),
        box(-street, 0.4 - STREET_CURB_M, 0.5 - street, STREET_CURB_M - 0.4),
    ]


def _arrows() -> list[Polygon]:
    return [
        affinity.translate(_ARROW, x, side * layout.STREET_LANE_M)
        for x in (-23, 20, 48)
        for side in (-1, 1)
    ]


def _median_hatching() -> shapely.Geometry:
    median = layout.painted_median(_MARKED_M)
    stripes = [LineString([(-2, y), (2, y + 3)]) for y in np.arange(-_MARKED_M, 0, 3.0)]
    hatching = shapely.MultiLineString(stripes).buffer(0.12) & median
    return hatching | median.exterior.buffer(_LINE_HALF_WIDTH_M * 1.3, join_style="mitre")
