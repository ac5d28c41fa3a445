"""Films the demo's street with Gazebo's vehicles, some of which pull in, stand and leave."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

import av
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.foreign_street import ForeignFleet
from nyc3dgeo import progress
from nyc3dgeo.demo import layout
from nyc3dgeo.demo.backdrop import Street
from nyc3dgeo.demo.labels import label_rows
from nyc3dgeo.demo.map_files import write_map
from nyc3dgeo.demo.photo import take_photo
from nyc3dgeo.demo.scene import camera_row, write_scene_file
from nyc3dgeo.demo.stations import START, Station
from nyc3dgeo.demo.traffic import DOUBLE_PARKED, SIGNAL_CYCLE_S, pulled_away_m, vehicles_at
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

FPS = 2
# Spaces at the uptown curb, by their distance from the crossing. Nothing else parks near them.
_SPACES_M = (23.0, 34.0)
_CLEARED_M = 44.0
_SWERVE_M = 8.0
_NOISE = 2.0  # of the sensor, in grey levels
COUNT_LINES = {
    "crosswalk": ((-8.5, 9.0), (8.5, 9.0)),
    "queue": ((-8.5, 27.5), (8.5, 27.5)),
    "block": ((-8.5, 42.0), (8.5, 42.0)),
    "uptown": ((1.0, 16.0), (8.5, 16.0)),
    "side street": ((4.0, -4.0), (4.0, 4.0)),
}


@dataclass(frozen=True)
class Film:
    station: Station
    first_cycle: int  # each cycle of the signal has traffic of its own
    count_lines: tuple[str, ...]  # those in view
    duration_s: float = 2 * SIGNAL_CYCLE_S

    @property
    def times_s(self) -> NDArray:
        return self.first_cycle * SIGNAL_CYCLE_S + np.arange(0, self.duration_s, 1 / FPS)


FILMS = {
    film.station.name: film
    for film in (
        Film(
            Station("pole", (0.0, 47.0), 7.5, 176.0, -12.0, 0.5, 1000.0),
            0,
            ("crosswalk", "queue", "side street"),
        ),
        Film(
            Station("signal", (1.0, -11.5), 6.5, 12.0, -8.0, 0.0, 1000.0), 9, ("crosswalk", "queue")
        ),
        Film(Station("tripod", (-0.5, 5.0), 2.2, 22.0, -2.0, 0.0, 900.0), 4, ("uptown", "block")),
        Film(
            Station("window", (-14.0, 2.0), 9.0, 42.0, -17.0, 0.0, 900.0), 15, ("uptown", "queue")
        ),
    )
}


def traffic_at(time_s: float) -> dict[str, PosedShape]:
    """The visitors take over the double-parked van's lane."""
    vehicles = {
        track: vehicle
        for track, vehicle in vehicles_at(time_s).items()
        if track != DOUBLE_PARKED and not _is_in_the_way(track, *vehicle.position[:2])
    }
    cycle = int(time_s // SIGNAL_CYCLE_S)
    for number in (cycle - 1, cycle, cycle + 1):
        for space in range(len(_SPACES_M)):
            visitor = _visitor(number, space, time_s)
            if abs(visitor.position[1]) < layout.MAPPED_M - 10:
                vehicles[f"visitor-{number}-{space}"] = visitor
    return vehicles


def _is_in_the_way(track: str, x: float, y: float) -> bool:
    return track.startswith("parked") and 0 < x < layout.AVENUE_CURB_M and 0 < y < _CLEARED_M


@cache
def _visit_s(cycle: int, space: int) -> tuple[float, float]:
    """It comes on the avenue's green, and is gone before the next one comes."""
    rng = np.random.default_rng([cycle % 2**32, space])
    stops_s = cycle * SIGNAL_CYCLE_S + 12 + 14 * space + rng.uniform(0, 8)
    return stops_s, stops_s + rng.uniform(20, 65)


def _visitor(cycle: int, space: int, time_s: float) -> PosedShape:
    stops_s, leaves_s = _visit_s(cycle, space)
    past_m = pulled_away_m(time_s - leaves_s) - pulled_away_m(stops_s - time_s)
    swerve = np.pi * min(abs(past_m) / _SWERVE_M, 1)
    width_m = layout.AVENUE_PARKING_M - layout.AVENUE_LANES_M[1]
    x = layout.AVENUE_PARKING_M - width_m * (1 - np.cos(swerve)) / 2
    slope = np.sign(past_m) * width_m / 2 * np.sin(swerve) * np.pi / _SWERVE_M
    position = np.array([x, _SPACES_M[space] + past_m, 0])
    return PosedShape(shape_named("midsize_sedan"), position, np.pi / 2 + np.arctan(slope))


class FilmedFleet(ForeignFleet):
    def stand_ins_for(self) -> dict[str, PosedShape]:
        return traffic_at(self.time_s)


def write_film(meshes: Path, folder: Path, film: Film) -> Path:
    """Writes the video, its camera, its map and what each frame shows. Returns the scene file."""
    site, street, shown = layout.Site(), Street(), []
    camera = film.station.camera
    backdrop = street.backdrop(camera)

    def frames() -> Iterator[NDArray]:
        for time_s in progress.track(film.times_s, "Filming the street"):
            fleet = FilmedFleet(meshes, time_s)
            photo = take_photo(street, backdrop, fleet)
            for row in label_rows(site, camera, fleet.vehicles, photo.visible_px):
                shown.append({"time_s": time_s - film.times_s[0], **row})
            yield np.asarray(photo.image)

    folder.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1, "blas"):
        write_video(folder / "street.mp4", frames(), FPS)
    pd.DataFrame(shown).to_csv(folder / "shown.csv", index=False)
    pd.DataFrame([camera_row(site, film.station)]).to_csv(folder / "camera.csv", index=False)
    start = START + timedelta(seconds=film.times_s[0])
    video = f'[video]\npath = "street.mp4"\ncameras = "camera.csv"\nstart = {start.isoformat()}\n'
    return write_scene_file(folder, video, write_map(folder / "map", site))


def write_video(path: Path, frames: Iterable[NDArray], fps: int) -> None:
    """H.264 of a camera's usual quality, with a sensor's noise."""
    rng, grain = np.random.default_rng(0), None
    with av.open(path, "w") as container:
        options = {"crf": "21", "preset": "veryfast", "g": str(max(fps * 2, 20))}
        stream = container.add_stream("libx264", rate=fps, options=options)
        for pixels in frames:
            if grain is None:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
                grain = rng.normal(0, _NOISE, 2 * pixels.size).round().astype(np.int16)
            noise = grain[rng.integers(pixels.size) :][: pixels.size].reshape(pixels.shape)
            noisy = (pixels + noise).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, format="rgb24")))
        container.mux(stream.encode())
