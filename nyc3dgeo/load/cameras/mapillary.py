"""Replies of Mapillary's image API. A photo's file is named for its id."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import rotation_from_angles
from nyc3dgeo.load import pose as known
from nyc3dgeo.load.cameras.opensfm import optics_of
from nyc3dgeo.load.pose import Pose, Unusable

# Its reconstructions average many phones' fixes.
_COMPUTED_ACCURACY_M = 2.5
_COMPUTED_ACCURACY_DEG = 2.0
_COMPUTED = "computed_geometry"
_LENS_FIELDS = ("camera_type", "camera_parameters", "width", "height")
_FIELDS = ",".join((_COMPUTED, "computed_rotation", *_LENS_FIELDS, "captured_at"))


def read_mapillary(path: Path, content: Any) -> dict[str, Pose]:
    """One image, a list of them, or a search's reply with its list under `data`."""
    images = content.get("data", [content]) if isinstance(content, dict) else content
    if not (images and isinstance(images, list) and all("id" in image for image in images)):
        raise InputError(
            f"{path} is neither an OpenSfM reconstruction nor a Mapillary reply with images in "
            "it. Give one of those, or a cameras CSV."
        )
    return {str(image["id"]): _pose(path, image) for image in images}


def _pose(path: Path, image: dict[str, Any]) -> Pose:
    if image.get("camera_type") in ("spherical", "equirectangular"):
        return Unusable("is a 360° panorama. Search Mapillary with is_pano=false.").pose
    point = "geometry" if image.get("geometry") and not image.get(_COMPUTED) else _COMPUTED
    if missing := [name for name in (point, *_LENS_FIELDS) if not image.get(name)]:
        return Unusable(f"has no {missing[0]} in {path}. Ask Mapillary for fields={_FIELDS}.").pose

    compass_deg = image.get("computed_compass_angle", image.get("compass_angle"))
    if image.get("computed_rotation"):
        rotation = Rotation.from_rotvec(image["computed_rotation"]).as_matrix()
        heading_deg = tilt_deg = _COMPUTED_ACCURACY_DEG
    elif compass_deg is not None and compass_deg >= 0:
        rotation = rotation_from_angles(compass_deg, 0, 0)
        heading_deg, tilt_deg = known.COMPASS_ACCURACY_DEG, known.UNKNOWN_TILT_DEG
    else:
        cause = f"has no heading in {path}. {known.SOLVE_IT}, or ask for computed_rotation."
        return Unusable(cause).pose

    terms = dict(zip(("focal", "k1", "k2"), image["camera_parameters"], strict=False))
    size = {"width": image["width"], "height": image["height"]}
    optics = optics_of(path, terms | size | {"projection_type": image["camera_type"]})
    lon, lat = map(float, image[point]["coordinates"][:2])
    pose = Pose(
        lon,
        lat,
        rotation,
        optics,
        elevation_m=float(image.get("computed_altitude") or np.nan),
        position_accuracy_m=_COMPUTED_ACCURACY_M if point == _COMPUTED else known.GPS_ACCURACY_M,
        angle_accuracy_deg=heading_deg,
        height_accuracy_m=known.GPS_HEIGHT_ACCURACY_M,
        tilt_accuracy_deg=tilt_deg,
    )
    if milliseconds := image.get("captured_at"):
        return replace(pose, taken_at=datetime.fromtimestamp(milliseconds / 1000, UTC))
    return pose
