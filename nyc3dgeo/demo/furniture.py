"""Trees, planting, lamp posts, signals and signs."""

import numpy as np
from numpy.typing import ArrayLike

from nyc3dgeo.demo.layout import AVENUE_CURB_M, QUADRANTS, STREET_CURB_M
from nyc3dgeo.demo.solids import Material, Solids
from nyc3dgeo.shapes.mesh import unit

_STEEL, _BARK, _BLACK = (132, 138, 140), (84, 72, 60), (24, 24, 26)


def add_furniture(solids: Solids) -> None:
    rng = np.random.default_rng(3)
    avenue_x, street_y = AVENUE_CURB_M + 1.0, STREET_CURB_M + 1.0
    for x, y in QUADRANTS:
        for along in (33, 49, 66, 84, 104, 128, 156, 190):
            _add_tree(solids, rng, x * avenue_x, y * (along + 3 * x))
        for along in (37, 52, 70, 92):
            _add_tree(solids, rng, x * (along + 3 * y), y * street_y)
        for along in (41, 76, 116):
            _add_lamp_post(solids, x * (avenue_x - 0.4), y * along, reach_m=-2.6 * x)
        _add_hydrant(solids, x * 21.0, y * (street_y - 0.3))
    for y in (62, 76, 92, 110, 130, 155, 185, 220):
        _add_tree(solids, rng, 0.0, y)
    for y in np.arange(14.0, 60.0, 1.1):
        _add_foliage(solids, rng, (0, y, 0.3), (0.8, 0.8, 0.35), 420, 0.07, (66, 104, 44))
        bloom = (226, 84, 110) if y % 9 < 4.5 else (244, 206, 70)
        _add_foliage(solids, rng, (0, y, 0.4), (0.8, 0.7, 0.32), 60, 0.05, bloom)
    _add_signal(solids, -avenue_x, -street_y - 4.2, reach_m=6.5)
    _add_signal(solids, -avenue_x, street_y + 4.2, reach_m=6.5)
    _add_one_way_sign(solids, 18.0, street_y)


def _add_tree(solids: Solids, rng: np.random.Generator, x: float, y: float) -> None:
    solids.boxes((x - 0.6, y - 0.6, 0), (x + 0.6, y + 0.6, 0.17), (72, 60, 48), Material.ASPHALT)
    fork = np.array([x, y, 3.2])
    solids.rod(np.array([(x, y, 0), fork]), [0.17, 0.12], _BARK)
    # Distant trees make do with fewer, larger leaves.
    leaf_m = max(0.13, np.hypot(x, y) / 330)
    green = np.array([92, 132, 52]) + rng.uniform(-12, 12, 3)
    for bough in fork + rng.uniform((-1.6, -1.9, 1.2), (1.6, 1.9, 4.6), (9, 3)):
        if leaf_m < 0.25:
            solids.rod([fork, bough], [0.08, 0.03], _BARK)
        _add_foliage(solids, rng, bough, (1.35, 1.35, 1.0), int(11 / leaf_m**2), leaf_m, green)


def _add_foliage(
    solids: Solids,
    rng: np.random.Generator,
    centre: ArrayLike,
    radii_m: ArrayLike,
    count: int,
    leaf_m: float,
    colour: ArrayLike,
) -> None:
    outward = unit(rng.normal(size=(count, 3)))
    depth = rng.uniform(0.2, 1.1, (count, 1)) ** 0.5
    leaves = np.add(centre, np.multiply(outward * depth, radii_m))[:, None]
    leaves = leaves + leaf_m * unit(rng.normal(size=(count, 3, 3)))
    normals = unit(outward + rng.normal((0, 0, 0.6), 0.4, (count, 3)))
    shades = (0.45 + 0.55 * depth) * rng.uniform(0.85, 1.1, (count, 1)) * np.asarray(colour)
    solids.triangles(leaves, normals, shades, Material.LEAF)


def _add_lamp_post(solids: Solids, x: float, y: float, reach_m: float) -> None:
    arm = [(x + reach_m * out, y, z) for out, z in ((0, 7.4), (0.15, 8.2), (0.5, 8.6), (1, 8.7))]
    solids.rod([(x, y, 0), (x, y, 0.8), (x, y, 0.9)], [0.18, 0.16, 0.1], _STEEL)
    solids.rod([(x, y, 0), *arm], [0.1, 0.07, 0.05, 0.04, 0.04], _STEEL)
    solids.boxes((x + reach_m, y - 0.16, 8.6), (x + reach_m * 1.3, y + 0.16, 8.76), _STEEL)


def _add_signal(solids: Solids, x: float, y: float, reach_m: float) -> None:
    """A mast arm with a signal head. The lenses are unlit, as the scenery never changes."""
    head = x + reach_m
    solids.rod([(x, y, 0), (x, y, 7.0)], [0.14, 0.09], _STEEL)
    solids.rod([(x, y, 5.0), (x + reach_m / 2, y, 6.0), (head, y, 6.2)], 0.05, _STEEL)
    solids.rod([(x, y, 6.9), (head - 1, y, 6.2)], 0.015, _STEEL)
    solids.boxes((head - 0.18, y - 0.15, 5.1), (head + 0.18, y + 0.15, 6.15), (224, 170, 30))
    for z, lens in ((5.95, (110, 20, 16)), (5.62, (110, 80, 16)), (5.29, (16, 84, 56))):
        solids.boxes((head - 0.1, y - 0.17, z - 0.1), (head + 0.1, y + 0.17, z + 0.1), lens)
    solids.boxes((x, y - 0.02, 3.6), (x + 1.1, y + 0.02, 3.85), (20, 112, 66))


def _add_one_way_sign(solids: Solids, x: float, y: float) -> None:
    solids.rod([(x, y, 0), (x, y, 3.2)], 0.035, (44, 74, 56))
    solids.boxes((x - 0.5, y - 0.05, 2.8), (x + 0.5, y + 0.05, 3.16), _BLACK)
    half_heights = np.array([0.06, 0.14, 0.11, 0.08, 0.05, 0.02])
    steps = x + np.array([-0.44, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45])
    for left, right, half in zip(steps, steps[1:], half_heights, strict=False):
        solids.boxes((left, y - 0.06, 2.98 - half), (right, y + 0.06, 2.98 + half), (240,) * 3)


def _add_hydrant(solids: Solids, x: float, y: float) -> None:
    heights, radii = (0.1, 0.7, 0.72, 0.8, 0.92), (0.11, 0.11, 0.15, 0.13, 0.01)
    solids.rod([(x, y, z) for z in heights], radii, (168, 40, 34))
    solids.boxes((x - 0.2, y - 0.05, 0.52), (x + 0.2, y + 0.05, 0.62), _STEEL)
