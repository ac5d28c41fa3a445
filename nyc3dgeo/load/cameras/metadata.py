"""The camera that a photo's own EXIF and XMP describe."""

import math
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pygeomag import GeoMag

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.load import pose as known
from nyc3dgeo.load.cameras.optics import distortion_of
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import SOLVE_IT, Pose
from nyc3dgeo.load.tags import Tags

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {"": 25.4, "2": 25.4, "3": 10.0, "4": 1.0}
_MAGNETIC_MODEL_YEARS = (2010, 2025)
_RTK_FIXED = 50
_GIMBAL_HEADING_DEG = 3.0
_GIMBAL_TILT_DEG = 1.5
_BEST_GPS_M = 2.0  # receivers claim better than they deliver
_ONE_FOR_ALL = "A cameras CSV with * as its photo gives a whole folder one fixed camera."


def pose_from_tags(photo: PhotoFile) -> Pose:
    tags = photo.tags
    if tags.text("ProjectionType") == "equirectangular":
        raise InputError(f"{photo.path} is a 360° panorama. Export perspective views of it.")
    lon, lat = _position(photo)
    if tags.is_from_drone:
        angles_deg, heading_deg, tilt_deg = _gimbal(photo), _GIMBAL_HEADING_DEG, _GIMBAL_TILT_DEG
    else:
        angles_deg = (_compass(photo, lon, lat), 0.0, 0.0)
        heading_deg, tilt_deg = known.COMPASS_ACCURACY_DEG, known.UNKNOWN_TILT_DEG
    position_m, height_m = _fix_accuracy_m(tags)
    return Pose(
        lon,
        lat,
        rotation_from_angles(*angles_deg),
        _TaggedOptics(),
        elevation_m=_altitude_m(tags),
        position_accuracy_m=position_m,
        angle_accuracy_deg=heading_deg,
        height_accuracy_m=height_m,
        tilt_accuracy_deg=tilt_deg,
    )


def _position(photo: PhotoFile) -> tuple[float, float]:
    tags = photo.tags
    # DJI's are finer than its EXIF, and some of its firmware misspells longitude.
    lon, lat = tags.number("GpsLongitude", "GpsLongtitude"), tags.number("GpsLatitude")
    if math.isnan(lon + lat):
        lon, lat = _degrees(tags, "GPSLongitude", "EW"), _degrees(tags, "GPSLatitude", "NS")
    is_void = tags.text("GPSStatus") == "V" or lon == lat == 0
    if is_void or not (abs(lon) <= 180 and abs(lat) <= 90):
        raise InputError(
            f"{photo.path} has no position in its metadata. {SOLVE_IT}, or give one with "
            f"--cameras. {_ONE_FOR_ALL}"
        )
    return lon, lat


def _degrees(tags: Tags, name: str, hemispheres: str) -> float:
    parts, side = tags.numbers(name), tags.text(f"{name}Ref")[:1].upper()
    if not parts or not side or side not in hemispheres:
        return math.nan
    degrees = sum(abs(part) / 60**place for place, part in enumerate(parts))
    return degrees if side == hemispheres[0] else -degrees


def _altitude_m(tags: Tags) -> float:
    is_below_sea = tags.number("GPSAltitudeRef") == 1
    altitude_m = tags.number("AbsoluteAltitude")
    if math.isnan(altitude_m):
        return tags.number("GPSAltitude") * (-1 if is_below_sea else 1)
    return altitude_m


def _fix_accuracy_m(tags: Tags) -> tuple[float, float]:
    """Horizontal and vertical."""
    if tags.number("RtkFlag") == _RTK_FIXED:
        claimed_m = [tags.number("RtkStdLon"), tags.number("RtkStdHgt")]
        across_m, up_m = np.fmax(claimed_m, known.POSITION_ACCURACY_M).tolist()
        return across_m, up_m
    claimed = tags.number("GPSHPositioningError")
    if claimed > 0:
        return max(claimed, _BEST_GPS_M), known.GPS_HEIGHT_ACCURACY_M
    dilution = tags.number("GPSDOP")
    across_m = dilution if dilution > known.GPS_ACCURACY_M else known.GPS_ACCURACY_M
    return across_m, known.GPS_HEIGHT_ACCURACY_M


