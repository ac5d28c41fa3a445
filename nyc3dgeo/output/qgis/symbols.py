"""Symbols, renderers and labels. Sizes are in millimetres unless a unit is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from PIL import ImageColor

from nyc3dgeo.output.qgis.elements import element, options

METRES = "RenderMetersInMapUnits"
_BY_EXPRESSION, _BOLD = 3, 75


@dataclass(frozen=True)
class Symbol:
    kind: str  # marker, line or fill
    parts: tuple[Element, ...]  # lowest first
    opacity: str | None = None  # an expression, in percent

    def named(self, name: object) -> Element:
        computed = _computed({"alpha": self.opacity} if self.opacity else {})
        return element("symbol", computed, *self.parts, type=self.kind, name=name, alpha=1)


def symbol(kind: str, *parts: Element, opacity: str | None = None) -> Symbol:
    return Symbol(kind, parts, opacity)


def part(
    kind: str, *, inner: Symbol | None = None, computed: Mapping[str, str] = {}, **settings: object
) -> Element:
    """A symbol layer. `computed` holds the settings that an expression gives."""
    return element(
        "layer",
        options(
            {name: _rgba(value) if "color" in name else value for name, value in settings.items()}
        ),
        _computed(computed),
        inner.named("@inner") if inner else None,
        **{"class": kind},
    )


def fill(
    colour: str, outline: str | None = None, width: float = 0.2, **settings: object
) -> Element:
    settings.setdefault("outline_style", "solid" if outline else "no")
    return part(
        "SimpleFill",
        inner=None,
        computed={},
        color=colour,
        outline_color=outline or colour,
        outline_width=width,
        joinstyle="round",
        **settings,
    )


def line(colour: str, width: float, **settings: str) -> Element:
    ends = {"capstyle": "round", "joinstyle": "round"}
    return part(
        "SimpleLine",
        inner=None,
        computed={},
        line_color=colour,
        line_width=width,
        **ends | settings,
    )


def marker(
    shape: str,
    colour: str,
    size: float,
    *,
    outline: str | None = None,
    width: float = 0.3,
    unit: str = "MM",
    angle: str | None = None,
) -> Element:
    return part(
        "SimpleMarker",
        computed={"angle": angle} if angle else {},
        name=shape,
        color=colour,
        size=size,
        size_unit=unit,
        outline_color=outline or colour,
        outline_width=width,
        joinstyle="round",
    )


def single(only: Symbol) -> Element:
    return element("renderer-v2", element("symbols", only.named(0)), type="singleSymbol")


def categorised(expression: str, classes: Mapping[str, tuple[str, Symbol]]) -> Element:
    """Each value's legend entry and symbol."""
    categories = [
        element("category", value=value, label=label, symbol=index, render="true")
        for index, (value, (label, _)) in enumerate(classes.items())
    ]
    symbols = [each.named(index) for index, (_, each) in enumerate(classes.values())]
    return element(
        "renderer-v2",
        element("categories", *categories),
        element("symbols", *symbols),
        type="categorizedSymbol",
        attr=expression,
    )


def labels(expression: str, colour: str, halo: str, *, along_line: bool = False) -> Element:
    """Always as plain text."""
    style = element(
        "text-style",
        element("text-buffer", bufferDraw=1, bufferSize=0.7, bufferColor=_rgba(halo)),
        fieldName=expression,
        isExpression=True,
        fontSize=9,
        fontWeight=_BOLD,
        textColor=_rgba(colour),
        allowHtml=False,
    )
    beside_line, around_point = {"placement": 2, "placementFlags": 2, "dist": 1}, {"dist": 5}
    placement = element("placement", **(beside_line if along_line else around_point))
    rendering = element("rendering", drawLabels=1, mergeLines=True, obstacle=False)
    return element("labeling", element("settings", style, placement, rendering), type="simple")


def no_labels_over() -> Element:
    """Other layers' labels keep off this one's features where they can."""
    rendering = element("rendering", drawLabels=0, obstacle=True, obstacleFactor=1, obstacleType=2)
    settings = element("settings", element("text-style"), element("placement"), rendering)
    return element("labeling", settings, type="simple")


def _computed(expressions: Mapping[str, str]) -> Element:
    properties = {
        name: {"active": True, "type": _BY_EXPRESSION, "expression": expression}
        for name, expression in expressions.items()
    }
    return element(
        "data_defined_properties", options({"type": "collection", "properties": properties})
    )


def _rgba(colour: object) -> str:
    return ",".join(map(str, ImageColor.getcolor(str(colour), "RGBA")))  # type: ignore[arg-type]
