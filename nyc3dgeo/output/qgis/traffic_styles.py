"""How the zones and the answers of the traffic queries look."""

from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from nyc3dgeo.output.palette import BLOCKING, INK, MAIN, OFFENCES, ZONE_COLOURS
from nyc3dgeo.output.qgis.layer import Layer
from nyc3dgeo.output.qgis.symbols import categorised, fill, labels, line, marker, single, symbol

_LOW_TO_HIGH = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
_INTERVAL = {"interval_start": "From", "interval_end": "Until"}


def offences() -> list[Layer]:
    facts = {
        "vehicle_id": "Vehicle",
        "track": "Track",
        "type": "Type",
        "local_from": "From",
        "local_until": "Until",
        "duration_s": "Duration (s)",
        "error_m": "Error (m)",
        "photo": "Photo",
    }
    return [
        Layer(
            "Offences",
            title,
            table,
            single(
                symbol(
                    "marker",
                    marker("circle", "#00000000", 9, outline="#ffffff", width=1.5),
                    marker("circle", "#00000000", 9, outline=colour, width=0.9),
                )
            ),
            facts,
            labels(f"'{title}'", INK, "#ffffff"),
        )
        for table, (title, colour) in OFFENCES.items()
    ]


def zones(group: str) -> Layer:
    kinds = {
        kind: (kind, symbol("fill", fill(f"{colour}60", colour, 0.7 if "line" in kind else 0.3)))
        for kind, colour in ZONE_COLOURS.items()
    }
    facts = {"name": "Name", "kind": "Kind"}
    return Layer(group, "Zones", "zones", categorised("kind", kinds), facts)


def answers() -> list[Layer]:
    """They would hide the street and each other, so they start switched off."""

    def layer(
        title: str, table: str, renderer: Element, label: Element | None = None, /, **facts: str
    ) -> Layer:
        return Layer("Traffic", title, table, renderer, facts, label, is_shown=False, opacity=0.65)

    seen = {"n_vehicles": "Vehicles", "n_looks": "Looks", "seen_share": "Share in view"}
    way = {"name": "Name", "direction": "Direction", "n_vehicles": "Vehicles"}
    stroke = single(symbol("line", line(MAIN, 0.8)))
    speed = """"direction" || ' ' || round("median_km_per_h") || ' km/h'"""
    blocking = {"vehicle": ("A vehicle that blocked it", symbol("fill", fill(BLOCKING, INK)))}
    return [
        layer(
            "Density per 100 m",
            "density",
            _graded('"per_100_m"', (0, 2, 5, 10, 20)),
            name="Street",
            per_100_m="Per 100 m",
            **seen,
        ),
        layer(
            "Density per cell",
            "density",
            _graded("""if("unit" = 'cell', "per_look", NULL)""", (0, 0.5, 1, 2, 4)),
            per_look="Per look",
            **seen,
        ),
        layer(
            "Blocked time (%)",
            "blocked",
            _graded('100 * "blocked_share"', (0, 5, 10, 25, 50)),
            name="Zone",
            blocked_share="Blocked share",
            observed_s="Watched (s)",
        ),
        layer(
            "Blocking vehicles",
            "blocked",
            categorised("""if("unit" = 'event', 'vehicle', NULL)""", blocking),
            name="Zone",
            vehicle_id="Vehicle",
            local_from="From",
            duration_s="Duration (s)",
            photo="Photo",
        ),
        layer(
            "Curb filled (%)",
            "occupancy",
            _graded('"filled_percent"', (0, 20, 40, 60, 80)),
            name="Curb",
            total_sessions="Sessions",
            average_dwell_time="Mean dwell (min)",
            occupancy_percent="Occupancy (%)",
        ),
        layer("Counts", "counts", stroke, **way, type="Type", observed_s="Watched (s)"),
        layer(
            "Speeds",
            "speeds",
            stroke,
            labels(speed, INK, "#ffffff", along_line=True),
            **way,
            median_km_per_h="Median (km/h)",
            p85_km_per_h="85th percentile (km/h)",
        ),
        layer(
            "Turns",
            "turns",
            single(symbol("marker", marker("diamond", MAIN, 4, outline="#ffffff"))),
            name="Intersection",
            approach="Approach",
            movement="Movement",
            n_vehicles="Vehicles",
        ),
        layer(
            "Journeys", "journeys", stroke, from_place="From", to_place="To", travel_s="Time (s)"
        ),
    ]


def _graded(value: str, starts: Sequence[float]) -> Element:
    """A row with no value is not drawn, since not seen is not empty."""
    names = [*(f"{low:g} to {high:g}" for low, high in pairwise(starts)), f"{starts[-1]:g} or more"]
    cases = [
        f"WHEN {value} >= {low} THEN '{name}'" for low, name in zip(starts, names, strict=True)
    ]
    classes = {
        name: (name, symbol("fill", fill(colour, "#ffffff80")))
        for name, colour in zip(names, _LOW_TO_HIGH, strict=True)
    }
    return categorised(f"CASE {' '.join(reversed(cases))} END", classes)
