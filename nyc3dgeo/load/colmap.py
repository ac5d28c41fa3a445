"""A COLMAP model whose world is a projected CRS."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import DISTORTION_NAMES, Camera, Lens
from nyc3dgeo.geometry.crs import MapCRS, height_unit_m
from nyc3dgeo.load.colmap_files import StoredCamera, read_model
from nyc3dgeo.load.crs import parse_crs
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import Pose

_PARAMETERS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
}
# No real place lies this near a projected CRS's origin, and every model that is not aligned does.
_LOCAL_RADIUS = 2000


@dataclass(frozen=True)
class _SolvedOptics:
    origin: Path
    lens: Lens

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        camera = Camera(self.lens, np.zeros(3), cam_from_enu)
        if photo.mirrored:
            raise InputError(
                f"{photo.path} is displayed mirrored, which {self.origin} cannot describe. "
                "Reset its EXIF orientation."
            )
        # COLMAP solves on the stored pixels, unless it was given upright copies.
        upright = photo.quarter_turns % 2 and (
            np.sign(self.lens.width_px - self.lens.height_px)
            * np.sign(photo.width_px - photo.height_px)
            > 0
        )
        for _ in range(0 if upright else photo.quarter_turns):
            camera = camera.turned_clockwise()
        return photo.fitted(camera, self.origin)


def read_colmap(
    folder: Path, crs: str | None, height_above_ground_m: float | None = None
) -> dict[str, Pose]:
    cameras, images = read_model(folder)
    rotations = Rotation.from_quat([i.quaternion for i in images], scalar_first=True).as_matrix()
    centres = -np.einsum("nji,nj->ni", rotations, [image.translation for image in images])
    if np.abs(centres[:, :2]).max() < _LOCAL_RADIUS:
        raise InputError(
            f"{folder} is in local coordinates, not on the map. Align it to a projected "
            "coordinate system with `colmap model_aligner`, and name that system with --crs."
        )
    system = parse_crs(crs) if crs else None
    if system is None or not system.is_projected:
        raise InputError(
            f"{folder} does not say which coordinate system (CRS) its world is. Give a projected "
            "one with --crs (crs under [photos] in a scene file), for example EPSG:32618."
        )
    world = MapCRS(system.to_2d())
    lonlat = world.to_lonlat(centres)
    if not np.isfinite(lonlat).all():
        raise InputError(f"{folder} has cameras outside {crs}. Give the right system with --crs.")
    world_from_enu = world.world_from_enu(centres)
    optics = {key: _SolvedOptics(folder, _lens(folder, cameras[key])) for key in cameras}
    return {
        image.name: Pose(
            lon=lonlat[index, 0],
            lat=lonlat[index, 1],
            cam_from_enu=rotations[index] @ world_from_enu[index],
            optics=optics[image.camera_id],
            elevation_m=centres[index, 2] * height_unit_m(system),
            height_above_ground_m=height_above_ground_m or np.nan,
        )
        for index, image in enumerate(images)
    }


def _lens(folder: Path, camera: StoredCamera) -> Lens:
    if camera.model not in _PARAMETERS:
        raise InputError(
            f"{folder} uses the camera model {camera.model}, which is not supported. Run "
            f"`colmap image_undistorter`, or solve with one of {', '.join(_PARAMETERS)}."
        )
    names = _PARAMETERS[camera.model].split()
    if len(names) != len(camera.parameters) or min(camera.parameters[0], *camera.size_px) <= 0:
        raise InputError(
            f"{folder} has a {camera.model} camera without a valid size and "
            f"{', '.join(names)}. Export the model again."
        )
    given = dict(zip(names, camera.parameters, strict=True))
    focal_x, focal_y = (given.get(name, camera.parameters[0]) for name in ("fx", "fy"))
    distortion = tuple(given.get(name, 0.0) for name in DISTORTION_NAMES)
    return Lens(*camera.size_px, focal_x, focal_y, given["cx"], given["cy"], distortion)
