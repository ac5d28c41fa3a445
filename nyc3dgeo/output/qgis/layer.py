"""One entry of the legend."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element


@dataclass(frozen=True, eq=False)
class Layer:
    group: str
    title: str
    table: str
    renderer: Element
    facts: Mapping[str, str] = field(default_factory=dict)  # what a click shows, by column
    labels: Element | None = None
    is_shown: bool = True
    opacity: float = 1.0

    @property
    def id(self) -> str:
        # QGIS replaces an id that is shorter than eleven characters.
        return re.sub(r"\W+", "_", f"nyc3dgeo {self.title}".lower()).strip("_")
