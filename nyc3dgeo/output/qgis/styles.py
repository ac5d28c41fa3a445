"""How each layer looks, from the top of the legend down."""

from collections.abc import Collection
from xml.etree.ElementTree import Element

from nyc3dgeo.output.palette import INK, TYPE_COLOURS
from nyc3dgeo.output.qgis.layer import Layer
from nyc3dgeo.output.qgis.symbols import (
    METRES,
    categorised,
    fill,
    labels,
    line,
    marker,
    no_labels_over,
    part,
    single,
    symbol,
)
from nyc3dgeo.output.qgis.traffic_styles import answers, offences, zones

BACKGROUND = (236, 234, 228)
GROUND = "Ground"

_ASPHALT, _CAMERA, _CAMERA_BODY = "#59616e", "#5b9dff", "#1d4fa3"
_SLIDER_IS_OFF = "@map_start_time IS NULL"
# What is less surely placed is fainter.
_SURENESS = 'max(2.5 / max("error_m", 2.5), 0.4)'


def styled_layers(north_deg: float, tables: Collection[str], *, is_crowded: bool) -> list[Layer]:
    """Those of the tables that there are. A crowded project opens with its sightings hidden."""
    heading = f'"heading_deg" + {north_deg:.3f}'
    layers = [
        *offences(),
        *_vehicles(heading, is_crowded=is_crowded),
        *_cameras(heading),
        *answers(),
        *_streets(),
        *_ground(has_curbs="roadbed" in tables),
    ]
    return [each for each in layers if each.table in tables]


def _vehicles(heading: str, *, is_crowded: bool) -> list[Layer]:
    def by_type(opacity: str) -> Element:
        def footprint(colour: str) -> list[Element]:
            arrow = marker("arrowhead", INK, 1.3, unit=METRES, width=0.35, angle=f"{heading} - 90")
            return [fill(colour, INK), part("CentroidFill", inner=symbol("marker", arrow))]

        classes = {
            name: (name, symbol("fill", *footprint(colour), opacity=f"{opacity} * {_SURENESS}"))
            for name, colour in TYPE_COLOURS.items()
        }
        return categorised("type", classes)

    known = {"vehicle_id": "Vehicle", "type": "Type"}
    pose = {"heading_deg": "Heading (°)", "error_m": "Error (m)"}
    seen = {"local_from": "First seen", "local_until": "Last seen"}
    circle = part(
        "GeometryGenerator",
        inner=symbol("fill", fill("#ff7ad910", "#ff5fd0", 0.2)),
        SymbolType="Fill",
        geometryModifier='buffer($geometry, "error_m", 16)',
    )
    nose = part(
        "MarkerLine",
        inner=symbol("marker", marker("filled_arrowhead", "#e3c6ff", 2.4)),
        placement="lastvertex",
    )
    group = "Vehicles"
    return [
        # A moving vehicle has one footprint, so on the slider its sightings stand in for it.
        Layer(
            group,
            "Vehicles",
            "vehicle_footprints",
            by_type(f"if({_SLIDER_IS_OFF} OR \"state\" = 'stationary', 100, 0)"),
            known | {"colour": "Colour", "state": "State"} | seen | pose,
            no_labels_over(),
        ),
        Layer(
            group,
            "Sightings",
            "footprints",
            by_type(f"if({_SLIDER_IS_OFF}, 18, 100)"),
            known | {"local_from": "Seen", "score": "Score"} | pose | {"photo": "Photo"},
            is_shown=not is_crowded,
        ),
        Layer(
            group, "Error circles", "sightings", single(symbol("marker", circle)), is_shown=False
        ),
        Layer(
            group,
            "Tracks",
            "tracks",
            single(symbol("line", line("#e3c6ff", 0.45), nose)),
            known | seen | {"speed_m_per_s": "Mean speed (m/s)", "distance_m": "Distance (m)"},
        ),
    ]


def _cameras(heading: str) -> list[Layer]:
    width_deg = '2 * degrees(atan("width_px" / 2 / "focal_px"))'
    lens = part(
        "GeometryGenerator",
        inner=symbol("fill", fill(_CAMERA, _CAMERA_BODY, 0.15)),
        SymbolType="Fill",
        geometryModifier=f"wedge_buffer($geometry, {heading}, {width_deg}, @map_scale / 200)",
    )
    body = marker("circle", _CAMERA_BODY, 2)
    return [
        Layer(
            "Cameras",
            "Cameras",
            "photos",
            single(symbol("marker", lens, body)),
            {"photo": "Photo", "local_from": "Taken", "heading_deg": "Heading (°)"},
        ),
        # The layer is faint and its fill solid, so that many cones are no darker than one.
        Layer(
            "Cameras",
            "View cones",
            "coverage",
            single(symbol("fill", fill(_CAMERA))),
            opacity=0.25,
        ),
    ]


def _streets() -> list[Layer]:
    arrows = part(
        "MarkerLine",
        inner=symbol("marker", marker("arrowhead", "#ffffffb0", 3, width=0.45)),
        placement="interval",
        interval=22,
        offset_along_line=8,
    )
    directions = {
        "one": ("One way", symbol("line", line("#ffffff50", 0.2), arrows)),
        "both": ("Both ways", symbol("line", line("#ffe9a0a0", 0.3, line_style="dash"))),
    }
    return [
        zones("Streets"),
        Layer(
            "Streets",
            "Directions",
            "streets",
            categorised("if(\"two_way\", 'both', 'one')", directions),
            labels=labels('"name"', "#ffffff", _ASPHALT, along_line=True),
        ),
    ]


def _ground(*, has_curbs: bool) -> list[Layer]:
    def plain(title: str, colour: str, outline: str | None = None) -> Layer:
        return Layer(GROUND, title, title.lower(), single(symbol("fill", fill(colour, outline))))

    medians = {
        "raised": ("Raised", symbol("fill", fill("#a9c29a"))),
        "painted": ("Painted", symbol("fill", fill("#7d7f6c"))),
    }
    widened = part(
        "SimpleLine",
        computed={"outlineWidth": '"width_m"'},
        line_color=_ASPHALT,
        line_width=3,
        line_width_unit=METRES,
        capstyle="round",
        joinstyle="round",
    )
    return [
        plain("Buildings", "#c9c2b6", "#b3ab9d"),
        Layer(
            GROUND,
            "Median",
            "median",
            categorised("if(\"is_raised\", 'raised', 'painted')", medians),
        ),
        plain("Sidewalk", "#dcd9d1"),
        plain("Roadbed", _ASPHALT, _ASPHALT)
        if has_curbs
        else Layer(
            GROUND, "Streets, at their assumed width", "streets", single(symbol("line", widened))
        ),
    ]
