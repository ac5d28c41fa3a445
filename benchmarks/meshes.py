"""Gazebo's textured vehicles, which the product has never seen."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.demo import light
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.shapes.catalogue import Shape, shape_named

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
_TEXTURE_PX = 512


@dataclass(frozen=True, eq=False)
class Textured:
    shape: Shape  # its `face_parts` index `textures`
    uv: NDArray
    textures: NDArray

    def albedo(self, owners: NDArray, uv: NDArray) -> NDArray:
        column, row = ((uv * (1, -1)) % 1 * (_TEXTURE_PX - 1)).astype(int).T
        return self.textures[owners, row, column]


@cache
def read_model(meshes: Path, name: str) -> Textured:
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
