"""The left half of the body below the windows: floor, wheel arches, sides, bonnet and boot."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.shapes import loft
from nyc3dgeo.shapes.designs import Design
from nyc3dgeo.shapes.mesh import Mesh, grid_mesh

# For each row of the wall: its level between the sill (0) and the shoulder (1), and how far the
# side, the nose and the tail stand in from their extremes there, in metres.
_LEVELS, _SIDE_INSET_M, _NOSE_INSET_M, _TAIL_INSET_M = np.array(
    [
        [0.00, 0.060, 0.100, 0.130],
        [0.09, 0.030, 0.035, 0.060],
        [0.20, 0.018, 0.020, 0.020],
        [0.32, 0.010, 0.000, 0.000],
        [0.50, 0.000, 0.000, 0.005],
        [0.58, 0.000, 0.015, 0.045],
        [0.72, 0.004, 0.040, 0.055],
        [0.91, 0.030, 0.085, 0.065],
        [1.00, 0.062, 0.135, 0.090],
    ]
).T
SHOULDER_INSET_M = float(_SIDE_INSET_M[-1])

_ARCH_GAP_M = 0.045
_ARCH_COLUMNS = np.array([-1.01, -1.0, -0.9, -0.7, -0.38, 0.0, 0.38, 0.7, 0.9, 1.0, 1.01])
_WELL_WALL = 0.62  # of the half width
_FLOOR_ROWS = 3


def end_depths_m(design: Design) -> tuple[float, float]:
    """The lengths of the rounded nose and tail, which stop short of the wheel arches."""
    front_axle, rear_axle = design.axles_m
    room = np.array([front_axle, design.size_m[0] - rear_axle]) - _arch_radius_m(design) - 0.02
    nose, tail = np.minimum(room, np.array([0.56, 0.42]) * design.roundness)
    return float(nose), float(tail)


def body(design: Design) -> Mesh:
    length = design.size_m[0]
    nose_depth, tail_depth = end_depths_m(design)
    spine = (nose_depth, length - tail_depth)
    curve = loft.end_curve(design, loft.END_COLUMNS)
    side = _side_columns_m(design, spine)
    x = np.concatenate([nose_depth * curve, side, length - tail_depth * curve[::-1]])
    across = np.concatenate([loft.END_COLUMNS, np.ones_like(side), loft.END_COLUMNS[::-1]])

    sill = design.clearance_m + np.interp(x, [0, *design.axles_m, length], [0.04, 0, 0, 0.13])
    wall = _wall(design, x, across, sill)
    floor = loft.toward_spine(wall[0], spine, [0.0, _WELL_WALL, _WELL_WALL, 1.0])
    floor[:2, :, 2] = sill
    deck, below_crown = loft.lid(wall[-1], spine)
    deck[..., 2] = loft.deck_height_m(design, deck[..., 0]) - loft.DECK_CROWN_M * below_crown

    # Rows under and over the wall take levels below 0 and above 1.
    levels = np.concatenate(
        [np.full(_FLOOR_ROWS + 1, -1.0), loft.cell_centres(_LEVELS), 2.0 + np.arange(len(deck))]
    )
    parts = _parts(design, loft.cell_centres(x), loft.cell_centres(across), levels[:, None])
    return grid_mesh(np.concatenate([floor, wall, deck]), parts)


def door_edges_m(design: Design) -> tuple[float, float, float]:
    """Where the front door starts, where it meets the rear door, and where that ends."""
    first_end, *later_ends = design.window_ends_m
    start = min(design.axles_m[0] + _arch_radius_m(design) + 0.08, first_end - 0.9)
    return start, first_end, later_ends[0] if later_ends else first_end + 1.0


def _arch_radius_m(design: Design) -> float:
    return design.wheel_diameter_m / 2 + _ARCH_GAP_M


def _side_columns_m(design: Design, spine_m: tuple[float, float]) -> NDArray:
    arches = np.add.outer(design.axles_m, _arch_radius_m(design) * _ARCH_COLUMNS).ravel()
    behind_cabin = design.cabin_m[3] + np.array([0.05, 0.3])
    x = np.unique(np.concatenate([arches, door_edges_m(design), behind_cabin]))
    return x[(x > spine_m[0]) & (x < spine_m[1])]


def _wall(design: Design, x: NDArray, across: NDArray, sill: NDArray) -> NDArray:
    length = design.size_m[0]
    nose_depth, tail_depth = end_depths_m(design)
    in_nose = np.clip(1 - x / nose_depth, 0, 1)
    in_tail = np.clip(1 - (length - x) / tail_depth, 0, 1)
    insets = np.outer(_NOSE_INSET_M, in_nose) - np.outer(_TAIL_INSET_M, in_tail)
    wall_x = x + insets * design.roundness

    rise = loft.deck_height_m(design, wall_x[-1]) - loft.DECK_CROWN_M - sill
    from_axle = np.abs(x[:, None] - design.axles_m).min(axis=1)
    under_arch = _arch_radius_m(design) ** 2 - from_axle**2
    arch = design.wheel_diameter_m / 2 + np.sqrt(np.maximum(under_arch, 0))
    arch_level = np.where(under_arch > -1e-9, (arch - sill) / rise, 0)
    levels = np.maximum(_LEVELS[:, None], np.minimum(arch_level, 1))
    half_width = design.body_width_m / 2 - np.interp(levels, _LEVELS, _SIDE_INSET_M)
    return np.stack([wall_x, across * half_width, sill + levels * rise], axis=-1)


def _parts(design: Design, x: NDArray, across: NDArray, level: NDArray) -> NDArray:
    def levels(low: float, high: float) -> NDArray:
        return (level > low) & (level < high)

    front_axle, rear_axle = design.axles_m
    nose, tail = (across < 1) & (x < front_axle), (across < 1) & (x > rear_axle)
    door_start, door_joint, door_end = door_edges_m(design)
    behind_cabin = x > design.cabin_m[3]
    if design.type in ("pickup", "van", "bus"):
        tail_lamp = levels(0.5, 0.91) & (across > 0.82) & (across < 0.99)
    else:
        tail_lamp = levels(0.72, 0.91) & (across > 0.46)
    lamp_foot = 0.5 if design.type == "bus" else 0.72
    return loft.first_part(
        [
            (level < 0, "underbody"),
            ((level > 1) & (x < design.cabin_m[1]), "bonnet"),
            ((level > 3) & behind_cabin & (design.load_space == "bed"), "bed"),
            (level > 1, "boot"),
            (nose & levels(0.32, 0.5) & (across < 0.17), "front_plate"),
            (nose & levels(0.58, 0.91) & (across < 0.46), "grille"),
            (nose & levels(lamp_foot, 0.91) & (across > 0.46) & (across < 0.99), "left_headlamp"),
            (nose & levels(0.09, 0.32) & (across < 0.6), "valance"),
            (nose & levels(0.2, 0.32) & (across > 0.72) & (across < 0.9), "valance"),
            (nose & (level < 0.72), "front_bumper"),
            (nose & (across < 0.82), "bonnet"),
            (tail & levels(0.58, 0.72) & (across < 0.17), "rear_plate"),
            (tail & levels(0.5, 0.58) & (across < 0.17), "rear_plate"),
            (tail & tail_lamp, "left_tail_lamp"),
            (tail & (level < 0.2), "valance"),
            (tail & (level < 0.5), "rear_bumper"),
            (tail & (across < 0.82), "boot"),
            (level < 0.09, "left_sill"),
            (x < door_start, "left_front_wing"),
            (x < door_joint, "left_front_door"),
            (x < door_end, "left_rear_door"),
        ],
        otherwise="left_rear_wing",
    )
