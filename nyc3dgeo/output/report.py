"""One HTML page that needs no other file and no network."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from nyc3dgeo import __version__
from nyc3dgeo.output.files import replacing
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
    picture: Image.Image
    sightings: list[dict[str, Any]]


@dataclass(frozen=True)
class ShownVehicles:
    count: int  # the map may show fewer
    on_map: list[dict[str, Any]]
    by_type: dict[str, dict[str, int]]  # how many in each state


@dataclass(frozen=True)
class Report:
    title: str
    facts: dict[str, str]
    frame: MapFrame
    paths: dict[str, str]  # by map layer, lowest first
    sightings: list[dict[str, Any]]
    n_sightings: int  # the map may show fewer
    vehicles: ShownVehicles
    photos: list[ShownPhoto]
    figures: dict[str, str]
    skipped: list[str]
    uses_osm: bool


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
        **vars(report), standings=STANDINGS, states=STATES, version=__version__
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def _data_url(picture: Image.Image) -> str:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=86)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
