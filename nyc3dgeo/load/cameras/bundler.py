"""Bundler's `bundle.out`, with the list that names its photos."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.load.cameras.georeference import Model, centres_of, georeference
from nyc3dgeo.load.cameras.optics import SolvedOptics, distortion_of, is_upright
from nyc3dgeo.load.files import read_text
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import SOLVE_IT, Pose, Unusable

# Bundler's cameras look down -z with y up.
_TO_OUR_AXES = np.array([1.0, -1.0, -1.0])
# This many features of a street never all keep to the middle of their photos.
_MANY_FEATURES, _MIDDLE = 1000, 0.55


@dataclass(frozen=True)
class BundlerOptics:
    """The file holds no photo's size, so a resized photo shows only by its features."""

    origin: Path
    focal_px: float
    distortion: tuple[float, ...]
    reach_px: float  # of the feature farthest from the centre, along either axis
    widest_reach_px: float  # of the whole model; infinite if it has too few features to tell

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        width, height = photo.width_px, photo.height_px
        edge_px = max(width, height) / 2
        if self.reach_px > edge_px + 1 or self.widest_reach_px < _MIDDLE * edge_px:
            raise InputError(
                f"{photo.path} is {width}×{height}, but the features in {self.origin} span "
                f"{2 * self.reach_px:.0f} px. Bundler records no size to scale from: use the photo "
                "at the size that it was solved on."
            )
        if photo.quarter_turns % 2 and not is_upright(cam_from_enu):
            width, height = height, width
        focal = self.focal_px
        lens = Lens(width, height, focal, focal, width / 2, height / 2, self.distortion)
        return SolvedOptics(self.origin, lens).camera_of(photo, cam_from_enu)


def read_bundle(path: Path) -> tuple[Model, NDArray]:
    """The cameras that have a pose, named by their places in the list; and every camera's f."""
    lines = [line for line in read_text(path).splitlines() if line.strip() and line[0] != "#"]
    count = int(lines[0].split()[0])
    blocks = np.array(" ".join(lines[1 : 1 + 5 * count]).split(), dtype=float).reshape(count, 5, 3)
    reach_px, n_features = np.zeros(count), 0
    for views in lines[3 + 5 * count :: 3]:
        camera, _, x, y = np.array(views.split()[1:], dtype=float).reshape(-1, 4).T
        np.maximum.at(reach_px, camera.astype(int), np.maximum(abs(x), abs(y)))
        n_features += len(camera)
    widest_px = reach_px.max() if n_features >= _MANY_FEATURES else np.inf

    posed = np.flatnonzero(blocks[:, 0, 0] > 0)
    if not len(posed):
        raise ValueError("no camera has a pose")
    rotations = blocks[posed, 1:4] * _TO_OUR_AXES[:, None]
    centres = centres_of(rotations, blocks[posed, 4] * _TO_OUR_AXES)
    optics = [
        BundlerOptics(path, focal, distortion_of({"k1": k1, "k2": k2}), reach, widest_px)
        for (focal, k1, k2), reach in zip(blocks[posed, 0].tolist(), reach_px[posed], strict=True)
    ]
    return Model(path, list(map(str, posed)), [*optics], rotations, centres), blocks[:, 0, 0]


def read_bundler(path: Path, crs: str | None, origin: Origin | None) -> dict[str, Pose]:
    model, focals = read_bundle(path)
    poses = dict(zip(model.names, georeference(model, crs, origin), strict=True))
    unposed = Unusable(f"was not reconstructed in {path}. {SOLVE_IT}.").pose
    names = _photo_list(path, len(focals))
    return {name: poses.get(str(place), unposed) for place, name in enumerate(names)}


def _photo_list(path: Path, count: int) -> list[str]:
    beside = (path.name.replace("bundle.out", "list.txt"), "list.txt", "../list.txt")
    lists = [path.parent / name for name in beside if name != path.name]
    found = next(filter(Path.is_file, lists), None)
    if found is None:
        raise InputError(
            f"{path} does not name its photos. Put Bundler's list.txt beside it: a photo's name "
            f"on each of {count} lines, in the cameras' order."
        )
    # A name may be followed by 0 and a first guess at the focal length.
    lines = map(str.strip, read_text(found).splitlines())
    names = [re.sub(r"\s+0\s+[\d.e+]+$", "", line) for line in lines if line]
    if len(names) != count:
        raise InputError(
            f"{found} lists {len(names)} photos, and {path} has {count} cameras. "
            "Use the list that Bundler was run with."
        )
    return names
