"""The named parts that own a vehicle's faces. Every shape numbers them the same way."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["paint", "glass", "lamp", "tyre", "metal", "trim", "plate"]


@dataclass(frozen=True)
class Part:
    name: str
    kind: Kind


_CENTRAL: dict[Kind, tuple[str, ...]] = {
    "paint": ("bonnet", "roof", "boot", "front_bumper", "rear_bumper", "cargo_box"),
    "glass": ("windscreen", "rear_screen"),
    "trim": ("grille", "valance", "underbody", "bed"),
    "plate": ("front_plate", "rear_plate"),
}
_SIDED: dict[Kind, tuple[str, ...]] = {
    "paint": ("front_wing", "front_door", "rear_door", "rear_wing", "pillar"),
    "glass": ("front_window", "rear_window", "quarter_window"),
    "lamp": ("headlamp", "tail_lamp"),
    "trim": ("sill", "window_frame"),
    "tyre": ("front_tyre", "rear_tyre"),
    "metal": ("front_wheel", "rear_wheel"),
}

PARTS = tuple(
    Part(prefix + name, kind)
    for prefix, table in (("", _CENTRAL), ("left_", _SIDED), ("right_", _SIDED))
    for kind, names in table.items()
    for name in names
)
PART_INDEX = {part.name: index for index, part in enumerate(PARTS)}
PART_KINDS = np.array([part.kind for part in PARTS])


def _twin_name(name: str) -> str:
    side, _, rest = name.partition("_")
    return {"left": f"right_{rest}", "right": f"left_{rest}"}.get(side, name)


# Indexed by part. A part that spans the centre line is its own twin.
MIRROR_TWIN = np.array([PART_INDEX[_twin_name(part.name)] for part in PARTS])
