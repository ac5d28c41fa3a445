"""What a load did."""

from dataclasses import dataclass, field
from pathlib import Path

from nyc3dgeo.wording import counted

_COUNTED_AS = {
    "photos": "photo",
    "video": "frame",
    "zones": "zone",
    "tracks": "track",
    "labels": "label",
    "detections": "detection",
    "buildings": "building",
    "osm": "street",
    "centerline": "street",
    "elevation": "elevation tile",
}


@dataclass(frozen=True)
class Loaded:
    kind: str
    path: Path
    source_id: int
    count: int
    changed: bool = True
    skipped: list[str] = field(default_factory=list)  # why, for each photo left out
    labels: Loaded | None = None  # that came with a data set's photos

    @property
    def parts(self) -> list[Loaded]:
        return [self, self.labels] if self.labels else [self]

    @property
    def summary(self) -> str:
        what = counted(self.count, _COUNTED_AS.get(self.kind, f"{self.kind} polygon"))
        return f"Loaded {what} from {self.path}" if self.changed else f"Kept {what}, unchanged"
