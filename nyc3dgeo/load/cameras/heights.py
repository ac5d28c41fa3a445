"""The height of a camera whose source gives none that can be trusted."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photo_source import PhotoSource
from nyc3dgeo.load.photos import PhotoFile
from nyc3dgeo.load.pose import GPS_HEIGHT_ACCURACY_M, POSITION_ACCURACY_M, Pose

EYE_HEIGHT_M = 1.7
LOWEST_M = 0.3
HIGHEST_POLE_M = 15.0

# A camera's `height_note`.
EYE_LEVEL = "at eye height, for want of a height that can be trusted"
TAKE_OFF = "as high above the ground as above the take-off point"
MODEL_FLOOR = "with the model's z = 0 on the ground at its origin"
KITTI_MOUNT = "at the height of KITTI's camera mount"
OTHER_DATUM = "at street level, as the elevation is in another datum than the raster"
ROUGH = "at eye height, as the elevation is only that of a GPS"
# Starts the note while the elevation agrees with the raster, and is used instead.
IN_RESERVE = "in reserve: "

# From the street, few photos point further down than this.
_STEEP_RISE = np.sin(np.radians(-15))


def looks_down(rises: NDArray | float) -> bool:
    """Whether cameras are above the street, from the sine of each one's pitch."""
    return bool(np.median(rises) < _STEEP_RISE)


def with_height(pose: Pose, photo: PhotoFile, source: PhotoSource) -> Pose:
    """A height that the file states comes first, then the options, then what the photo shows."""
    if source.elevation_offset_m is not None and not np.isnan(pose.elevation_m):
        pose = replace(pose, elevation_m=pose.elevation_m + source.elevation_offset_m)
    has_height = not np.isnan(pose.height_above_ground_m)
    if has_height and not pose.height_note:
        return pose
    if height_m := source.height_above_ground_m:
        accuracy_m = max(POSITION_ACCURACY_M, 0.02 * height_m)
        return replace(
            pose, height_above_ground_m=height_m, height_accuracy_m=accuracy_m, height_note=None
        )
    if source.elevation_offset_m is not None and not np.isnan(pose.elevation_m):
        return replace(pose, height_above_ground_m=np.nan, height_note=None)
    if has_height:
        return pose

    is_vague = np.isnan(pose.elevation_m) or pose.height_accuracy_m >= GPS_HEIGHT_ACCURACY_M
    if photo.tags.is_from_drone:
        climb_m = photo.tags.number("RelativeAltitude")
        climb_m = climb_m if climb_m > LOWEST_M else np.nan
        pose = replace(pose, height_above_ground_m=climb_m, height_note=TAKE_OFF)
    elif is_vague and pose.cam_from_enu[2, 2] >= _STEEP_RISE:
        pose = replace(pose, height_above_ground_m=EYE_HEIGHT_M, height_note=EYE_LEVEL)
    if np.isnan(pose.elevation_m) and np.isnan(pose.height_above_ground_m):
        raise InputError(
            f"{photo.path} has no height, and was taken from above, so none can be assumed. Give "
            "it with --height-above-ground-m (height_above_ground_m in a scene file or a CSV)."
        )
    return pose
