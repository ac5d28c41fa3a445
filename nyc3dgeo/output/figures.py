"""Figures and times, named and rounded for people."""

from collections.abc import Iterable, Mapping
from datetime import datetime

lazy import pandas as pd

_NAMES = {
    "labels": ("Scored labels", "{:d}"),
    "matched": ("Labels matched", "{:d}"),
    "ap": ("Average precision (AP)", "{:.3f}"),
    "aos": ("Average orientation similarity (AOS)", "{:.3f}"),
    "precision": ("Precision at score 0.5", "{:.1%}"),
    "recall": ("Recall at score 0.5", "{:.1%}"),
    "position_mean_m": ("Position error, mean", "{:.2f} m"),
    "position_median_m": ("Position error, median", "{:.2f} m"),
    "position_per_vehicle_m": ("Position error, mean per vehicle", "{:.2f} m"),
    "elevation_mean_m": ("Elevation error, mean", "{:.2f} m"),
    "heading_mean_deg": ("Heading error, mean", "{:.1f}°"),
    "heading_median_deg": ("Heading error, median", "{:.1f}°"),
    "flips": ("Front and rear flipped", "{:.1%}"),
    "inside_error_m": ("True positions inside error_m", "{:.1%}"),
    "idf1": ("Identity (IDF1)", "{:.3f}"),
    "vehicles": ("Vehicles counted", "{:d}"),
    "tracks": ("Vehicles labelled", "{:d}"),
    "fused_median_m": ("Stationary vehicles' error, median", "{:.2f} m"),
}


def spelled(figures: Mapping[str, float | None]) -> dict[str, str]:
    return {
        _NAMES[key][0]: "n/a" if value is None else _NAMES[key][1].format(value)
        for key, value in figures.items()
    }


def period(since: datetime, until: datetime) -> str:
    """Both in the zone that they are to be read in."""
    if not has_date(since):
        return f"{since:%H:%M:%S} to {until:%H:%M:%S} from the start"
    start = f"{since:%a %-d %b %Y, %H:%M:%S}"
    if f"{since:%F %T %z}" == f"{until:%F %T %z}":
        return f"{start} {since:%Z}".strip()
    if since.tzname() != until.tzname():
        start += f" {since:%Z}"
    day = "" if since.date() == until.date() else f"{until:%a %-d %b %Y}, "
    return f"{start} to {day}{until:%H:%M:%S %Z}".strip()


def has_date(time: datetime) -> bool:
    """Tracks with no clock count their seconds from 1970."""
    return time.year > 1970


def numbers(values: Iterable[float], decimals: int = 0) -> list[str]:
    return ["–" if pd.isna(each) else f"{each:,.{decimals}f}" for each in values]


def percentages(shares: Iterable[float], unknown: str = "–") -> list[str]:
    return [unknown if pd.isna(each) else f"{each:.0%}" for each in shares]


def durations(seconds: Iterable[float]) -> list[str]:
    return ["–" if pd.isna(each) else _duration(each) for each in seconds]


def _duration(seconds: float) -> str:
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    if round(seconds) < 3600:
        parts = zip(divmod(round(seconds), 60), ("min", "s"), strict=True)
    else:
        parts = zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True)
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count)


def place_names(names: pd.Series, ids: pd.Series, kind: pd.Series | str) -> pd.Series:
    """A street comes in many pieces, so a name that several places share gets each one's id."""
    is_nameless = names.fillna("") == ""
    names = names.where(~is_nameless, "Unnamed " + kind)
    is_shared = ids.groupby(names).transform("nunique") > 1
    return names.where(~is_shared, names + " #" + ids.abs().astype(str))
