"""The `reconstruction.json` of OpenSfM, and of OpenDroneMap, which moves it onto the UTM grid."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from nyc3dgeo.geometry.crs import MapCRS, utm_srid
from nyc3dgeo.load.cameras import georeference as geo
from nyc3dgeo.load.cameras.optics import SolvedOptics, normalised_lens
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.pose import ANGLE_ACCURACY_DEG, POSITION_ACCURACY_M, Optics, Pose, Unusable

_PROJECTIONS = ("perspective", "brown", "radial", "simple_radial", "fisheye", "fisheye_opencv")
_NO_FIX_DOP_M = 1000
# The errors of one outing's fixes drift together, so that more fixes than this do not help.
_INDEPENDENT_FIXES = 4
_WORST_HEADING_DEG = 20
_WORST_TILT_DEG = 3  # OpenSfM also takes the photos to be upright


def is_reconstruction(content: Any) -> bool:
    first = content[0] if isinstance(content, list) and content else content
    return isinstance(first, dict) and "shots" in first


def read_opensfm(
    path: Path, content: Any, crs: str | None, origin: Origin | None
) -> dict[str, Pose]:
    poses: dict[str, Pose] = {}
    # The largest part comes first, and keeps a photo that two of them share.
    for part in content if isinstance(content, list) else [content]:
        if part["shots"]:
            poses = _read_part(path, part, crs, origin) | poses
    if not poses:
        raise ValueError("it has no shots")
    return poses


def optics_of(path: Path, camera: dict[str, Any]) -> Optics:
    kind = camera.get("projection_type", "perspective")
    if kind not in _PROJECTIONS:
        return Unusable(
            f"has a camera of type {kind} in {path}, which is not supported. Export perspective "
            "views of it, as OpenSfM's `undistort` does."
        )
    size_px = (int(camera["width"]), int(camera["height"]))
    return SolvedOptics(path, normalised_lens(size_px, camera, kind))


def _read_part(
    path: Path, part: dict[str, Any], crs: str | None, origin: Origin | None
) -> dict[str, Pose]:
    shots = list(part["shots"].values())
    optics = {key: optics_of(path, camera) for key, camera in part["cameras"].items()}
    rotations = Rotation.from_rotvec([shot["rotation"] for shot in shots]).as_matrix()
    centres = geo.centres_of(rotations, [shot["translation"] for shot in shots])
    lenses = [optics[shot["camera"]] for shot in shots]
    model = geo.Model(path, list(part["shots"]), lenses, rotations, centres)

    reference = part.get("reference_lla", {})
    lon, lat, altitude = (reference.get(key, 0) for key in ("longitude", "latitude", "altitude"))
    if lon == lat == 0:
        poses = geo.georeference(model, crs, origin)
    else:
        geo.refuse_origin(path, origin)
        accuracies = _accuracies(model, shots)
        poses = [replace(pose, **accuracies) for pose in _placed(model, shots, lon, lat, altitude)]
    return {
        name: replace(pose, taken_at=_local_time(shot))
        for name, pose, shot in zip(model.names, poses, shots, strict=True)
    }


def _placed(model: geo.Model, shots: list, lon: float, lat: float, altitude: float) -> list[Pose]:
    """OpenDroneMap marks nothing in the file, but sets its reference on whole metres of UTM."""
    as_topocentric = geo.topocentric(model, lon, lat, altitude)
    utm = MapCRS(utm_srid(lon, lat))
    corner = utm.from_lonlat([lon, lat])
    if "topocentric" in model.path.name or np.abs(corner - corner.round()).max() > 0.002:
        return as_topocentric
    offset = np.append(corner.round(), altitude)
    as_grid = geo.projected(replace(model, centres=model.centres + offset), utm.crs)
    was_converted = model.path.with_suffix(".topocentric.json").exists()
    if was_converted or not all(map(_has_fix, shots)):
        return as_grid

    # The fixes stay topocentric, and the model was fitted to them.
    fixes = replace(model, centres=np.array([shot["gps_position"] for shot in shots], dtype=float))
    readings = (geo.topocentric(fixes, lon, lat, altitude), as_grid, as_topocentric)
    fix_xy, *xy = (utm.from_lonlat([(p.lon, p.lat) for p in poses]) for poses in readings)
    grid_miss, topocentric_miss = (np.square(each - fix_xy).sum() for each in xy)
    return as_grid if grid_miss <= topocentric_miss else as_topocentric


def _has_fix(shot: dict[str, Any]) -> bool:
    return any(shot.get("gps_position", ())) and shot.get("gps_dop", 0) < _NO_FIX_DOP_M


def _accuracies(model: geo.Model, shots: list) -> dict[str, Any]:
    """The model is as good as the fixes that placed it. With none, control points did."""
    dops_m = [shot["gps_dop"] for shot in shots if 0 < shot.get("gps_dop", 0) < _NO_FIX_DOP_M]
    if not dops_m:
        return {}
    position_m = float(np.median(dops_m) / np.sqrt(min(len(dops_m), _INDEPENDENT_FIXES)))
    spread_m = np.linalg.norm(model.centres[:, :2].std(axis=0))
    angle_deg = max(float(np.degrees(np.arctan2(position_m, spread_m))), ANGLE_ACCURACY_DEG)
    return {
        "position_accuracy_m": max(position_m, POSITION_ACCURACY_M),
        "height_accuracy_m": max(2 * position_m, POSITION_ACCURACY_M),
        "angle_accuracy_deg": min(angle_deg, _WORST_HEADING_DEG),
        "tilt_accuracy_deg": min(angle_deg, _WORST_TILT_DEG),
    }


def _local_time(shot: dict[str, Any]) -> datetime | None:
    """`capture_time` is the camera's own clock, counted as though it were UTC."""
    seconds = shot.get("capture_time")
    return datetime(1970, 1, 1) + timedelta(seconds=seconds) if seconds else None
