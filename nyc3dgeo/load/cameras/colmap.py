"""A COLMAP model."""

from pathlib import Path

from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Lens
from nyc3dgeo.load.cameras.colmap_files import StoredCamera, read_model
from nyc3dgeo.load.cameras.georeference import Model, centres_of, georeference
from nyc3dgeo.load.cameras.optics import SolvedOptics, distortion_of
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.pose import Pose

_PARAMETERS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "SIMPLE_FISHEYE": "f cx cy",
    "FISHEYE": "fx fy cx cy",
    "SIMPLE_RADIAL_FISHEYE": "f cx cy k1",
    "RADIAL_FISHEYE": "f cx cy k1 k2",
    "OPENCV_FISHEYE": "fx fy cx cy k1 k2 k3 k4",
    "THIN_PRISM_FISHEYE": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
}


def read_colmap(folder: Path, crs: str | None, origin: Origin | None) -> dict[str, Pose]:
    cameras, images = read_model(folder)
    optics = {key: SolvedOptics(folder, _lens(folder, cameras[key])) for key in cameras}
    rotations = Rotation.from_quat([i.quaternion for i in images], scalar_first=True).as_matrix()
    model = Model(
        folder,
        [image.name for image in images],
        [optics[image.camera_id] for image in images],
        rotations,
        centres_of(rotations, [image.translation for image in images]),
    )
    return dict(zip(model.names, georeference(model, crs, origin), strict=True))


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
    centre, is_fisheye = (given["cx"], given["cy"]), "FISHEYE" in camera.model
    return Lens(*camera.size_px, focal_x, focal_y, *centre, distortion_of(given), is_fisheye)
