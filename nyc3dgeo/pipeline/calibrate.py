"""From a photo and its clicked points to a row of a cameras CSV and a check picture."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psycopg
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.db.settings import map_crs, read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import angles_from_rotation
from nyc3dgeo.geometry.crs import MapCRS, default_srid
from nyc3dgeo.load.files import require
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.load.points import Points, read_points
from nyc3dgeo.load.video import VIDEO_SUFFIXES
from nyc3dgeo.load.video_times import read_recording
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.map_overlay import draw_map, draw_points
from nyc3dgeo.pipeline.map_lines import grid_lines, map_lines
from nyc3dgeo.register.calibration import FEWEST_POINTS, Calibration, calibrate
from nyc3dgeo.register.terrain import terrain_of

_FARTHEST_M = 5000
_LOWEST_CAMERA_M = 0.05
_LOOSE_FOCAL = 0.1
# Points taken as level tilt the camera by their street's slope, which is about this.
_USUAL_SLOPE_DEG = 1.0


@dataclass(frozen=True, eq=False)
class Solved:
    names: list[str]
    places: NDArray
    solution: Calibration
    columns: dict[str, float]  # of a cameras CSV; NaN for an empty cell
    heights: str  # where they come from
    lines: dict[str, NDArray]  # of the map, or for want of one a grid


def frame_to_calibrate(path: Path, at_s: float | None) -> float | None:
    """The time of a video's frame that shows then, by default its first. None for a photo."""
    require(path)
    if at_s is None and path.suffix.lower() not in VIDEO_SUFFIXES:
        return None
    times_s = read_recording(path).times_s
    if (at_s or 0) > times_s[-1] + 1:
        raise InputError(f"{path} ends at {times_s[-1]:.1f} s. Give an earlier time with --at.")
    return float(times_s[times_s <= (at_s or 0) + 0.001].max(initial=times_s[0]))


def save_frame(video: Path, time_s: float, out: Path) -> None:
    with replacing(out) as draft:
        Image.fromarray(read_pixels(video, 1, time_s)).save(draft)


def calibrate_photo(
    conn: psycopg.Connection | None,
    photo: Path,
    points_file: Path,
    crs: str | None = None,
    focal_px: float | None = None,
    video_time_s: float | None = None,
) -> tuple[Solved, Image.Image]:
    """The database, if there is one, gives the ground's heights and the map to draw."""
    require(photo)
    image = read_pixels(photo, 1, video_time_s)
    size_px = image.shape[1], image.shape[0]
    points = read_points(points_file, size_px, crs)
    try:
        solved = solve_points(conn, points, size_px, focal_px)
    except InputError as error:
        raise InputError(f"{points_file}: {error}") from error
    camera, used = solved.solution.camera, solved.solution.used
    picture = draw_map(image, camera, solved.lines)
    draw_points(picture, camera, points.pixels, solved.places, solved.names, used)
    return solved, picture


def solve_points(
    conn: psycopg.Connection | None,
    points: Points,
    size_px: tuple[int, int],
    focal_px: float | None,
) -> Solved:
    if not len(points):
        raise InputError(f"no point is enabled. Enable {FEWEST_POINTS} or more.")
    middle = np.median(points.lonlat, axis=0)
    conn = conn if conn and _serves(conn, middle) else None
    crs = map_crs(conn) if conn else MapCRS(default_srid(*middle))
    xy = crs.from_lonlat(points.lonlat)
    apart_m = np.linalg.norm(xy - crs.from_lonlat(middle), axis=1)
    for name in points.names[~(apart_m < _FARTHEST_M)]:
        raise InputError(
            f"point {name} is over {_FARTHEST_M // 1000} km from the others. Correct it: a sign "
            "may be lost, or its two coordinates swapped."
        )
    above_m = points.height_above_ground_m
    terrain = terrain_of(xy, points.elevation_m - above_m, partial(_raster_m, conn))
    z_m = np.where(
        np.isnan(points.elevation_m), terrain.ground_at(xy) + above_m, points.elevation_m
    )
    places = np.column_stack([xy, z_m])
    solution = calibrate(points.pixels, places, size_px, focal_px)

    camera = solution.camera
    ground_m = np.append(terrain.ground_at(camera.position[None, :2]), np.median(z_m - above_m))
    height_m = camera.position[2] - ground_m[np.isfinite(ground_m)][0]
    if height_m < _LOWEST_CAMERA_M:
        raise InputError(
            "these points fit only a camera under the ground, so they are mirrored. Check that "
            "y_px counts down from the top, and that the map's two coordinates are not swapped."
        )
    reach_m = np.linalg.norm(xy - camera.position[:2], axis=1)[solution.used].max() + 50
    lines = map_lines(conn, camera, height_m, terrain.ground_at, reach_m) if conn else {}
    lines = lines or grid_lines(xy[solution.used], terrain.ground_at)
    columns = _columns(solution, crs, height_m, terrain.has_datum)
    return Solved(points.names.tolist(), places, solution, columns, terrain.note, lines)


