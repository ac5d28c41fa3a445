"""The demo's street, filled with Gazebo's textured vehicles, which the product has never seen."""

import re
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.demo import light
from nyc3dgeo.demo.fleet import Fleet
from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.stations import Station
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.shapes.catalogue import Shape, shape_named
from nyc3dgeo.shapes.mesh import Mesh, unit, vertex_normals
from nyc3dgeo.shapes.raster import Fragments, PosedShape

# The shape whose type it has, and metres to a unit. The SUV is scaled down to a real one's size.
MODELS = {
    "prius_hybrid": ("compact_sedan", 0.01),
    "hatchback": ("compact_hatchback", 0.0254),
    "hatchback_blue": ("compact_hatchback", 0.0254),
    "hatchback_red": ("compact_hatchback", 0.0254),
    "suv": ("large_suv", 0.053),
    "ambulance": ("tall_van", 0.0254),
    "bus": ("bus", 0.01),
}
_STAND_INS = {"tall_van": "ambulance", "box_truck": "ambulance", "bus": "bus"}
_CARS = list(MODELS)[:5]
_TEXTURE_PX = 512
_TIMES_S = (24, 74, 118, 204)
# Height: pitch and focal length.
VIEWS = {1.5: (1.0, 950.0), 8.0: (-14.0, 1000.0), 40.0: (-55.0, 1100.0)}


@dataclass(frozen=True, eq=False)
class Textured:
    shape: Shape  # its `face_parts` index `textures`
    uv: NDArray
    textures: NDArray


def write_foreign_street(meshes: Path, folder: Path, height_m: float) -> Path:
    pitch_deg, focal_px = VIEWS[height_m]
    stations = [
        Station("uptown", (-0.5, 7.5), height_m, 15.0, pitch_deg, 0.0, focal_px),
        Station("crosstown", (7.0, 4.0), height_m, 100.0, pitch_deg, 0.0, focal_px),
    ]
    return write_scene(folder, stations, _TIMES_S, partial(ForeignFleet, meshes))


class ForeignFleet(Fleet):
    def __init__(self, meshes: Path, time_s: float) -> None:
        self._models = {name: _read_model(meshes, name) for name in MODELS}
        super().__init__(time_s)

    def traffic(self) -> dict[str, PosedShape]:
        vehicles = {}
        for track, vehicle in super().traffic().items():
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
        column, row = ((uv * (1, -1)) % 1 * (_TEXTURE_PX - 1)).astype(int).T
        albedo = np.empty((len(face), 3), np.float32)
        for index, model in enumerate(models):
            own = self.vehicle_of_face[face] == index
            albedo[own] = model.textures[self.mesh.owners[face[own]], row[own], column[own]]
        position, normal, _ = np.split(fragments.interpolate(self.attributes), 3, axis=1)
        normal = unit(normal)
        lit = np.maximum(normal @ light.TO_SUN, 0) * shadows.lit(position, normal * 1.6)
        colour = albedo * (light.ambient(position, normal) + light.SUNLIGHT * lit[:, None])
        return np.column_stack([colour, np.ones(len(face))]).astype(np.float32)


@cache
def _read_model(meshes: Path, name: str) -> Textured:
    (path,) = (meshes / name / "meshes").glob("*.obj")
    materials = re.split(r"newmtl\s+", path.with_suffix(".mtl").read_text())[1:]
    names = [material.split()[0] for material in materials]
    points, uvs, corners, owners, owner = [], [], [], [], 0
    for kind, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if kind in ("v", "vt"):
            (points if kind == "v" else uvs).append(words[: 3 if kind == "v" else 2])
        elif kind == "usemtl":
            owner = names.index(words[0])
        elif kind == "f":
            ring = [[int(index or 1) - 1 for index in word.split("/")[:2]] for word in words]
            corners += [[ring[0], *ring[k : k + 2]] for k in range(1, len(ring) - 1)]
            owners += [owner] * (len(ring) - 2)
    pairs, faces = np.unique(np.reshape(corners, (-1, 2)), axis=0, return_inverse=True)
    like, scale = MODELS[name]
    vertices = turn(np.array(points, dtype=float)[pairs[:, 0]] * scale, np.pi / 2)  # nose was -y
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    shape = replace(
        shape_named(like),
        name=name,
        size_m=high - low,
        vertices=vertices - (*(low + high)[:2] / 2, low[2]),
        faces=faces.reshape(-1, 3),
        face_parts=np.array(owners),
    )
    textures = np.array([_texture(meshes, name, material) for material in materials])
    return Textured(shape, np.array(uvs, dtype=np.float32)[pairs[:, 1]], textures)


def _texture(meshes: Path, model: str, material: str) -> NDArray:
    """A material with no picture is dark glass."""
    if not (named := re.search(r"map_Kd\s+\S*?([\w.]+)\s", material + "\n")):
        return np.full((_TEXTURE_PX, _TEXTURE_PX, 3), 0.02, np.float32)
    path = next(p for top in (meshes / model, meshes) for p in sorted(top.rglob(named[1])))
    with Image.open(path) as picture:
        return light.linear(np.asarray(picture.convert("RGB").resize((_TEXTURE_PX,) * 2)))
