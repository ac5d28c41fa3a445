"""Masonry, windows, cornices and shopfronts, modelled as boxes so that they cast shadows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from nyc3dgeo.demo.buildings import SHOP_HEIGHT_M, STOREY_HEIGHT_M, Building, buildings
from nyc3dgeo.demo.layout import AVENUE_WALL_M, STREET_WALL_M
from nyc3dgeo.demo.solids import Material, Solids, points

# The wall's colour and material, and the colour of its sills and cornice.
_STYLES = (
    ((156, 84, 62), Material.BRICK, (214, 204, 184)),
    ((206, 194, 170), Material.STONE, (222, 212, 192)),
    ((122, 70, 56), Material.BRICK, (186, 172, 150)),
    ((196, 162, 116), Material.BRICK, (226, 216, 196)),
    ((168, 168, 166), Material.STONE, (200, 200, 196)),
    ((172, 104, 74), Material.BRICK, (96, 128, 114)),
    ((222, 216, 204), Material.STONE, (190, 182, 168)),
)
_SHOP_COLOURS = ((24, 78, 56), (132, 30, 34), (28, 46, 88), (34, 34, 36), (20, 92, 108))
_SHOPS = ("DELI", "BOOKS", "PIZZA", "COFFEE", "BAGELS", "FLOWERS", "HARDWARE", "DINER", "LAUNDRY")
_GLASS, _IRON = (26, 32, 38), (38, 38, 40)
_REVEAL_M = 0.22
_DETAILED_WITHIN_M = 110.0


@dataclass(frozen=True)
class _Wall:
    """A place on a wall is (along, out, up): from its left end as seen from the street."""

    solids: Solids
    left_end: NDArray
    outward: NDArray
    width_m: float

    def to_street(self, places: ArrayLike) -> NDArray:
        axes = np.array([[-self.outward[1], self.outward[0], 0], self.outward, [0, 0, 1]])
        return self.left_end + np.asarray(places) @ axes

    def boxes(
        self,
        along: tuple[ArrayLike, ArrayLike],
        up: tuple[ArrayLike, ArrayLike],
        out_m: float,
        colour: ArrayLike,
        material: Material = Material.PLAIN,
    ) -> None:
        a, b = points(along[0], -_REVEAL_M, up[0]), points(along[1], out_m, up[1])
        self.solids.boxes(self.to_street(a), self.to_street(b), colour, material)


def add_buildings(solids: Solids) -> None:
    rng, shops = np.random.default_rng(7), count()
    for number, building in enumerate(buildings()):
        colour, material, trim = _STYLES[number * 3 % len(_STYLES)]
        near, far = np.array(building.near_corner), np.array(building.far_corner)
        inward = np.sign(far - near)
        core_corner = near + inward * _REVEAL_M
        solids.boxes((*core_corner, 0), (*far, building.height_m), colour, material)
        # Only the two walls that face the crossing can be seen from it.
        for axis, building_line_m in enumerate((AVENUE_WALL_M, STREET_WALL_M)):
            wall = _wall(solids, near, far, axis)
            _add_storeys(wall, building, colour, material, trim)
            if building.distance_m < _DETAILED_WITHIN_M and abs(near[axis]) == building_line_m:
                _add_window_details(wall, building, trim, rng)
                _add_shops(wall, rng, shops)


def _wall(solids: Solids, near: NDArray, far: NDArray, axis: int) -> _Wall:
    outward = -np.sign(far - near)[axis] * np.eye(3)[axis]
    ends = np.array([[*near, 0], [*np.where(np.arange(2) == axis, near, far), 0]])
    left_end = ends[np.argmin(ends @ (-outward[1], outward[0], 0))]
    return _Wall(solids, left_end, outward, float(abs(far - near)[1 - axis]))


def _window_grid(wall: _Wall, building: Building) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """The windows' left and right edges as rows, and their bottoms and tops as columns."""
    bays = max(int(wall.width_m / 2.4), 2)
    centres = 0.3 + (np.arange(bays) + 0.5) * (wall.width_m - 0.6) / bays
    half_width = 0.58 + 0.12 * (building.storeys % 3)
    floors = SHOP_HEIGHT_M + STOREY_HEIGHT_M * np.arange(building.storeys)[:, None]
    return centres - half_width, centres + half_width, floors + 0.8, floors + 2.8


