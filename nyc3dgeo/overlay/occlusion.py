"""A photo's vehicles among its buildings: what each pixel shows, and what it hides."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.classes import code
from nyc3dgeo.overlay.view import MapView
from nyc3dgeo.shapes.raster import PosedShape
from nyc3dgeo.shapes.silhouettes import nearest, silhouette

NO_VEHICLE, VISIBLE, BEHIND_VEHICLE, BEHIND_BUILDING = range(4)
# The paper has a vehicle red where it shows, and white where another hides it.
STATE_PALETTE = np.array([(0, 0, 0), (220, 40, 40), (255, 255, 255), (255, 190, 0)], np.uint8)


def occlusion_level(visible_fraction: float) -> int:
    """From 0, fully visible, to 3."""
    return sum(bool(visible_fraction < least) for least in (0.9, 0.6, 0.25))


class Occlusion:
    """Images number the vehicles from 1, and have 0 for none."""

    def __init__(self, view: MapView, camera: Camera, vehicles: Sequence[PosedShape]) -> None:
        self._view, self._vehicles = view, vehicles
        self._silhouettes = [silhouette(camera, vehicle) for vehicle in vehicles]
        self.front = nearest(self._silhouettes, view.limit_m)

    @cached_property
    def hidden(self) -> NDArray:
        """The nearest vehicle that is there but does not show."""
        everywhere = np.where(self._view.limit_m > 0, np.float32(np.inf), np.float32(0))
        return nearest(self._silhouettes, everywhere, except_for=self.front)

    @property
    def states(self) -> NDArray:
        by_case = np.array([NO_VEHICLE, VISIBLE, BEHIND_BUILDING, BEHIND_VEHICLE], np.uint8)
        return by_case[(self.front > 0).view(np.uint8) + 2 * (self.hidden > 0).view(np.uint8)]

    @property
    def labels(self) -> NDArray:
        codes = np.array([0, *(code(vehicle.shape.type) for vehicle in self._vehicles)], np.uint8)
        return np.where(self.front > 0, codes[self.front], self._view.classes)

    def areas_px(self) -> list[dict[str, int]]:
        """Each vehicle's pixels, by what is in front there."""
        found = []
        for number, each in enumerate(self._silhouettes, 1):
            front = self.front[each.window][
                (each.part >= 0) & (self._view.limit_m[each.window] > 0)
            ]
            visible, walled = int(np.sum(front == number)), int(np.sum(front == 0))
            found.append(
                {
                    "visible_px": visible,
                    "behind_vehicles_px": len(front) - visible - walled,
                    "behind_buildings_px": walled,
                }
            )
        return found
