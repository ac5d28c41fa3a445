"""One HTML page that needs no other file and no network."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from nyc3dgeo import __version__
from nyc3dgeo.output.charts import Section
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.palette import ZONE_COLOURS
from nyc3dgeo.output.street_map import MapFrame

# What the map says of a sighting: its caption and its colour.
STANDINGS = {
    "usual": ("Vehicle", (0, 200, 170)),
    "against": ("Against the mapped direction", (255, 70, 90)),
    "off_road": ("Off the mapped road", (255, 175, 30)),
}
# What it says of a vehicle.
STATES = {
    "stationary": ("Stationary", (0, 200, 170)),
    "moving": ("Moving, with its track", (200, 130, 255)),
    "unknown": ("Seen too little to tell", (160, 168, 180)),
}


@dataclass(frozen=True)
class ShownPhoto:
    id: int
    name: str
    taken_at: str
    jpeg: bytes
    sightings: list[dict[str, Any]]


@dataclass(frozen=True)
class ShownVehicles:
    count: int  # the map may show fewer
    on_map: list[dict[str, Any]]
    by_type: dict[str, dict[str, int]]  # how many in each state


@dataclass(frozen=True)
class Incident:
    title: str
    facts: list[str]
    jpeg: bytes | None


@dataclass(frozen=True)
class Incidents:
    title: str
    colour: str
    count: int
    longest: list[Incident]


@dataclass(frozen=True)
class Traffic:
    incidents: list[Incidents]  # of each kind that could be looked for
    sections: dict[str, Section]  # by query
    unanswered: dict[str, list[str]]  # the queries, by the reason
    rings: list[tuple[Any, str, str]]  # each offence's place on the map, title and colour
    zones: list[tuple[str, str, str]]  # each one's outline, name and kind
    in_view: str


@dataclass(frozen=True)
class Report:
    title: str
    period: str | None
    facts: dict[str, str]
    frame: MapFrame
    paths: dict[str, str]  # by map layer, lowest first
    sightings: list[dict[str, Any]]
    n_sightings: int  # the map may show fewer
    vehicles: ShownVehicles
    traffic: Traffic
    photos: list[ShownPhoto]
    figures: dict[str, str]
    skipped: list[str]
    credit: str


def write_report(path: Path, report: Report) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nyc3dgeo.output"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    page = templates.get_template("report.html").render(
        **vars(report),
        standings=STANDINGS,
        states=STATES,
        zone_colours=ZONE_COLOURS,
        version=__version__,
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