def cautions(solved: Solved, give_focal: str) -> list[str]:
    """`give_focal` says how a known focal length is given."""
    solution = solved.solution
    rivals = " or ".join(solved.names[row] for row in solution.also_suspect)
    doubt = f" The fault may instead be in point {rivals}." if rivals else ""
    found = [
        f"point {name} is a likely misclick, and was left out. Click it again.{doubt}"
        for name, used in zip(solved.names, solution.used, strict=True)
        if not used
    ]
    if len(np.unique(solved.places[solution.used].round(2), axis=0)) <= FEWEST_POINTS:
        found.append("four points fit almost any mistake. Add two more to have them checked.")
    if solution.focal_accuracy > _LOOSE_FOCAL:
        found.append(
            "the points barely tell the focal length from the camera's distance. Add points "
            f"nearer, farther or above the ground, or {give_focal}."
        )
    return found


def _serves(conn: psycopg.Connection, lonlat: NDArray) -> bool:
    """An empty database, or one of another part of the world, has nothing to add."""
    if read_settings(conn).srid is None:
        return False
    crs = map_crs(conn)
    return bool(abs(crs.scale(crs.from_lonlat(lonlat)) - 1) < 0.01)


def _raster_m(conn: psycopg.Connection | None, xy: NDArray) -> NDArray:
    """As placement takes it under a camera: in a hole or just outside, the nearest height."""
    if conn is None:
        return np.full(len(xy), np.nan)
    heights = conn.execute(
        """SELECT ground_near(ST_Point(x, y, (SELECT srid FROM settings)))
           FROM unnest(%s::float8[], %s::float8[]) AS p (x, y)""",
        xy.T.tolist(),
    )
    return np.array(heights.fetchall(), dtype=float).ravel()


def _columns(
    solution: Calibration, crs: MapCRS, height_m: float, has_datum: bool
) -> dict[str, float]:
    camera, lens = solution.camera, solution.camera.lens
    lon, lat = crs.to_lonlat(camera.position[:2])
    cam_from_enu = camera.cam_from_world @ crs.world_from_enu(camera.position[None, :2])[0]
    angles = ("heading_deg", "pitch_deg", "roll_deg")
    accuracies = solution.accuracies
    if not has_datum:
        accuracies["tilt_accuracy_deg"] = np.hypot(
            accuracies["tilt_accuracy_deg"], _USUAL_SLOPE_DEG
        )
    return {
        "lon": lon,
        "lat": lat,
        "height_above_ground_m": height_m,
        "elevation_m": camera.position[2] if has_datum else np.nan,
        **dict(zip(angles, angles_from_rotation(cam_from_enu), strict=True)),
        "focal_px": lens.focal_x_px,
        "focal_y_px": lens.focal_y_px,
        "cx_px": lens.cx_px,
        "cy_px": lens.cy_px,
        "k1": lens.distortion[0],
        "k2": lens.distortion[1],
        "width_px": lens.width_px,
        "height_px": lens.height_px,
        **accuracies,
    }
