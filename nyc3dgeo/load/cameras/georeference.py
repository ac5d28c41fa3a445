"""Puts the world of a structure-from-motion model on the Earth."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS, Transformer

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import MapCRS, enu_from_geocentric, height_unit_m
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.load.cameras.heights import HIGHEST_POLE_M, LOWEST_M, MODEL_FLOOR, looks_down
from nyc3dgeo.load.crs import parse_crs
from nyc3dgeo.load.photo_source import Origin
from nyc3dgeo.load.pose import Optics, Pose

# An origin is read off a map.
ORIGIN_ACCURACY_M = 1.0
ORIGIN_ACCURACY_DEG = 2.0

# No real place lies this near a projected CRS's origin, and every model that is not aligned does.
_LOCAL_RADIUS = 2000
_WIDEST_LOCAL_MODEL_M = 50_000
_GEOCENTRIC, _GEOGRAPHIC = CRS.from_epsg(4978), CRS.from_epsg(4979)


@dataclass(frozen=True, eq=False)
class Model:
    """A row for each photo."""

    path: Path
    names: list[str]
    optics: list[Optics]
    cam_from_world: NDArray
    centres: NDArray

    def poses(self, lonlat: NDArray, elevation_m: NDArray, world_from_enu: NDArray) -> list[Pose]:
        if not np.isfinite(lonlat).all():
            raise InputError(f"{self.path} has cameras outside its coordinate system. Check --crs.")
        lon, lat = lonlat.T.tolist()
        rotations = self.cam_from_world @ world_from_enu
        return list(map(Pose, lon, lat, rotations, self.optics, elevation_m.tolist(), strict=True))


def centres_of(cam_from_world: NDArray, translations: NDArray | list) -> NDArray:
    return -np.einsum("nji,nj->ni", cam_from_world, np.asarray(translations, dtype=float))


def refuse_origin(path: Path, origin: Origin | None) -> None:
    if origin:
        raise InputError(
            f"{path} is already on the map, and --origin is for a model in local metres. "
            "Leave it out."
        )


def georeference(model: Model, crs: str | None, origin: Origin | None) -> list[Pose]:
    """For a model that does not say where it is."""
    reach = np.abs(model.centres[:, :2]).max()
    if origin and crs:
        raise InputError(f"{model.path} has both --crs and --origin. Keep the one that applies.")
    if origin and reach < _WIDEST_LOCAL_MODEL_M:
        return _at_origin(model, origin)
    if reach < _LOCAL_RADIUS:
        raise InputError(
            f"{model.path} has no georeference: it is in local coordinates. If they are metres "
            "with z up, place it with --origin LON,LAT,HEADING (origin under [photos] in a scene "
            "file). If not, align it to GPS or control points, as `colmap model_aligner` does, "
            "and name the coordinate system with --crs."
        )
    system = parse_crs(crs) if crs else None
    if system and system.is_geocentric:
        return _geocentric(model)
    if system is None or not system.is_projected:
        raise InputError(
            f"{model.path} does not say which coordinate system (CRS) its world is. Give a "
            "projected one with --crs (crs under [photos] in a scene file), for example "
            "EPSG:32618, or EPSG:4978 if it is Earth-centred."
        )
    return projected(model, system)


def projected(model: Model, system: CRS) -> list[Pose]:
    world, centres = MapCRS(system.to_2d()), model.centres
    elevation_m = centres[:, 2] * height_unit_m(system)
    with np.errstate(invalid="ignore"):
        return model.poses(world.to_lonlat(centres), elevation_m, world.world_from_enu(centres))


def topocentric(model: Model, lon: float, lat: float, elevation_m: float) -> list[Pose]:
    """For a world of east, north and up from a point."""
    to_earth = Transformer.from_crs(_GEOGRAPHIC, _GEOCENTRIC, always_xy=True)
    axes = enu_from_geocentric(lon, lat)
    centres = model.centres @ axes + to_earth.transform(lon, lat, elevation_m)
    return _geocentric(replace(model, centres=centres, cam_from_world=model.cam_from_world @ axes))


def _geocentric(model: Model) -> list[Pose]:
    from_earth = Transformer.from_crs(_GEOCENTRIC, _GEOGRAPHIC, always_xy=True)
    lon, lat, elevation_m = np.array(from_earth.transform(*model.centres.T.tolist()))
    world_from_enu = enu_from_geocentric(lon, lat).transpose(0, 2, 1)
    return model.poses(np.column_stack([lon, lat]), elevation_m, world_from_enu)


def _at_origin(model: Model, origin: Origin) -> list[Pose]:
    rises = model.cam_from_world[:, 2, 2]
    if np.median(rises) > np.sin(np.radians(45)):
        raise InputError(
            f"The cameras of {model.path} look along its z axis, which --origin takes to be up. "
            "Turn the model so that z is up, as `colmap model_aligner` does."
        )
    yaw = -np.radians(origin.heading_deg)
    turned = replace(
        model, centres=turn(model.centres, yaw), cam_from_world=turn(model.cam_from_world, yaw)
    )
    poses = [
        replace(pose, position_accuracy_m=ORIGIN_ACCURACY_M, angle_accuracy_deg=ORIGIN_ACCURACY_DEG)
        for pose in topocentric(turned, origin.lon, origin.lat, origin.elevation_m or 0)
    ]
    if origin.elevation_m is not None:
        return poses
    # Then z may be counted from a camera or from the street, or be an elevation of its own.
    z_m = model.centres[:, 2]
    nearest_m = z_m[np.linalg.norm(model.centres[:, :2], axis=1).argmin()]
    if nearest_m <= LOWEST_M:
        return [replace(pose, elevation_m=np.nan) for pose in poses]
    if nearest_m > HIGHEST_POLE_M and not looks_down(rises):
        return poses
    floor: dict[str, Any] = {"height_note": MODEL_FLOOR, "origin_lonlat": [origin.lon, origin.lat]}
    heights_m = np.where(z_m > LOWEST_M, z_m, nearest_m).tolist()
    return [
        replace(pose, height_above_ground_m=height_m, **floor)
        for pose, height_m in zip(poses, heights_m, strict=True)
    ]
