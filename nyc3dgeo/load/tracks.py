"""A CSV of vehicles that something else has put on the map: a row for each at each time."""

from collections.abc import Callable
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.vehicle import TYPES
from nyc3dgeo.load.boxes.classes import car_truck_bus, is_unknown, named
from nyc3dgeo.load.boxes.model import SIZE
from nyc3dgeo.load.table import Table, read_table
from nyc3dgeo.load.times import instant, unix_seconds
from nyc3dgeo.load.traffic_sources import TrackSource
from nyc3dgeo.progress import say, warn
from nyc3dgeo.shapes.designs import DESIGNS
from nyc3dgeo.wording import counted

_RANGES = {
    "heading_deg": (-360, 360),
    "heading_error_deg": (0, 180),
    "error_m": (0, 1000),
    "elevation_m": (-500, 9000),
    "length_m": (0, 40),
    "width_m": (0, 5),
    "height_m": (0, 6),
}
_SYNONYMS = {
    "track": ("track_id", "vehicle_id", "object_id", "vehicle", "id"),
    "class": ("type", "category", "label", "class_name", "vehicle_type"),
    "time": ("timestamp", "datetime", "seen_at"),
    "lon": ("longitude", "lng"),
    "lat": ("latitude",),
    "camera": ("camera_id", "sensor"),
}
_LATEST_S = 4e9  # the year 2096
_FASTEST_M_PER_S = 70.0


def read_tracks(source: TrackSource, zone_at: Callable[[NDArray], ZoneInfo | None]) -> pd.DataFrame:
    """By track and time. `time_s` is Unix time, and `vehicle` numbers the tracks from 0.

    `zone_at` gives the time zone, which a new database may learn from these (N, 2) places.
    """
    table = read_table(source.path, ("track", "lon", "lat"), _SYNONYMS)
    table.refuse_misspelt(("track", "class", "time", "time_s", "lon", "lat", "camera", *_RANGES))
    rows = pd.DataFrame(
        {
            "track": table.text("track"),
            "camera": table.text("camera"),
            "lon": table.numbers("lon", required=True, low=-180, high=180),
            "lat": table.numbers("lat", required=True, low=-90, high=90),
            **{name: table.numbers(name, low=a, high=b) for name, (a, b) in _RANGES.items()},
        }
    )
    for row in np.flatnonzero(rows.track == ""):
        raise table.error(row, "track is empty. Give the rows of each vehicle one name.")
    for row in np.flatnonzero((rows.lon == 0) & (rows.lat == 0)):
        raise table.error(row, "lon and lat are 0, which stands for no fix. Remove the row.")
    rows["time_s"] = _times(table, source, zone_at(rows[["lon", "lat"]].to_numpy())).round(6)
    rows["class"] = named(source.path, pd.Series(table.text("class")), {}, source.classes)
    rows = _vehicles_only(rows, source).drop_duplicates(["track", "time_s", "lon", "lat"])
    for row in rows.index[rows.duplicated(["track", "camera", "time_s"])]:
        raise table.error(
            row,
            f"track {rows.track[row]} is in two places at one time. Give each vehicle a track of "
            "its own, and times with the fractions of a second that a spreadsheet may have cut.",
        )
    rows["vehicle"] = pd.factorize(rows.track)[0]
    rows["error_m"] = rows.error_m.fillna(source.error_m)
    rows = rows.sort_values(["vehicle", "time_s"], kind="stable")
    _refuse_shared_names(table, rows)
    return _with_types_and_sizes(rows.reset_index(drop=True))


def _refuse_shared_names(table: Table, rows: pd.DataFrame) -> None:
    """Cameras that each number their tracks from 1 would have different vehicles made one."""
    steps = rows[["vehicle", "time_s", "lon", "lat"]].diff()
    apart_m = 111_000 * np.hypot(steps.lon * np.cos(np.radians(rows.lat)), steps.lat)
    is_too_far = (steps.vehicle == 0) & (apart_m > 30 + _FASTEST_M_PER_S * steps.time_s)
    for row in rows.index[is_too_far & (rows.camera != rows.camera.shift())]:
        raise table.error(
            row,
            f"track {rows.track[row]} is {apart_m[row]:.0f} m from where another camera has it "
            "then. If each camera numbers its own tracks, load a file for each.",
        )


def _times(table: Table, source: TrackSource, zone: ZoneInfo | None) -> NDArray:
    if table.has("time") and not (source.start and table.has("time_s")):
        if source.start:
            raise InputError(
                f"{table.path} has a column time, so --start does not apply. Leave it out, or "
                "if the column counts seconds, rename it time_s."
            )
        return unix_seconds(table, "time", zone)
    if not table.has("time_s"):
        raise InputError(
            f"{table.path} has no times. Add a column time, such as 2025-06-17 15:30:00, or "
            "time_s with the seconds from --start."
        )
    start_s = instant(source.start, zone, "--start").timestamp() if source.start else 0.0
    seconds = table.numbers("time_s", required=True, low=-start_s, high=_LATEST_S - start_s)
    if not source.start and seconds.max() < 1e8:
        say(
            f"{table.path} has no clock, so its seconds count from 1970-01-01 UTC and `by-hour` "
            "leaves it out. --start (start in a scene file) gives it one."
        )
    return start_s + seconds


def _vehicles_only(rows: pd.DataFrame, source: TrackSource) -> pd.DataFrame:
    others = sorted(name for name in rows["class"].unique() if not car_truck_bus(name))
    is_other = rows["class"].isin(others)
    remedy = "Say which classes are vehicles with --classes, such as hgv=truck."
    if is_other.all():
        raise InputError(f"{source.path} has no vehicles, only {', '.join(others)}. {remedy}")
    if others:
        left_out = f"Left out {counted(is_other.sum(), 'row')} of {', '.join(others[:10])}."
        warn(f"{left_out} {remedy}") if any(map(is_unknown, others)) else say(left_out)
    return rows[~is_other].copy()


def _with_types_and_sizes(rows: pd.DataFrame) -> pd.DataFrame:
    """One for each vehicle: its commonest class, and the design of that class nearest in size."""
    votes = rows.value_counts(["vehicle", "class"]).reset_index()
    classes = votes.drop_duplicates("vehicle").sort_values("vehicle")["class"].to_numpy()
    size_m = rows[list(SIZE)].replace(0, np.nan).groupby(rows.vehicle).median().to_numpy()
    types, sizes_m = np.array([d.type for d in DESIGNS]), np.array([d.size_m for d in DESIGNS])
    misfit = np.nansum(np.log(size_m[:, None] / sizes_m) ** 2, axis=2)
    for name in set(classes):
        misfit[np.ix_(classes == name, ~np.isin(types, _types_of(name)))] = np.inf
    design = misfit.argmin(axis=1)
    size_m = np.where(np.isnan(size_m), sizes_m[design], size_m)[rows.vehicle]
    return rows.assign(type=types[design][rows.vehicle], **dict(zip(SIZE, size_m.T, strict=True)))


def _types_of(name: str) -> tuple[str, ...]:
    """
    >>> _types_of("pickup truck"), _types_of("lorry"), _types_of("taxi")[:2]
    (('pickup',), ('truck',), ('sedan', 'hatchback'))
    """
    if own := [kind for kind in TYPES if kind in name]:
        return (own[0],)
    car, truck, bus = car_truck_bus(name) or (1, 0, 0)
    return ("bus",) if bus == 1 else ("truck",) if truck == 1 else TYPES[: 6 if car == 1 else None]
