"""The left half of the cabin: windows, pillars and roof."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.shapes import loft
from nyc3dgeo.shapes.body import SHOULDER_INSET_M, end_depths_m
from nyc3dgeo.shapes.designs import Design
from nyc3dgeo.shapes.mesh import Mesh, grid_mesh

_ACROSS = loft.END_COLUMNS[[0, 2, 4, 6, 7, 8, 10]]
_ROOF_CROWN_M = 0.06
_ROOF_SAG_M = 0.05  # at each end
_FRAME_WIDTH_M = 0.09
_BULGE_M = 0.03
_TALLEST_WINDOW_M = {"van": 0.72, "bus": 1.25}


def cabin(design: Design) -> Mesh:
    front_foot, front_top, rear_top, rear_foot = design.cabin_m
    nose_depth, tail_depth = end_depths_m(design)
    rear_depth = 0.1 if design.load_space in ("bed", "box") else tail_depth * 0.8
    foot_ends = (front_foot + nose_depth * 0.75, rear_foot - rear_depth)
    top_ends = (front_top + nose_depth * 0.4, rear_top - rear_depth * 0.6)

    curve = loft.end_curve(design, _ACROSS)
    side = np.add.outer(design.window_ends_m, [-_FRAME_WIDTH_M / 2, _FRAME_WIDTH_M / 2]).ravel()
    side = np.minimum(side, foot_ends[1] - 0.01)
    across = np.concatenate([_ACROSS, np.ones_like(side), _ACROSS[::-1]])

    def columns(front: float, ends: tuple[float, float], rear: float) -> NDArray:
        nose, tail = front + (ends[0] - front) * curve, rear + (ends[1] - rear) * curve[::-1]
        return np.concatenate([nose, np.clip(side, *ends), tail])

    foot_x, top_x = (
        columns(front_foot, foot_ends, rear_foot),
        columns(front_top, top_ends, rear_top),
    )
    # The foot is sunk a little into the deck, so that no gap shows.
    foot_z = loft.deck_height_m(design, foot_x) - loft.DECK_CROWN_M * (0.5 + 0.55 * across**4)
    foot_y = across * (design.body_width_m / 2 - SHOULDER_INSET_M - 0.005)
    foot = np.stack([foot_x, foot_y, foot_z], axis=-1)
    top_z = _roof_height_m(design, top_x) - _ROOF_CROWN_M
    top = np.stack([top_x, across * design.roof_width_m / 2, top_z], axis=-1)

    levels = _levels(design)[:, None, None]
    outward = foot - loft.toward_spine(foot, foot_ends, 0.0)
    outward /= np.linalg.norm(outward, axis=-1, keepdims=True)
    bulge = 4 * levels * (1 - levels) * _BULGE_M * design.roundness
    wall = foot + levels * (top - foot) + bulge * outward
    roof, below_crown = loft.lid(top, top_ends)
    roof[..., 2] = _roof_height_m(design, roof[..., 0]) - _ROOF_CROWN_M * below_crown

    points = np.concatenate([wall, roof])
    rows = np.arange(len(points) - 1)[:, None]
    parts = _parts(design, loft.cell_centres(foot_x), loft.cell_centres(across), rows)
    return grid_mesh(points, parts)


def _roof_height_m(design: Design, x: NDArray) -> NDArray:
    from_middle = np.interp(x, design.cabin_m[1:3], [-1, 1])
    return design.roof_height_m - _ROOF_SAG_M * from_middle**2


def _levels(design: Design) -> NDArray:
    """From the foot (0) to the roof's edge (1): a frame, three rows of glass, a frame, a rail."""
    height = design.roof_height_m - design.deck_heights_m[1]
    glass_top = min(0.88, _TALLEST_WINDOW_M.get(design.type, height) / height)
    return np.array([0.0, *np.linspace(0.045 / height, glass_top, 4), glass_top + 0.04, 1.0])


def _parts(design: Design, x: NDArray, across: NDArray, row: NDArray) -> NDArray:
    ends = np.array(design.window_ends_m)
    columns = np.arange(len(x))
    front, rear = columns < len(_ACROSS) - 1, columns > len(x) - len(_ACROSS)
    screen = across < np.where(front, 0.96, 0.82)
    side = ~front & ~rear & (x < ends[-1] + _FRAME_WIDTH_M / 2)
    frame = (row == 0) | (row == 4)
    between_windows = np.abs(x[:, None] - ends).min(axis=1) < _FRAME_WIDTH_M / 2
    window = np.searchsorted(ends, x)
    return loft.first_part(
        [
            (row > 4, "roof"),
            (front & screen, "windscreen"),
            (rear & screen & ((row == 0) | (design.load_space == "panels")), "boot"),
            (rear & screen, "rear_screen"),
            (side & (frame | between_windows), "left_window_frame"),
            (side & (window == 0), "left_front_window"),
            (side & (window == 1), "left_rear_window"),
            (side, "left_quarter_window"),
        ],
        otherwise="left_pillar",
    )
