"""The demo's street, filled with Gazebo's textured vehicles, which the product has never seen."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.meshes import MODELS, read_model
from nyc3dgeo.demo import light
from nyc3dgeo.demo.fleet import Fleet
from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.stations import Station
from nyc3dgeo.shapes.mesh import Mesh, unit, vertex_normals
from nyc3dgeo.shapes.raster import Fragments, PosedShape

_STAND_INS = {"tall_van": "ambulance", "box_truck": "ambulance", "bus": "bus"}
_CARS = list(MODELS)[:5]
_TIMES_S = (24, 74, 118, 204)
# Height: pitch and focal length.
VIEWS = {1.5: (1.0, 950.0), 8.0: (-14.0, 1000.0), 40.0: (-55.0, 1100.0)}


def write_foreign_street(meshes: Path, folder: Path, height_m: float) -> Path:
    pitch_deg, focal_px = VIEWS[height_m]
    stations = [
        Station("uptown", (-0.5, 7.5), height_m, 15.0, pitch_deg, 0.0, focal_px),
        Station("crosstown", (7.0, 4.0), height_m, 100.0, pitch_deg, 0.0, focal_px),
    ]
    return write_scene(folder, stations, _TIMES_S, partial(ForeignFleet, meshes))


class ForeignFleet(Fleet):
    def __init__(self, meshes: Path, time_s: float) -> None:
        self._models = {name: read_model(meshes, name) for name in MODELS}
        super().__init__(time_s)

    def stand_ins_for(self) -> dict[str, PosedShape]:
        return super().traffic()

    def traffic(self) -> dict[str, PosedShape]:
        vehicles = {}
        for track, vehicle in self.stand_ins_for().items():
            name = _STAND_INS.get(vehicle.shape.name, _CARS[sum(track.encode()) % len(_CARS)])
            vehicles[track] = replace(vehicle, shape=self._models[name].shape)
        return vehicles

    def model(self, vehicle: PosedShape) -> tuple[Mesh, NDArray]:
        shape = vehicle.shape
        normals = vertex_normals(shape.vertices, shape.faces)
        return Mesh(shape.vertices, shape.faces, shape.face_parts), normals

    def shade(self, fragments: Fragments, eye: NDArray, shadows: light.ShadowMap) -> NDArray:
        models = [self._models[vehicle.shape.name] for vehicle in self.vehicles.values()]
        face = fragments.face[fragments.drawn]
        uv = fragments.interpolate(np.concatenate([model.uv for model in models]))
        albedo = np.empty((len(face), 3), np.float32)
        for index, model in enumerate(models):
            own = self.vehicle_of_face[face] == index
            albedo[own] = model.albedo(self.mesh.owners[face[own]], uv[own])
        position, normal, _ = np.split(fragments.interpolate(self.attributes), 3, axis=1)
        normal = unit(normal)
        lit = np.maximum(normal @ light.TO_SUN, 0) * shadows.lit(position, normal * 1.6)
        colour = albedo * (light.ambient(position, normal) + light.SUNLIGHT * lit[:, None])
        return np.column_stack([colour, np.ones(len(face))]).astype(np.float32)
