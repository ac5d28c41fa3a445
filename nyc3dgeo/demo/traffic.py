"""Where every vehicle is at any time, in the street frame on level ground."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from nyc3dgeo.demo import layout
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

WRONG_WAY, DOUBLE_PARKED, ON_SIDEWALK = "wrong-way", "double-parked", "on-sidewalk"
CAB_YELLOW = (250, 186, 12)
SIGNAL_CYCLE_S = 90.0

_EAST, _NORTH, _WEST, _SOUTH = np.arange(4) * np.pi / 2
_PAINTS = (
    (232, 232, 230), (176, 180, 186), (28, 28, 32), (96, 100, 108), (34, 58, 112),
    (122, 24, 32), (196, 186, 164), (44, 78, 66), (120, 150, 178), (210, 212, 216),
)  # fmt: skip
_CARS = (
    "compact_sedan", "midsize_sedan", "large_sedan", "city_hatchback", "compact_hatchback",
    "wagon", "compact_suv", "compact_suv", "large_suv", "minivan", "pickup", "small_van",
)  # fmt: skip
_CABS = ("midsize_sedan", "large_sedan", "compact_suv")
_CRUISE_M_PER_S = 8.0
_PICK_UP_S = 3.0  # the time constant of braking and of pulling away
_QUEUE_LENGTH = 3
_TRAFFIC_ENDS_M = layout.MAPPED_M - 10


@dataclass(frozen=True)
class _Lane:
    name: str
    yaw: float
    right_of_centre_m: float
    stop_line_m: float
    green_s: tuple[float, float]  # within the signal's cycle
    heavy_vehicle: str | None = None  # one of these passes on each green


_AVENUE_GREEN_S, _STREET_GREEN_S = (0.0, 50.0), (56.0, 86.0)
_INNER_M, _OUTER_M = layout.AVENUE_LANES_M
# The double-parked van has the outer uptown lane to itself, and the wrong-way car has the
# street's left lane.
_LANES = (
    _Lane("uptown", _NORTH, _INNER_M, layout.AVENUE_STOP_LINE_M, _AVENUE_GREEN_S),
    _Lane("downtown", _SOUTH, _INNER_M, layout.AVENUE_STOP_LINE_M, _AVENUE_GREEN_S, "box_truck"),
    _Lane("bus-lane", _SOUTH, _OUTER_M, layout.AVENUE_STOP_LINE_M, _AVENUE_GREEN_S, "bus"),
    _Lane("crosstown", _EAST, layout.STREET_LANE_M, layout.STREET_STOP_LINE_M, _STREET_GREEN_S),
)


def vehicles_at(time_s: float) -> dict[str, PosedShape]:
    """Every vehicle on the street, by the name of its track."""
    vehicles = {**_offenders(time_s), **_parked()}
    cycle = int(time_s // SIGNAL_CYCLE_S)
    for number in range(len(_LANES)):
        for nearby_cycle in (cycle - 1, cycle, cycle + 1):
            vehicles.update(_platoon(number, nearby_cycle, time_s))
    return {
        track: vehicle
        for track, vehicle in vehicles.items()
        if np.abs(vehicle.position).max() < _TRAFFIC_ENDS_M
    }


def _offenders(time_s: float) -> dict[str, PosedShape]:
    # It creeps up to the avenue, then hurries across while the street has the green.
    wrong_way_x = np.interp(time_s, [33, 73, 77, 81, 101], [140, 28, 19, 2, -160])
    return {
        WRONG_WAY: _vehicle(
            "midsize_sedan", wrong_way_x, layout.STREET_LANE_M, _WEST, (184, 22, 26)
        ),
        DOUBLE_PARKED: _vehicle("tall_van", _OUTER_M + 0.5, 27.0, _NORTH, (238, 238, 236)),
        ON_SIDEWALK: _vehicle("compact_suv", 13.3, 15.0, _NORTH + 0.05, (26, 92, 186)),
    }


@cache
def _parked() -> dict[str, PosedShape]:
    rng = np.random.default_rng(11)
    parked: dict[str, PosedShape] = {}
    for x, y in layout.QUADRANTS:
        for on_avenue, along in ((True, 20.5), (False, 27.0)):
            while along < 100:
                shape = shape_named(rng.choice(_CARS))
                centre, off_line = along + shape.size_m[0] / 2, rng.uniform(-0.08, 0.08)
                if on_avenue:
                    place = (x * layout.AVENUE_PARKING_M + off_line, y * centre, x * _NORTH)
                else:
                    place = (x * centre, y * layout.STREET_PARKING_M + off_line, _EAST)
                paint = _PAINTS[len(parked) * 3 % len(_PAINTS)]
                parked[f"parked-{len(parked) + 1}"] = _vehicle(shape.name, *place, paint)
                along += shape.size_m[0] + rng.uniform(1.2, 2.6) + 7 * (rng.random() < 0.2)
    return parked


def _platoon(lane_number: int, cycle: int, time_s: float) -> Iterator[tuple[str, PosedShape]]:
    """The vehicles that one green lets through: first its queue, then those that never stop."""
    lane = _LANES[lane_number]
    rng = np.random.default_rng([lane_number, cycle % 2**32])
    green, red = np.add(lane.green_s, cycle * SIGNAL_CYCLE_S)
    passing_s = green + 11 + np.cumsum(rng.uniform(2.2, 4.6, 16))
    passing_s = passing_s[passing_s < red - 4]
    for place in range(_QUEUE_LENGTH + len(passing_s)):
        name, paint = _pick(rng, lane.heavy_vehicle if place == _QUEUE_LENGTH + 4 else None)
        if place < _QUEUE_LENGTH:
            stops_s, leaves_s = red - SIGNAL_CYCLE_S + 9 + 4 * place, green + 1.5 * place
            travelled = pulled_away_m(time_s - leaves_s) - pulled_away_m(stops_s - time_s)
            along = travelled - lane.stop_line_m - 3.4 - 7.2 * place
        else:
            along = _CRUISE_M_PER_S * (time_s - passing_s[place - _QUEUE_LENGTH]) - lane.stop_line_m
        x, y = turn([along, -lane.right_of_centre_m], lane.yaw)
        yield f"{lane.name}-{cycle}-{place}", _vehicle(name, x, y, lane.yaw, paint)


def _pick(rng: np.random.Generator, heavy_vehicle: str | None) -> tuple[str, tuple[int, int, int]]:
    if heavy_vehicle:
        return heavy_vehicle, (226, 230, 236)
    if rng.random() < 0.4:
        return rng.choice(_CABS), CAB_YELLOW
    return rng.choice(_CARS), _PAINTS[rng.integers(len(_PAINTS))]


def pulled_away_m(elapsed_s: float) -> float:
    elapsed_s = max(elapsed_s, 0.0)
    return _CRUISE_M_PER_S * (elapsed_s + _PICK_UP_S * np.expm1(-elapsed_s / _PICK_UP_S))


def _vehicle(name: str, x: float, y: float, yaw: float, paint: tuple[int, int, int]) -> PosedShape:
    position = np.array([x, y, layout.curb_height_m([x, y])])
    return PosedShape(shape_named(name), position, float(yaw), paint=paint)
