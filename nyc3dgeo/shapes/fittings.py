"""The left wheels, and the left half of a truck's box."""

import numpy as np

from nyc3dgeo.shapes.designs import Design
from nyc3dgeo.shapes.mesh import Mesh, grid_mesh, joined
from nyc3dgeo.shapes.parts import PART_INDEX

RIM_FRACTION = 0.66  # of the tyre's radius

_WHEEL_ANGLES = np.linspace(0, 2 * np.pi, 21)
# From the inner hub, over the tread, to the outer hub: the fraction of the tyre's radius, and of
# its width in from the outer wall.
_WHEEL_RADII, _WHEEL_DEPTHS = np.array(
    [[0, 1], [1, 1], [1, 0.14], [0.88, 0], [RIM_FRACTION, 0.06], [0, 0.02]]
).T


def wheels(design: Design) -> Mesh:
    radius = design.wheel_diameter_m / 2
    tyre_width = 0.32 * design.wheel_diameter_m
    y = design.body_width_m / 2 - 0.015 - tyre_width * _WHEEL_DEPTHS[:, None]
    along = radius * np.outer(_WHEEL_RADII, np.sin(_WHEEL_ANGLES))
    z = radius * (1 - np.outer(_WHEEL_RADII, np.cos(_WHEEL_ANGLES)))
    meshes = []
    for end, axle in zip(("front", "rear"), design.axles_m, strict=True):
        parts = [[PART_INDEX[f"left_{end}_{name}"]] for name in ("tyre",) * 4 + ("wheel",)]
        points = np.stack(np.broadcast_arrays(axle + along, y, z), axis=-1)
        meshes.append(grid_mesh(points, parts))
    return joined(meshes)


def cargo_box(design: Design) -> Mesh:
    length, width, height = design.size_m
    front, floor = design.cabin_m[3], design.deck_heights_m[2] - 0.03
    plan = [(front, 0), (front, width / 2), (length, width / 2), (length, 0)]
    rings = [(0, floor), (1, floor), (1, height), (0, height)]
    # Doubled rows and columns keep the edges sharp under smooth shading.
    points = np.array([[(x, y * across, z) for x, y in plan] for across, z in rings])
    return grid_mesh(points.repeat(2, axis=0).repeat(2, axis=1), PART_INDEX["cargo_box"])
