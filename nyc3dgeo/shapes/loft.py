"""Curves that the body and the cabin share.

Both are grids over the vehicle's left half. Columns run from the centre of the nose, round the
corner, along the side and round to the centre of the tail; rows run upward and then inward.
Until the shape is finished, x is the distance back from the nose.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.shapes.designs import Design
from nyc3dgeo.shapes.parts import PART_INDEX

# The columns of a nose or tail, as fractions of the half width.
END_COLUMNS = np.array([0.0, 0.17, 0.32, 0.46, 0.6, 0.72, 0.82, 0.9, 0.96, 0.99, 1.0])
DECK_CROWN_M = 0.06

_LID_RINGS = np.array([0.96, 0.86, 0.55, 0.0])


def end_curve(design: Design, across: NDArray) -> NDArray:
    """How far a nose or tail has fallen back in plan view, from 0 at its centre to 1."""
    exponent = 2.7 / design.roundness**0.5
    return 1 - (1 - across**exponent) ** (1 / exponent)


def deck_height_m(design: Design, x: NDArray) -> NDArray:
    """The centre line of the bonnet, the window sills and the boot."""
    nose, cowl, tail = design.deck_heights_m
    cabin_front, *_, cabin_rear = design.cabin_m
    bonnet_drop = (cowl - nose) * np.clip(1 - x / (cabin_front + 0.2), 0, 1) ** 1.8
    if design.load_space == "box":
        return np.interp(x, [cabin_rear + 0.05, cabin_rear + 0.3], [cowl, tail]) - bonnet_drop
    return np.interp(x, [cabin_front, cabin_rear], [cowl, tail]) - bonnet_drop


def toward_spine(ring: NDArray, spine_m: tuple[float, float], fraction: ArrayLike) -> NDArray:
    """Shrink a ring of (columns, 3) points toward a stretch of the centre line, at their height."""
    spine = np.stack([np.clip(ring[:, 0], *spine_m), np.zeros(len(ring)), ring[:, 2]], axis=-1)
    return spine + np.asarray(fraction)[..., None, None] * (ring - spine)


def lid(ring: NDArray, spine_m: tuple[float, float]) -> tuple[NDArray, NDArray]:
    """The rings that close a wall's top, and how much of the crown each still lies below."""
    return toward_spine(ring, spine_m, _LID_RINGS), 1 - np.sqrt(1 - _LID_RINGS[:, None] ** 2)


def cell_centres(values: NDArray) -> NDArray:
    return (values[1:] + values[:-1]) / 2


def first_part(rules: list[tuple[ArrayLike, str]], otherwise: str) -> NDArray:
    """For each cell, the part of the first rule whose mask holds."""
    parts = np.asarray(PART_INDEX[otherwise])
    for mask, name in reversed(rules):
        parts = np.where(mask, PART_INDEX[name], parts)
    return parts
