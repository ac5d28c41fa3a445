"""The times that cameras and download scripts put in the names of their files."""

import re
from datetime import UTC, datetime, timedelta

_DATE = r"(?P<year>(?:19|20)\d\d)(?P<mark>[-_./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d|\d(?=\D))(?P<colon>[-_.:h/]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=colon)|[-_m])(?P<second>\d\d)"
    r"(?:(?:[.,]|[-_s]?(?=\d{3}(?:\d{3})?(?!\d)))(?P<fraction>\d{1,9}))?)?"
)
# An offset comes only after seconds: 0800-0900 is an hour of the morning.
_ZONE = (
    r"(?:\s?(?P<noon>[ap]m)(?![a-z]))?"
    r"(?P<zone>[-_ ]?utc|z(?![a-z])|(?(second)[+-][01]\d:?(?:00|30|45)|(?!)))?"
)
_WRITTEN = re.compile(rf"(?<!\d){_DATE}(?:[-_ t./]{{0,3}}| at ){_CLOCK}{_ZONE}(?!\d)", re.I)
# From 2001 to 2039, in seconds or in a thousandth of them or less.
_UNIX = re.compile(r"(?<![\d.])((?:1\d|2[01])\d{8})(?:\.(\d{1,9})|((?:\d{3}){0,3}))(?!\d)")


def time_in_name(name: str, *, to_the_second: bool = False) -> datetime | None:
    """Naive unless the name has an offset, or is a Unix time. Its folders may hold the date.

    Of two, the first is the start. Four digits with no seconds may be only a counter.

    >>> print(time_in_name("2017-12-16_14-22-28.389958.jpg"), time_in_name("frame_0012.jpg"))
    2017-12-16 14:22:28.389958 None
    """
    own_start = name.rfind("/")
    for written in sorted(_WRITTEN.finditer(name), key=lambda each: each.end() <= own_start):
        if to_the_second and not written["second"]:
            continue
        try:
            time = _written(written)
        except ValueError:
            continue
        # Google's phones name their files in UTC.
        return time.replace(tzinfo=UTC) if name[: written.start()].endswith("PXL_") else time
    if unix := _UNIX.search(name.rpartition("/")[2]):
        return datetime.fromtimestamp(int(unix[1]), UTC) + _fraction(unix[2] or unix[3])
    return None


def series_of(name: str) -> str:
    """What the names of one camera's snapshots share.

    >>> series_of("north/cam1_20250617_153007.jpg"), series_of("a/IMG_0012.jpg")
    ('north/cam1_.jpg', 'a')
    """
    untimed = _UNIX.sub("", _WRITTEN.sub("", name))
    return name.rpartition("/")[0] if untimed == name else untimed


def _written(found: re.Match) -> datetime:
    fields = ("year", "month", "day", "hour", "minute", "second")
    year, month, day, hour, minute, second = (int(found[name] or 0) for name in fields)
    if found["noon"]:
        hour = hour % 12 + 12 * (found["noon"].lower() == "pm")
    zone = None
    if offset := found["zone"]:
        zone = datetime.strptime(offset, "%z").tzinfo if offset[-1].isdigit() else UTC
    time = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    return time + _fraction(found["fraction"])


def _fraction(digits: str | None) -> timedelta:
    return timedelta(seconds=float(f"0.{digits or 0}"))
