"""Lengths of time that people count in."""

from datetime import timedelta

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_ROUND_S = (
    *(unit * count for unit in (1, _MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * count for count in (1, 2, 3, 6, 12)),
)


def round_interval(least: timedelta) -> timedelta:
    """The shortest that divides a day evenly, or else whole days."""
    fitting = (each for each in _ROUND_S if each >= least.total_seconds())
    return timedelta(seconds=next(fitting, -(-least.total_seconds() // _DAY) * _DAY))
