"""Shade vehicles: gloss, glass, and the details too small to be faces of a shape."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.demo import light
from nyc3dgeo.demo.traffic import CAB_YELLOW
from nyc3dgeo.shapes.body import door_edges_m
from nyc3dgeo.shapes.fittings import RIM_FRACTION
from nyc3dgeo.shapes.mesh import unit
from nyc3dgeo.shapes.parts import PART_KINDS, PARTS
from nyc3dgeo.shapes.raster import PART_COLOURS, PosedShape

_GLOSS_OF_KIND = {"paint": 0.06, "glass": 0.11, "lamp": 0.1, "metal": 0.1}
_GLOSS = np.array([_GLOSS_OF_KIND.get(kind, 0.0) for kind in PART_KINDS], dtype=np.float32)
_ALBEDO = light.linear(PART_COLOURS)
_DARK, _CHROME = light.linear((16, 16, 18)), light.linear((200, 202, 208))

_MEASURES = np.dtype(
    [
        ("paint", "f4", 3),
        ("size", "f4", 3),
        ("axles", "f4", 2),  # these and the doors are x in the vehicle's frame
        ("doors", "f4", 3),
        ("wheel_radius", "f4"),
        ("nose_height", "f4"),
        ("belt_height", "f4"),
        ("is_cab", "?"),
        ("is_bus", "?"),
    ]
)


class Paintwork:
    def __init__(
        self, vehicles: Sequence[PosedShape], eye: NDArray, shadows: Sequence[light.ShadowMap]
    ) -> None:
        self._measures = np.array([_measure(vehicle) for vehicle in vehicles], dtype=_MEASURES)
        self._eye = eye
        self._shadows = shadows

    def shade(self, vehicle: NDArray, part: NDArray, attributes: NDArray) -> NDArray:
        """(P, 4) colour and opacity, from the attributes of a `Fleet`."""
        position, normal, place = attributes[:, :3], unit(attributes[:, 3:6]), attributes[:, 6:]
        albedo = _ALBEDO.take(part, axis=0)
        for has_detail, detail in _DETAILS:
            at = np.flatnonzero(has_detail.take(part))
            albedo[at] = detail(albedo[at], place[at], self._measures.take(vehicle[at]))

        lit = np.maximum(normal @ light.TO_SUN, 0)
        for shadows in self._shadows:
            lit *= shadows.lit(position, normal * 1.6)
        # Less of the sky reaches the sills and the tyres.
        openness = np.clip(0.5 + 0.8 * place[:, 2:], 0, 1.15)
        colour = albedo * (
            light.ambient(position, normal) * openness + light.SUNLIGHT * lit[:, None]
        )

        offset = position - self._eye
        gloss = _GLOSS.take(part)
        reflection, share = light.mirrored(unit(offset), normal, gloss)
        # In shadow there is no sun to glint.
        reflection = np.minimum(reflection, 1.6 + 30 * lit[:, None])
        colour += (reflection - colour) * share * (gloss > 0)[:, None]
        haze = light.haze_share(np.linalg.norm(offset, axis=1, keepdims=True))
        return np.hstack([colour + (light.HAZE - colour) * haze, np.ones_like(haze)])


def _measure(vehicle: PosedShape) -> tuple:
    design = vehicle.shape.design
    nose = design.size_m[0] / 2
    return (
        light.linear(vehicle.paint) * 0.85,
        design.size_m,
        nose - np.array(design.axles_m),
        nose - np.array(door_edges_m(design)),
        design.wheel_diameter_m / 2,
        *design.deck_heights_m[:2],
        vehicle.paint == CAB_YELLOW,
        design.type == "bus",
    )


def _near(values: NDArray, target: NDArray | float, tolerance: NDArray | float) -> NDArray:
    return np.abs(values - target) < tolerance


def _from_hub(place: NDArray, vehicle: NDArray) -> tuple[NDArray, NDArray]:
    """Polar coordinates about the nearer axle: the radius in wheel radii, and the angle."""
    axle = np.where(place[:, 0] > 0, vehicle["axles"][:, 0], vehicle["axles"][:, 1])
    along, up = place[:, 0] - axle, place[:, 2] - vehicle["wheel_radius"]
    return np.hypot(along, up) / vehicle["wheel_radius"], np.arctan2(up, along)


def _panels(_: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    x, y, z = place.T
    belt, (front, joint, rear) = vehicle["belt_height"], vehicle["doors"].T
    on_side = (np.abs(y) > vehicle["size"][:, 1] / 2 - 0.09) & (z < belt)
    seam = _near(x, front, 0.007) | _near(x, joint, 0.007) | _near(x, rear, 0.007)
    by_handle = _near(x, joint + 0.2, 0.09) | _near(x, rear + 0.2, 0.09)
    bonnet_seam = (x > front) & (z > vehicle["nose_height"] - 0.07) & _near(np.abs(y), 0.66, 0.006)
    badge = _near(y, 0, 0.05) & _near(z, belt - 0.13, 0.03) & (x < 0)
    twin_doors = (vehicle["size"][:, 2] > 2.2) & (x < 0.2 - vehicle["size"][:, 0] / 2)

    albedo = vehicle["paint"].copy()
    albedo[vehicle["is_bus"] & _near(z, belt - 0.3, 0.17)] = light.linear((20, 70, 160))
    albedo[on_side & seam | bonnet_seam | twin_doors & _near(y, 0, 0.012)] *= 0.2
    albedo[on_side & _near(z, 0.42 * belt, 0.012)] *= 0.5
    albedo[on_side & by_handle & _near(z, belt - 0.2, 0.022)] *= 0.15
    albedo[on_side & by_handle & _near(z, belt - 0.18, 0.012) | badge] = _CHROME
    cab_roundel = np.hypot(x - joint - 0.55, z - 0.62 * belt) < 0.11
    albedo[on_side & vehicle["is_cab"] & cab_roundel] = _DARK
    albedo[on_side & (_from_hub(place, vehicle)[0] < 1.2)] *= 0.35
    return albedo


def _wheels(albedo: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    radius, angle = _from_hub(place, vehicle)
    radius /= RIM_FRACTION
    spokes = 5 + np.floor(vehicle["size"][:, 0] * 10) % 3
    between_spokes = _near(radius, 0.6, 0.28) & (np.cos(angle * spokes) < 0.5 * radius - 0.1)
    return np.where((between_spokes | _near(radius, 0.14, 0.02))[:, None], _DARK, albedo)


def _grille(_: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    y, z = place[:, 1], place[:, 2]
    badge = np.hypot(y / 1.4, z - 0.79 * vehicle["nose_height"]) < 0.045
    return np.where(((z % 0.05 < 0.011) | badge)[:, None], _CHROME * 0.7, _DARK)


def _headlamps(albedo: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    across = np.abs(place[:, 1]) / (vehicle["size"][:, 1] / 2)
    lenses = 0.22 + 0.78 * np.cos((across - 0.54) * 17) ** 2
    return np.where((across > 0.9)[:, None], light.linear((230, 140, 30)), albedo * lenses[:, None])


def _tail_lamps(albedo: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    across = np.abs(place[:, 1]) / (vehicle["size"][:, 1] / 2)
    ribs = np.where(place[:, 2] % 0.06 < 0.018, 0.45, 1.0)[:, None]
    return np.where(_near(across, 0.5, 0.035)[:, None], _CHROME, albedo * ribs)


def _plates(albedo: NDArray, place: NDArray, _: NDArray) -> NDArray:
    y, z = place[:, 1], place[:, 2]
    ink = (np.abs(y) < 0.125) & (y % 0.04 < 0.02) & (z % 0.08 < 0.055)
    return np.where(ink[:, None], light.linear((70, 76, 110)), albedo)


def _glass(albedo: NDArray, place: NDArray, vehicle: NDArray) -> NDArray:
    """A dim cabin, with the shapes of two headrests against it."""
    above_belt = place[:, 2] - vehicle["belt_height"]
    seat = np.hypot((np.abs(place[:, 1]) - 0.36) / 1.1, above_belt - 0.2) < 0.1
    return albedo * np.where(seat | (above_belt < 0.07), 0.25, 0.7)[:, None]


def _parts_ending(*suffixes: str) -> NDArray:
    return np.array([part.name.endswith(suffixes) for part in PARTS])


_DETAILS = (
    (PART_KINDS == "paint", _panels),
    (PART_KINDS == "metal", _wheels),
    (PART_KINDS == "plate", _plates),
    (PART_KINDS == "glass", _glass),
    (_parts_ending("grille"), _grille),
    (_parts_ending("headlamp"), _headlamps),
    (_parts_ending("tail_lamp"), _tail_lamps),
    (_parts_ending("underbody"), lambda albedo, *_: albedo * 0.1),
)