def _add_storeys(
    wall: _Wall, building: Building, colour: ArrayLike, material: Material, trim: ArrayLike
) -> None:
    """A sheet of glass behind a lattice of piers and spandrels."""
    whole, roof = (0.0, wall.width_m), building.height_m
    left, right, bottom, top = _window_grid(wall, building)
    wall.boxes((0.3, wall.width_m - 0.3), (0, roof - 1), 0.02 - _REVEAL_M, _GLASS, Material.GLASS)
    piers = (np.append(0, right), np.append(left, wall.width_m))
    wall.boxes(piers, (SHOP_HEIGHT_M, roof), 0.0, colour, material)
    spandrels = (np.append(SHOP_HEIGHT_M - 1.1, top), np.append(bottom, roof))
    wall.boxes(whole, spandrels, -0.02, colour, material)
    wall.boxes(whole, (SHOP_HEIGHT_M - 0.1, SHOP_HEIGHT_M + 0.2), 0.16, trim, Material.STONE)
    wall.boxes(whole, (roof - 0.8, roof - 0.3), 0.2, trim, Material.STONE)
    wall.boxes(whole, (roof - 0.3, roof + 0.05), 0.55, trim, Material.STONE)
    posts = _shop_edges(wall)
    post_edges = (np.maximum(posts - 0.45, 0), np.minimum(posts + 0.45, wall.width_m))
    wall.boxes(post_edges, (0, SHOP_HEIGHT_M), 0.03, trim, Material.STONE)


def _add_window_details(
    wall: _Wall, building: Building, trim: ArrayLike, rng: np.random.Generator
) -> None:
    left, right, bottom, top = _window_grid(wall, building)
    wall.boxes((left - 0.1, right + 0.1), (bottom - 0.12, bottom), 0.1, trim, Material.STONE)
    wall.boxes((left - 0.1, right + 0.1), (top, top + 0.24), 0.04, trim, Material.STONE)
    sash = (228, 226, 218) if building.storeys % 2 else _IRON
    edges = np.concatenate([left, right])
    wall.boxes((edges - 0.06, edges + 0.06), (SHOP_HEIGHT_M, top.max()), -0.14, sash)
    rails = np.concatenate([bottom, (bottom + top) / 2, top])
    wall.boxes((left[0], right[-1]), (rails - 0.04, rails + 0.04), -0.14, sash)
    drawn_m = rng.choice([0.01, 0.01, 0.4, 0.8, 1.3], (len(top), len(left)))
    blinds = rng.uniform(0.6, 1, (drawn_m.size, 1)) * (190, 184, 168)
    wall.boxes((left, right), (top - drawn_m, top), -0.18, blinds, Material.GLASS)


def _shop_edges(wall: _Wall) -> NDArray:
    return np.linspace(0, wall.width_m, max(round(wall.width_m / 8), 1) + 1)


def _add_shops(wall: _Wall, rng: np.random.Generator, shops: Iterator[int]) -> None:
    edges = _shop_edges(wall)
    for left, right, shop in zip(edges[:-1] + 0.45, edges[1:] - 0.45, shops, strict=False):
        colour = _SHOP_COLOURS[shop % len(_SHOP_COLOURS)]
        wall.boxes((left, right), (3.45, 4.35), 0.08, colour)
        wall.boxes((left, right), ([0, 2.6], [0.7, 2.68]), -0.08, colour)
        mullions = np.linspace(left, right, int((right - left) / 1.5) + 1)
        wall.boxes((mullions - 0.05, mullions + 0.05), (0, 3.5), -0.1, colour)
        # Wares behind the glass.
        shelf_x, shelf_z = np.arange(left + 0.2, right - 0.4, 0.42), np.array([[0.85], [1.45]])
        tops = shelf_z + rng.uniform(0.1, 0.45, (2, len(shelf_x)))
        wares = rng.uniform(0.3, 1, (tops.size, 1)) * rng.uniform(
            (130, 95, 50), 150, (tops.size, 3)
        )
        wall.boxes((shelf_x, shelf_x + 0.3), (shelf_z, tops), -0.18, wares, Material.GLASS)

        start, end, row = _lettering(_SHOPS[shop % len(_SHOPS)]).T * 0.022
        middle = (left + right) / 2
        wall.boxes((middle + start, middle + end), (3.9 - row, 3.922 - row), 0.1, (240, 232, 208))
        if shop % 3 != 1:
            _add_awning(wall, left, right, colour, striped=shop % 3 == 0)


def _add_awning(wall: _Wall, left: float, right: float, colour: ArrayLike, striped: bool) -> None:
    along = np.linspace(left, right, int((right - left) / 0.3))
    colours = np.where(striped * np.arange(len(along) - 1)[:, None] % 2, (232, 228, 216), colour)
    profile = [wall.to_street(points(along, *at)) for at in ((1.2, 2.55), (1.2, 2.8), (0, 3.45))]
    for bottom, top in pairwise(profile):
        wall.solids.wall(bottom, top, colours, Material.PLAIN)


@cache
def _lettering(text: str) -> NDArray:
    """The text's runs of ink as (start, end, row), in pixels from its centre."""
    sheet = Image.new("L", (300, 40))
    font = ImageFont.load_default(30)
    ImageDraw.Draw(sheet).text((150, 20), text, 255, font, anchor="mm", stroke_width=1)
    rows, columns = np.nonzero(np.diff(np.asarray(sheet) > 150, axis=1))
    return np.stack([columns[::2] - 150, columns[1::2] - 150, rows[::2] - 20], axis=-1)
