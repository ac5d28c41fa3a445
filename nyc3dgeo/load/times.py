"""Times as people and programs write them. One with no offset is on the local clock."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

lazy import numpy as np
lazy from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.progress import warn
lazy from nyc3dgeo.load.table import Table

_EXAMPLE = "Write it as 2025-06-17 15:30:00, with or without an offset such as -04:00."
_UNIX = re.compile(r"(\d{9,10})(?:[.,](\d+))?|(\d{10})(\d{3}|\d{6}|\d{9})")
_YEAR_FIRST = re.compile(r"^(\d{4})[-/:.](\d\d?)[-/:.](\d\d?)(?:[ T_]+(\d\d?)(?=:))?")


def on_local_clock(time: datetime, zone: ZoneInfo) -> tuple[datetime, bool]:
    """In UTC, and whether the clocks repeat or skip it. Then it has the earlier offset.

    >>> print(*on_local_clock(datetime(2024, 11, 3, 1, 30), ZoneInfo("America/New_York")))
    2024-11-03 05:30:00+00:00 True
    """
    local = time.replace(tzinfo=zone)
    return local.astimezone(UTC), local.utcoffset() != local.replace(fold=1).utcoffset()


def instant(time: str | datetime, zone: ZoneInfo | None, option: str) -> datetime:
    """The value of an option such as --start, in UTC."""
    try:
        utc, is_unsure = _resolved(time, zone)
    except ValueError as error:
        raise InputError(f"{option} is {error}") from None
    if is_unsure:
        warn(
            f"{option} is {time}, in an hour that the clocks repeat or skip. It is read as "
            f"{utc.astimezone(zone).isoformat(' ')}."
        )
    return utc


def unix_seconds(table: Table, column: str, zone: ZoneInfo | None) -> NDArray:
    """A column of times. Two passes of a repeated hour would mix, so there it needs offsets."""
    cells, seconds = table.text(column), {}
    for cell in dict.fromkeys(cells):
        try:
            utc, is_unsure = _resolved(cell, zone)
        except ValueError as error:
            raise table.error(cells.index(cell), f"{column} is {error}") from None
        if is_unsure:
            raise table.error(
                cells.index(cell),
                f"{column} is {cell}, in an hour that the clocks of {zone} repeat or skip. "
                "Give the times their offsets, such as -04:00, or write them in UTC with a Z.",
            )
        seconds[cell] = utc.timestamp()
    return np.array([seconds[cell] for cell in cells])


def _resolved(time: str | datetime, zone: ZoneInfo | None) -> tuple[datetime, bool]:
    parsed = time if isinstance(time, datetime) else _parsed(str(time))
    if not 1800 < parsed.year < 3000:
        raise ValueError(f"{time}, in an unlikely year. {_EXAMPLE}")
    if parsed.tzinfo:
        return parsed.astimezone(UTC), False
    if zone is None:
        raise ValueError(
            f"{time}, a local time, and the database has no time zone. Set one with "
            "`nyc3dgeo init --timezone` (timezone in a scene file), or add an offset."
        )
    return on_local_clock(parsed, zone)


def _parsed(text: str) -> datetime:
    """
    >>> print(_parsed("2025/6/17 9:05"), _parsed("1750188600500"))
    2025-06-17 09:05:00 2025-06-17 19:30:00.500000+00:00
    """
    spelled = text.strip().upper().replace(" UTC", "Z")
    if unix := _UNIX.fullmatch(spelled):
        return datetime.fromtimestamp(float(".".join(filter(None, unix.groups()))), UTC)
    try:
        return datetime.fromisoformat(_YEAR_FIRST.sub(_padded, spelled))
    except ValueError:
        cause = "which is not a date with the year first and a 24-hour time"
        raise ValueError(f"{text!r}, {cause}. {_EXAMPLE}") from None


def _padded(start: re.Match) -> str:
    year, month, day, hour = start.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f" {hour:0>2}" if hour else "")
