"""The colours that the report and the QGIS project share."""

from nyc3dgeo.geometry.vehicle import TYPES

INK = "#1d2430"

_BRIGHT = ("#35d0b4", "#a5e06a", "#6cb4ff", "#c9a3ff", "#d9b38c", "#f7e36b", "#ff9ec7", "#c3ccd9")
TYPE_COLOURS = dict(zip(TYPES, _BRIGHT, strict=True))

# Each offence's title and colour.
OFFENCES = {
    "wrong_way": ("Wrong way", "#f0304a"),
    "double_parked": ("Double-parked", "#b53cf0"),
    "on_sidewalk": ("On the sidewalk", "#ff9500"),
}

BLOCKING = "#a82d55"

ZONE_COLOURS = {
    "bike lane": "#3fd06b",
    "bus lane": "#e8674f",
    "bus stop": "#ff9f8a",
    "crosswalk": "#f4f0e0",
    "loading zone": "#ffd84d",
    "curb": "#7fd6e8",
    "count line": "#ff7ad9",
}

# For charts.
MAIN, PALE = "#2f6fce", "#a9c6ee"
SERIES = (MAIN, "#f0a030", "#2fae8f", "#b565d8")
