"""What a pixel can show: its code in a label image, and its colour."""

from dataclasses import dataclass

import numpy as np

from nyc3dgeo.geometry.vehicle import TYPES


@dataclass(frozen=True)
class PixelClass:
    code: int
    name: str
    colour: tuple[int, int, int]
    is_tinted: bool = True  # in a picture


# Roads are blue, sidewalks green and medians violet, as in the NYC3DCars paper.
CLASSES = {
    each.name: each
    for each in (
        PixelClass(0, "unknown", (0, 0, 0), is_tinted=False),
        PixelClass(1, "sky", (190, 220, 240), is_tinted=False),
        PixelClass(2, "ground", (110, 105, 95), is_tinted=False),
        PixelClass(3, "roadbed", (70, 130, 255)),
        PixelClass(4, "sidewalk", (60, 220, 90)),
        PixelClass(5, "raised median", (190, 90, 255)),
        PixelClass(6, "painted median", (230, 170, 255)),
        PixelClass(7, "building", (255, 205, 70)),
        *(
            PixelClass(10 + index, name, (255 - 20 * index, 30 + 40 * (index % 3), 40))
            for index, name in enumerate(TYPES)
        ),
        PixelClass(20, "bike lane", (0, 255, 220)),
        PixelClass(21, "bus lane", (255, 80, 130)),
        PixelClass(22, "bus stop", (255, 160, 190)),
        PixelClass(23, "crosswalk", (255, 255, 255)),
        PixelClass(24, "loading zone", (255, 130, 0)),
        PixelClass(25, "curb", (200, 255, 60)),
    )
}
PALETTE = np.zeros((256, 3), np.uint8)
PALETTE[[each.code for each in CLASSES.values()]] = [each.colour for each in CLASSES.values()]
PALETTE = PALETTE[: max(each.code for each in CLASSES.values()) + 1]


def code(name: str) -> int:
    return CLASSES[name].code
