"""A moving camera: a cameras CSV with a row for each time, and the poses in between."""

from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from nyc3dgeo.load.cameras.cameras_csv import TypedOptics, cameras_table, poses_in
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.load.table import Table
from nyc3dgeo.load.times import unix_seconds

# A log has a hole where it skips this many of its usual steps, and this long.
_HOLE_STEPS, _HOLE_S = 5, 5.0
_SLACK_S = 0.02  # times are typed rounded
_EARLIEST_UNIX_S = 1e8
_BLENDED = (
    *("lon", "lat", "elevation_m", "height_above_ground_m", "position_accuracy_m"),
    *("angle_accuracy_deg", "height_accuracy_m", "tilt_accuracy_deg"),
)


@dataclass(frozen=True, eq=False)
class Route:
    times_s: NDArray  # ascending
    is_on_clock: bool  # whether they are Unix times, or count from the start of the video
    poses: list[Pose]

    def poses_at(self, times_s: NDArray) -> list[Pose | None]:
        """None before the first row, after the last, and in a hole where the camera moved."""
        inside_s = times_s.clip(self.times_s[0], self.times_s[-1])
        before = (np.searchsorted(self.times_s, inside_s, "right") - 1).clip(
            max=len(self.poses) - 2
        )
        steps_s = np.diff(self.times_s)
        shares = (inside_s - self.times_s[before]) / steps_s[before]
        turns = Rotation.from_matrix([pose.cam_from_enu for pose in self.poses])
        rotations = Slerp(self.times_s - self.times_s[0], turns)(inside_s - self.times_s[0])
        is_hole = steps_s > max(_HOLE_STEPS * np.median(steps_s), _HOLE_S)
        is_hole &= np.diff([(pose.lon, pose.lat) for pose in self.poses], axis=0).any(axis=1)
        from_row_s = np.abs(times_s - self.times_s[[before, before + 1]]).min(axis=0)
        is_known = (from_row_s <= _SLACK_S) | ((times_s == inside_s) & ~is_hole[before])
        return [
            _between(self.poses[row], self.poses[row + 1], share, rotation) if known else None
            for row, share, rotation, known in zip(
                before, shares, rotations.as_matrix(), is_known, strict=True
            )
        ]


def timed_table(path: Path) -> Table | None:
    """The cameras CSV, if its rows go by time."""
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv"):
        table = cameras_table(path)
        if len(table) > 1 and (table.has("time") or table.has("time_s")):
            return table
    return None


def read_route(table: Table, zone: ZoneInfo | None) -> Route:
    if table.has("time_s"):
        times_s = table.numbers("time_s", required=True)
    else:
        times_s = unix_seconds(table, "time", zone)
    for row in np.flatnonzero(np.isnan(table.numbers("heading_deg"))):
        raise table.error(row, "heading_deg is empty. Fill it in, or remove the row.")
    order, poses = np.argsort(times_s, kind="stable"), poses_in(table)
    for row in order[1:][np.diff(times_s[order]) == 0]:
        raise table.error(row, "an earlier row has the same time. Remove one, or add fractions.")
    is_on_clock = not table.has("time_s") or times_s.min() > _EARLIEST_UNIX_S
    return Route(times_s[order], is_on_clock, [poses[row] for row in order])


def _between(one: Pose, other: Pose, share: float, rotation: NDArray) -> Pose:
    def blend(start: float, end: float) -> float:
        return float(start + share * (end - start) if end == end else start)

    optics = one.optics
    if isinstance(optics, TypedOptics) and isinstance(other.optics, TypedOptics):
        focal_x, focal_y = map(blend, optics.focal_px, other.optics.focal_px, strict=True)
        optics = replace(optics, focal_px=(focal_x, focal_y))
    numbers = {name: blend(getattr(one, name), getattr(other, name)) for name in _BLENDED}
    return replace(one, cam_from_enu=rotation, optics=optics, **numbers)  # type: ignore[arg-type]
