"""A project file: its layers in their groups, its view and its clock."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Comment, Element, tostring

from pyproj import CRS

from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.qgis.clock import Clock, timed
from nyc3dgeo.output.qgis.elements import children, element
from nyc3dgeo.output.qgis.layer import Layer
from nyc3dgeo.output.qgis.popups import popups
from nyc3dgeo.output.qgis.relief import Relief
from nyc3dgeo.output.qgis.sources import Source
from nyc3dgeo.output.qgis.styles import BACKGROUND, styled_layers
from nyc3dgeo.output.qgis.tables import TABLES

SUFFIXES = (".qgz", ".qgs")

# QGIS drops this comment when it saves, which tells its user's work from ours.
_MARK = " Written by nyc3dgeo, which replaces this file until it is saved in QGIS. "
_FORMAT = "3.22.0"
_MOST_DRAWN_AT_FIRST = 20_000


@dataclass(frozen=True)
class Project:
    title: str
    crs: CRS
    bounds: tuple[float, float, float, float]
    north_deg: float  # the grid azimuth of true north
    sources: Mapping[str, Source]  # by table
    n_sightings: int
    clock: Clock | None
    relief: Relief | None
    stand_ins: Mapping[int, str]  # each vehicle's picture
    credit: str


def files_folder(project_file: Path) -> Path:
    return project_file.with_name(f"{project_file.stem}-files")


def is_replaceable(path: Path) -> bool:
    if not path.exists():
        return True
    if not zipfile.is_zipfile(path):
        return path.is_file() and _MARK.encode() in path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _MARK.encode() and len(archive.namelist()) == 1


def write_project(path: Path, project: Project) -> None:
    document = tostring(_document(project, files_folder(path).name), "utf-8", xml_declaration=True)
    with replacing(path) as draft:
        if path.suffix.lower() == ".qgs":
            draft.write_bytes(document)
            return
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = _MARK.encode()
            archive.writestr("project.qgs", document)


def _document(project: Project, folder: str) -> Element:
    is_crowded = project.n_sightings > _MOST_DRAWN_AT_FIRST
    styled = styled_layers(project.north_deg, project.sources.keys(), is_crowded=is_crowded)
    drawn = [(each, project.sources[each.table]) for each in styled]
    if project.relief:
        drawn.append(project.relief.layer(folder))
    west, south, east, north = project.bounds
    bounds = {"xmin": west, "ymin": south, "xmax": east, "ymax": north}
    canvas = element(
        "mapcanvas",
        element("units", "meters"),
        element("extent", *children(**bounds)),
        element("destinationsrs", _crs(project.crs)),
        name="theMapCanvas",
    )
    view = element("DefaultViewExtent", _crs(project.crs), **bounds)
    return element(
        "qgis",
        Comment(_MARK),  # type: ignore[arg-type]
        element("title", project.title),
        element("projectCrs", _crs(project.crs)),
        _tree(drawn),
        canvas,
        element("projectlayers", *(_layer(*each, project.crs) for each in drawn)),
        _properties(project, folder),
        element("ProjectViewSettings", view),
        project.clock.settings() if project.clock else None,
        projectname=project.title,
        version=_FORMAT,
    )


def _tree(drawn: list[tuple[Layer, Source]]) -> Element:
    def entry(layer: Layer, source: Source) -> Element:
        return element(
            "layer-tree-layer",
            id=layer.id,
            name=layer.title,
            source=source.uri,
            providerKey=source.provider,
            checked="Qt::Checked" if layer.is_shown else "Qt::Unchecked",
            expanded=layer.is_shown and layer.table == "vehicle_footprints",
        )

    groups = [
        element("layer-tree-group", *(entry(*each) for each in own), name=name, expanded=True)
        for name, own in groupby(drawn, lambda each: each[0].group)
    ]
    return element("layer-tree-group", *groups)


def _layer(layer: Layer, source: Source, crs: CRS) -> Element:
    common = [
        *children(id=layer.id, datasource=source.uri, layername=layer.title),
        element("srs", _crs(crs)),
        element("provider", source.provider, encoding="UTF-8"),
        layer.renderer,
    ]
    if layer.table not in TABLES:
        return element("maplayer", *common, type="raster")
    table = TABLES[layer.table]
    return element(
        "maplayer",
        *common,
        layer.labels,
        timed() if table.times else None,
        element("layerOpacity", str(layer.opacity)),
        element("previewExpression", f'"{next(iter(layer.facts), table.key)}"'),
        element("flags", *children(Identifiable=bool(layer.facts), Removable=1, Searchable=1)),
        *popups(
            layer.facts,
            with_photo=table.has_photo and bool({"photo", "vehicle_id"} & layer.facts.keys()),
        ),
        type="vector",
        labelsEnabled=layer.labels is not None,
        readOnly=True,
    )


def _properties(project: Project, folder: str) -> Element:
    def group(name: str, **values: object) -> Element:
        return element(name, *(setting(*each) for each in values.items()))

    def setting(name: str, value: object) -> Element:
        if isinstance(value, list):
            return element(name, *(element("value", each) for each in value), type="QStringList")
        kind = {bool: "bool", int: "int", str: "QString"}[type(value)]
        return element(name, str(value).lower() if kind == "bool" else str(value), type=kind)

    variables = {"nyc3dgeo_files": folder, "nyc3dgeo_stand_ins": json.dumps(project.stand_ins)}
    red, green, blue = BACKGROUND
    return element(
        "properties",
        group("Paths", Absolute=False),
        group("SpatialRefSys", ProjectionsEnabled=1),
        group("Measurement", DistanceUnits="meters", AreaUnits="m2"),
        group("Gui", CanvasColorRedPart=red, CanvasColorGreenPart=green, CanvasColorBluePart=blue),
        group("Variables", variableNames=[*variables], variableValues=[*variables.values()]),
        group("CopyrightLabel", Enabled=bool(project.credit), Label=project.credit),
    )


def _crs(crs: CRS) -> Element:
    return element("spatialrefsys", *children(wkt=crs.to_wkt(), authid=f"EPSG:{crs.to_epsg()}"))