def _gimbal(photo: PhotoFile) -> tuple[float, float, float]:
    yaw, pitch, roll = (photo.tags.number(f"Gimbal{a}Degree") for a in ("Yaw", "Pitch", "Roll"))
    # Some models write zeros whichever way the camera points.
    is_blank = yaw == pitch == roll == 0 and abs(photo.tags.number("FlightYawDegree")) > 10
    if is_blank or math.isnan(yaw + pitch):
        raise InputError(
            f"{photo.path} is from a drone, but has no gimbal heading and pitch in its metadata. "
            f"{SOLVE_IT}, or give OpenDroneMap's reconstruction.json with --cameras."
        )
    return yaw, pitch, 0.0 if math.isnan(roll) else roll


def _compass(photo: PhotoFile, lon: float, lat: float) -> float:
    heading_deg = photo.tags.number("GPSImgDirection")
    if not 0 <= heading_deg <= 360:
        raise InputError(f"{photo.path} has a position but no heading. {SOLVE_IT}.")
    if photo.tags.text("GPSImgDirectionRef").upper().startswith("M"):
        day = photo.taken_at or datetime(_MAGNETIC_MODEL_YEARS[1], 1, 1)
        year = day.year + (day.month - 0.5) / 12
        heading_deg += _declination_deg(round(lon, 2), round(lat, 2), year)
    return heading_deg


@lru_cache(maxsize=1024)
def _declination_deg(lon: float, lat: float, year: float) -> float:
    model = GeoMag(base_year=int(np.clip(year, *_MAGNETIC_MODEL_YEARS)))
    # A camera whose clock was reset would otherwise carry the model decades from its data.
    year = max(year, _MAGNETIC_MODEL_YEARS[0] - 10)
    return model.calculate(lat, lon, 0, year, allow_date_outside_lifespan=True).d


@dataclass(frozen=True)
class _TaggedOptics:
    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        lens = _calibrated_lens(photo) or Lens.centred(
            photo.width_px, photo.height_px, _focal_px(photo)
        )
        return Camera(lens, np.zeros(3), cam_from_enu)


def _calibrated_lens(photo: PhotoFile) -> Lens | None:
    """DJI's own calibration, which is for the whole sensor."""
    tags = photo.tags
    width, height = (2 * tags.number(f"CalibratedOpticalCenter{axis}") for axis in "XY")
    if not (width > 0 and height > 0 and photo.has_shape_of(width, height)):
        return None
    width, height = round(width), round(height)
    dewarp = Tags({"terms": tuple(tags.text("DewarpData").rpartition(";")[2].split(","))})
    if len(terms := dewarp.numbers("terms")) == 9 and tags.number("DewarpFlag") != 1:
        distortion = distortion_of(
            dict(zip(("k1", "k2", "p1", "p2", "k3"), terms[4:], strict=True))
        )
        centre = (width / 2 + terms[2], height / 2 + terms[3])
        lens = Lens(width, height, terms[0], terms[1], *centre, distortion)
    else:
        lens = Lens.centred(width, height, tags.number("CalibratedFocalLength"))
    return lens.resized(photo.width_px, photo.height_px) if lens.focal_x_px > 0 else None


def _focal_px(photo: PhotoFile) -> float:
    tags, diagonal_px = photo.tags, math.hypot(photo.width_px, photo.height_px)
    width = tags.number("ExifImageWidth", "PixelXDimension")
    height = tags.number("ExifImageHeight", "PixelYDimension")
    is_sized = width > 0 and height > 0
    if is_sized and not (photo.has_shape_of(width, height) or photo.has_shape_of(height, width)):
        raise InputError(
            f"{photo.path} is {photo.width_px}×{photo.height_px}, but was taken at "
            f"{width:.0f}×{height:.0f}, so it was cropped or stretched. Use the original photo."
        )
    if (equivalent_mm := tags.number("FocalLengthIn35mmFilm")) > 0:
        return equivalent_mm * diagonal_px / _FULL_FRAME_DIAGONAL_MM
    unit_mm = _MM_PER_RESOLUTION_UNIT.get(tags.text("FocalPlaneResolutionUnit"), math.nan)
    focal_px = tags.number("FocalLength") * tags.number("FocalPlaneXResolution") / unit_mm
    if is_sized and focal_px > 0:
        return focal_px * diagonal_px / math.hypot(width, height)
    raise InputError(
        f"{photo.path} has no focal length in its metadata, or none with a sensor size. "
        f"{SOLVE_IT}, or give focal_px in a cameras CSV."
    )
