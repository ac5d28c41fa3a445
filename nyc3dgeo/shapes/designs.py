"""The table of dimensions and side profiles from which the shapes are built.

Each row is typical of its class on American and European streets, without mirrors or aerials.
Lengths are in metres, and a place along the vehicle is measured back from the nose.
"""

from dataclasses import dataclass
from typing import Literal

CATEGORY_OF_TYPE = {
    "sedan": "sedan",
    "hatchback": "sedan",
    "suv": "suv",
    "minivan": "minivan",
    "pickup": "pickup",
    "van": "delivery",
    "truck": "delivery",
    "bus": "delivery",
}


@dataclass(frozen=True)
class Design:
    name: str
    type: str
    size_m: tuple[float, float, float]  # length, width, height
    axles_m: tuple[float, float]
    wheel_diameter_m: float
    clearance_m: float  # under the sills
    deck_heights_m: tuple[float, float, float]  # of the nose, the windscreen's foot and the tail
    cabin_m: tuple[float, float, float, float]  # windscreen's foot and top, rear's top and foot
    window_ends_m: tuple[float, ...]  # where each side window ends
    roof_width_m: float
    roundness: float = 1.0  # of the nose and tail: 1 for a car, toward 0 for a box
    load_space: Literal["boot", "bed", "panels", "box"] = "boot"
    cab_size_m: tuple[float, float] | None = None  # width and height, if less than the box's

    @property
    def body_width_m(self) -> float:
        return self.cab_size_m[0] if self.cab_size_m else self.size_m[1]

    @property
    def roof_height_m(self) -> float:
        return self.cab_size_m[1] if self.cab_size_m else self.size_m[2]


# fmt: off
DESIGNS = (
    # name, type, size, axles, wheel diameter, clearance,
    #     deck heights, cabin, window ends, roof width
    Design("compact_sedan", "sedan", (4.55, 1.77, 1.45), (0.92, 3.60), 0.63, 0.17,
           (0.74, 1.00, 1.07), (1.05, 1.95, 3.35, 4.08), (2.50, 3.55), 1.16),
    Design("midsize_sedan", "sedan", (4.86, 1.84, 1.45), (0.96, 3.78), 0.67, 0.17,
           (0.76, 1.01, 1.07), (1.25, 2.13, 3.55, 4.33), (2.70, 3.78), 1.20),
    Design("large_sedan", "sedan", (5.25, 1.95, 1.48), (1.00, 3.98), 0.70, 0.18,
           (0.79, 1.01, 1.03), (1.50, 2.28, 3.72, 4.40), (2.92, 3.92), 1.28, 0.85),
    Design("city_hatchback", "hatchback", (3.70, 1.66, 1.49), (0.75, 3.15), 0.59, 0.17,
           (0.76, 1.00, 1.05), (0.72, 1.48, 3.25, 3.60), (2.12, 3.05), 1.18, 0.9),
    Design("small_hatchback", "hatchback", (4.00, 1.71, 1.47), (0.82, 3.33), 0.61, 0.17,
           (0.75, 0.99, 1.05), (0.88, 1.68, 3.50, 3.90), (2.28, 3.22), 1.18),
    Design("compact_hatchback", "hatchback", (4.26, 1.79, 1.46), (0.87, 3.50), 0.63, 0.17,
           (0.75, 0.99, 1.05), (1.02, 1.85, 3.72, 4.15), (2.42, 3.40), 1.20),
    Design("wagon", "hatchback", (4.72, 1.82, 1.48), (0.90, 3.68), 0.66, 0.17,
           (0.76, 1.00, 1.06), (1.25, 2.05, 4.15, 4.61), (2.62, 3.55, 4.22), 1.20),
    Design("tall_hatchback", "hatchback", (4.15, 1.74, 1.60), (0.84, 3.42), 0.64, 0.18,
           (0.82, 1.06, 1.12), (0.78, 1.68, 3.72, 4.06), (2.30, 3.32), 1.24, 0.9),
    Design("compact_suv", "suv", (4.55, 1.85, 1.67), (0.92, 3.60), 0.72, 0.24,
           (0.93, 1.15, 1.21), (1.15, 1.95, 4.02, 4.44), (2.52, 3.42, 3.95), 1.28),
    Design("midsize_suv", "suv", (4.85, 1.93, 1.76), (0.94, 3.78), 0.76, 0.26,
           (1.02, 1.21, 1.26), (1.25, 2.00, 4.40, 4.75), (2.62, 3.54, 4.30), 1.38, 0.9),
    Design("large_suv", "suv", (5.15, 2.02, 1.88), (0.95, 3.95), 0.80, 0.28,
           (1.14, 1.30, 1.32), (1.35, 2.02, 4.80, 5.06), (2.72, 3.65, 4.68), 1.50, 0.75),
    Design("compact_minivan", "minivan", (4.45, 1.79, 1.66), (0.90, 3.62), 0.65, 0.18,
           (0.82, 1.08, 1.14), (0.85, 1.80, 4.05, 4.37), (2.38, 3.35, 3.98), 1.30, 0.9),
    Design("minivan", "minivan", (5.10, 1.99, 1.75), (0.98, 4.02), 0.71, 0.19,
           (0.88, 1.14, 1.20), (0.98, 1.98, 4.65, 5.00), (2.55, 3.68, 4.58), 1.42, 0.9),
    Design("pickup", "pickup", (5.80, 2.02, 1.93), (0.96, 4.58), 0.82, 0.33,
           (1.20, 1.36, 1.40), (1.35, 2.05, 3.80, 3.96), (2.78, 3.65), 1.50, 0.6, "bed"),
    Design("small_van", "van", (4.45, 1.82, 1.83), (0.87, 3.63), 0.65, 0.20,
           (0.86, 1.12, 1.15), (0.92, 1.72, 4.24, 4.38), (2.42,), 1.40, 0.7, "panels"),
    Design("midsize_van", "van", (4.95, 1.92, 2.00), (0.92, 3.95), 0.68, 0.22,
           (0.96, 1.22, 1.26), (0.85, 1.65, 4.78, 4.89), (2.30,), 1.52, 0.65, "panels"),
    Design("high_van", "van", (5.50, 1.98, 2.30), (0.95, 4.35), 0.70, 0.24,
           (1.00, 1.32, 1.36), (0.85, 1.80, 5.37, 5.44), (2.32,), 1.58, 0.6, "panels"),
    Design("tall_van", "van", (5.93, 2.02, 2.60), (1.02, 4.68), 0.73, 0.27,
           (1.02, 1.38, 1.42), (0.85, 1.90, 5.80, 5.87), (2.35,), 1.62, 0.6, "panels"),
    Design("box_truck", "truck", (7.20, 2.40, 3.25), (0.95, 5.25), 0.80, 0.34,
           (1.10, 1.40, 1.00), (0.95, 1.60, 2.55, 2.60), (2.30,), 1.65, 0.6, "box", (2.05, 2.15)),
    Design("bus", "bus", (12.20, 2.55, 3.15), (2.55, 8.75), 0.98, 0.30,
           (1.25, 1.27, 1.45), (0.04, 0.30, 12.05, 12.16),
           (1.70, 3.30, 4.90, 6.50, 8.10, 9.70, 11.20), 2.36, 0.3),
)
# fmt: on
