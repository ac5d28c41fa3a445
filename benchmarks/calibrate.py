"""How well `calibrate` recovers the demo's pole cameras from clicks that are a little off.

Usage: python -m benchmarks.calibrate [DRAWS]
"""

import sys
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.demo import layout
from nyc3dgeo.demo.stations import STATIONS
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.register.calibration import calibrate

RANGE_M = 30


def in_view(camera: Camera, xy: NDArray) -> NDArray:
    """Those of the points that are on the street and in the photo, with their heights."""
    places = np.column_stack([xy, layout.ground_elevation_m(xy)])
    pixels = camera.project(places)
    on_street = (np.abs(xy) < (layout.AVENUE_WALL_M, layout.STREET_WALL_M)).any(axis=1)
    size_px = camera.lens.width_px, camera.lens.height_px
    return places[on_street & ((pixels > 0) & (pixels < size_px)).all(axis=1)]


def around(camera: Camera, range_m: NDArray, bearing: NDArray) -> NDArray:
    return camera.position[:2] + (range_m * [np.cos(bearing), np.sin(bearing)]).T


def clicks(camera: Camera, rng: np.random.Generator, spread: bool) -> NDArray:
    """Six places within 60 m: at random, or a near and a far one in each third of the photo."""
    places = in_view(camera, around(camera, rng.uniform(5, 60, 4000), rng.uniform(0, 7, 4000)))
    if not spread:
        return places[:6]
    third = camera.project(places)[:, 0] * 3 // camera.lens.width_px
    far = np.linalg.norm(places - camera.position, axis=1) > RANGE_M
    return places[np.unique(third * 2 + far, return_index=True)[1]]


def errors_m(true: Camera, solved: Camera) -> NDArray:
    """How far the solved camera moves what stands on the ground at RANGE_M, across the photo."""
    places = in_view(true, around(true, np.array(RANGE_M), np.radians(np.arange(0, 360, 2))))
    rays = solved.rays(true.project(places))
    reach = (places[:, 2] - solved.position[2]) / rays[:, 2]
    return np.linalg.norm(solved.position + rays * reach[:, None] - places, axis=1)


def trial(
    name: str, true: Camera, draws: int, spread: bool, misclick_px: float = 0, map_m: float = 0
) -> None:
    rng = np.random.default_rng(0)
    errors, sigmas, tally = [], [], Counter[str]()
    for _ in range(draws):
        places = clicks(true, rng, spread)
        pixels = true.project(places) + rng.normal(size=(6, 2))
        wrong, angle = rng.integers(6), rng.uniform(0, 2 * np.pi)
        pixels[wrong] += misclick_px * np.array([np.cos(angle), np.sin(angle)])
        places[:, :2] += rng.normal(0, map_m, (6, 2))
        try:
            solution = calibrate(pixels, places, (true.lens.width_px, true.lens.height_px))
        except InputError:
            tally["refused"] += 1
            continue
        if not solution.used.all():
            is_right = misclick_px and not solution.used[wrong]
            tally["misclick named" if is_right else "good point left out"] += 1
        errors.append(errors_m(true, solution.camera))
        off_m = solution.camera.position[2] - true.position[2]
        sigmas.append(off_m / solution.accuracies["height_accuracy_m"])
    every, worst = np.concatenate(errors), np.max(errors, axis=1)
    print(
        f"{name}: median {np.median(every):.2f} m, 95th percentile {np.quantile(every, 0.95):.2f} "
        f"m, {np.mean(every < 0.5):.1%} within 0.5 m, whole width within 0.5 m in "
        f"{np.mean(worst < 0.5):.1%} of draws; height within its sigma in "
        f"{np.mean(np.abs(sigmas) < 1):.0%}; {dict(tally)}"
    )


if __name__ == "__main__":
    n_draws = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for station in STATIONS[:2]:
        trial(f"{station.name}, spread", station.camera, n_draws, True)
        trial(f"{station.name}, at random", station.camera, n_draws, False)
    pole = STATIONS[0]
    trial(f"{pole.name}, spread, one 40 px off", pole.camera, n_draws, True, misclick_px=40)
    trial(f"{pole.name}, spread, map 0.2 m off", pole.camera, n_draws, True, map_m=0.2)
