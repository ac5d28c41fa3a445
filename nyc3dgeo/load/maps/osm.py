"""The OpenStreetMap ways that carry vehicles, and its buildings."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any, cast

import numpy as np
import osmium
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, US_FOOT_M
from nyc3dgeo.load.maps.bbox import nothing_within
from nyc3dgeo.load.maps.datasets import OSM_SUFFIXES, VECTOR_SUFFIXES, datasets_in
from nyc3dgeo.load.maps.features import BATCH, Layer
from nyc3dgeo.load.maps.options import OsmSource

# The usual lanes in each direction, for a way that does not say.
_LANES = {
    **dict.fromkeys(("motorway", "trunk", "primary"), 2.0),
    **dict.fromkeys(("secondary", "tertiary"), 1.5),
    **dict.fromkeys(("residential", "unclassified", "living_street", "road", "busway"), 1.0),
    **dict.fromkeys(("service", "track"), 0.5),
}
_LANE_M = 3.25
_PARKING_AND_GUTTERS_M = 3.0
_STOREY_M = 3.0
_OPEN = ("no", "roof", "carport", "bridge", "construction")  # these hide no ground
_NO = (None, "no")
# Anything else is XML, such as Overpass's export, which has no suffix.
_FORMATS = {".pbf": "pbf", ".bz2": "osm.bz2", ".gz": "osm.gz"}

type _Rows = Iterator[tuple[shapely.Geometry, dict[str, Any]]]


def read_osm(source: OsmSource) -> Iterator[Layer]:
    dataset, *others = datasets_in(source.path, OSM_SUFFIXES)
    path = dataset.path
    if others or dataset.zipped:
        names = ", ".join(str(each.name) for each in (dataset, *others))
        raise InputError(f"{source.path} holds {names}. Give one file, unzipped.")
    if dataset.suffix in VECTOR_SUFFIXES:
        raise InputError(
            f"{path} is not OpenStreetMap's XML or PBF. Download one of those, or use "
            "`load centerline` for other lines."
        )
    a_place, n_within = None, 0
    for streets in _batches(path, _streets):
        a_place = streets.geometries[0].coords[0]
        if source.bbox:
            streets = streets.where(
                shapely.intersects(shapely.box(*source.bbox), streets.geometries)
            )
        n_within += len(streets.geometries)
        yield streets
    if a_place is None:
        raise InputError(
            f"{path} has no roads for vehicles. Export the highway ways with their nodes, "
            "nodes first (`osmium sort` puts them so)."
        )
    if not n_within:
        raise nothing_within(source, a_place, LONLAT)


def read_osm_buildings(source: OsmSource) -> Iterator[Layer]:
    """Of a file that `read_osm` has accepted."""
    for buildings in _batches(datasets_in(source.path, OSM_SUFFIXES)[0].path, _buildings):
        box = shapely.box(*source.bbox or (-180, -90, 180, 90))
        yield buildings.where(shapely.intersects(box, buildings.geometries))


def _batches(path: Path, read: Callable[[osmium.FileProcessor], _Rows]) -> Iterator[Layer]:
    try:
        # A region's nodes are too many for memory, so their places are kept on the disk.
        with tempfile.TemporaryDirectory() as folder:
            file = osmium.io.File(str(path), _FORMATS.get(path.suffix.lower(), "osm"))
            ways = osmium.FileProcessor(file).with_locations(f"sparse_file_array,{folder}/nodes")
            box, extent = ways.header.box(), None
            if box.valid():
                low, high = box.bottom_left, box.top_right
                extent = shapely.box(low.lon, low.lat, high.lon, high.lat)
            for batch in batched(read(ways), BATCH, strict=False):
                shapes, rows = zip(*batch, strict=True)
                columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
                yield Layer(np.array(shapes), LONLAT, columns, extent)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path} cannot be read as OpenStreetMap data: {str(error).rstrip('.')}. "
            "Download it again, as .osm or .osm.pbf."
        ) from error


def _buildings(file: osmium.FileProcessor) -> _Rows:
    tagged, outlines = osmium.filter.KeyFilter("building"), osmium.geom.WKBFactory()
    file.with_areas(tagged).with_filter(osmium.filter.EntityFilter(osmium.osm.AREA))
    for area in cast(Iterable[osmium.osm.Area], file.with_filter(tagged)):
        tags = dict(area.tags)
        is_aloft = "min_height" in tags or "building:min_level" in tags
        is_below = tags.get("location") == "underground" or tags.get("layer", "").startswith("-")
        if area.num_rings()[0] and not (is_aloft or is_below or tags["building"] in _OPEN):
            storeys_m = _metres(tags.get("building:levels", "")) * _STOREY_M
            height_m = _metres(tags.get("height", "")) or storeys_m or np.nan
            yield shapely.from_wkb(outlines.create_multipolygon(area)), {"height_m": height_m}


def _streets(ways: osmium.FileProcessor) -> _Rows:
    ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
    for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
        if way.tags["highway"].removesuffix("_link") in _LANES and way.tags.get("area") != "yes":
            tags = dict(way.tags)
            direction = _direction(tags)
            for points in _located_runs(way):
                line = shapely.LineString(points[:: direction or 1])
                yield line, _row(way.id, tags, two_way=direction == 0)


def _direction(tags: dict[str, str]) -> int:
    """1 as drawn, -1 against, 0 for both. A reversible way is lawful in both at some hour."""
    oneway = tags.get("oneway")
    if oneway is None:
        circular = tags.get("junction") in ("roundabout", "circular")
        return int(circular or tags["highway"] == "motorway")
    return {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}.get(oneway.lower(), 0)


def _located_runs(way: Any) -> Iterator[list[tuple[float, float]]]:
    """A clipped extract lacks some nodes; joining across the gap would invent a street."""
    run: list[tuple[float, float]] = []
    for node in [*way.nodes, None]:
        if node is not None and node.location.valid():
            run.append((node.lon, node.lat))
            continue
        if len(set(run)) > 1:
            yield run
        run = []


def _row(way_id: int, tags: dict[str, str], *, two_way: bool) -> dict[str, Any]:
    underground = tags.get("tunnel") not in (*_NO, "building_passage")
    return {
        "source_key": str(way_id),
        "name": tags.get("name", ""),
        "two_way": two_way,
        "level": -1 if underground else int(tags.get("bridge") not in _NO),
        "width_m": _width_m(tags, two_way=two_way),
    }


def _metres(value: str) -> float:
    """0 if it is no length."""
    stated = re.fullmatch(r"(\d+(?:\.\d+)?) *(m|ft|'.*)?", value)
    return float(stated[1]) * (1 if stated[2] in (None, "m") else US_FOOT_M) if stated else 0.0


def _width_m(tags: dict[str, str], *, two_way: bool) -> float:
    if 2 <= (width_m := _metres(tags.get("width", ""))) <= 60:
        return width_m
    counted = re.match(r"[1-9]\d?", tags.get("lanes", ""))
    usual = _LANES.get(tags["highway"], 1.0) * (2 if two_way else 1)
    return max(int(counted[0]) if counted else usual, 1) * _LANE_M + _PARKING_AND_GUTTERS_M
