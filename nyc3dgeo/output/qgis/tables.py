"""The tables behind the layers, under their names in result.gpkg."""

from dataclasses import dataclass

from nyc3dgeo.output.palette import OFFENCES


@dataclass(frozen=True)
class Table:
    relation: str  # its name in the database
    key: str = "id"
    geometry: str = "geom"
    times: tuple[str, str] | None = None  # when a row starts and ends on the time slider
    has_photo: bool = False


_WHILE_SEEN = ("first_seen", "last_seen")

TABLES = {
    "footprints": Table("sightings", "id", "footprint", ("seen_at", "seen_at"), has_photo=True),
    "sightings": Table("sightings", times=("seen_at", "seen_at")),
    "vehicle_footprints": Table("vehicles", "vehicle_id", "footprint", _WHILE_SEEN, has_photo=True),
    "tracks": Table("tracks", "vehicle_id", times=_WHILE_SEEN),
    "photos": Table("photos", times=("taken_at", "taken_at"), has_photo=True),
    **{name: Table(name, times=("since", "until"), has_photo=True) for name in OFFENCES},
    "blocked": Table("blocked", times=("since", "until"), has_photo=True),
    "coverage": Table("coverage", times=("since", "until")),
    **{
        name: Table(name)
        for name in ("density", "counts", "turns", "speeds", "occupancy", "journeys")
    },
    **{name: Table(name) for name in ("zones", "roadbed", "sidewalk", "median")},
    "buildings": Table("building"),
    "streets": Table("street"),
}
