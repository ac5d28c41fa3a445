"""The time slider.

QGIS compares times as the clock on the wall shows them, whatever their zone. So each timed layer
gets two columns of the scene's local time with no zone, which read the same on any machine.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from nyc3dgeo.output.intervals import round_interval
from nyc3dgeo.output.qgis.elements import children, element

LOCAL_COLUMNS = ("local_from", "local_until")

_MOST_STEPS = 3600
_UNITS_S = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_START_AND_END_FIELDS, _END_INCLUDED = 2, 1


@dataclass(frozen=True)
class Clock:
    start: datetime
    end: datetime
    step: timedelta

    @classmethod
    def spanning(cls, first: datetime, last: datetime, between_looks: timedelta) -> Clock:
        """Whole steps, each long enough to hold a look. The times are local.

        >>> clock = Clock.spanning(
        ...     datetime(2025, 1, 1, 8, 0, 7), datetime(2025, 1, 1, 8, 1), timedelta(seconds=4)
        ... )
        >>> print(clock.start.time(), clock.end.time(), clock.step)
        08:00:05 08:01:05 0:00:05
        """
        # When the clocks go back, times in between may read earlier or later than both.
        back = max(
            (first.utcoffset() or timedelta()) - (last.utcoffset() or timedelta()), timedelta()
        )
        first, last = first.replace(tzinfo=None), last.replace(tzinfo=None)
        first, last = min(first, last - back), max(last, first + back)
        step = round_interval(max(between_looks, (last - first) / _MOST_STEPS))
        start = first - (first - datetime.min) % step
        return cls(start, start + ((last - start) // step + 1) * step, step)

    def settings(self) -> Element:
        step_s = self.step.total_seconds()
        unit = next(name for name, seconds in _UNITS_S.items() if step_s % seconds == 0)
        ends = children(start=f"{self.start.isoformat()}Z", end=f"{self.end.isoformat()}Z")
        return element(
            "ProjectTimeSettings",
            element("TemporalRange", *ends),
            timeStep=step_s / _UNITS_S[unit],
            timeStepUnit=unit,
            frameRate=2,
            cumulativeTemporalRange=False,
        )


def timed() -> Element:
    """An instant shows in the one step that holds it, and a row with no time in every step."""
    start, end = LOCAL_COLUMNS
    return element(
        "temporal",
        enabled=True,
        mode=_START_AND_END_FIELDS,
        limitMode=_END_INCLUDED,
        startField=start,
        endField=end,
    )
