"""Ranges of days, and the calendar in which a clone's days are counted."""

import re
from collections.abc import Iterable
from datetime import date, timedelta, timezone

from gitmeter.core.errors import GitmeterError
from gitmeter.core.intervals import Interval, find_gaps, merge_intervals
from gitmeter.core.timestamps import floor_to_utc_day, get_current_time_ms
from gitmeter.reports.periods import Calendar
from gitmeter.statements.schema import DayRange

_OFFSET_NAME_PATTERN = r"UTC(?:(?P<sign>[+-])(?P<hours>[01]\d):(?P<minutes>[0-5]\d))?"


class _FixedOffsetCalendar(Calendar):
    def __init__(self, zone: timezone) -> None:
        super().__init__()
        self.zone_name, self._zone = str(zone), zone


def load_calendar(zone_name: str) -> Calendar:
    """Return the calendar for an IANA name, or for "UTC" with an optional offset such as +05:30."""
    if match := re.fullmatch(_OFFSET_NAME_PATTERN, zone_name):
        offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        return _FixedOffsetCalendar(timezone(-offset if match["sign"] == "-" else offset))
    return Calendar(zone_name)


def find_zone_name(zone_names: Iterable[str], calendar: Calendar) -> str:
    """Return the first of `zone_names` that has an IANA zone, else the offset of `calendar`.

    Unlike a name that only the C library knows, either gives the same days on any system.
    """
    for zone_name in zone_names:
        try:
            return Calendar(zone_name).zone_name
        except GitmeterError:
            continue
    midnight_ms = floor_to_utc_day(get_current_time_ms())
    moment = calendar.convert_to_datetime(midnight_ms)
    return str(
        timezone((moment if moment.tzinfo else moment.astimezone()).utcoffset() or timedelta())
    )


def merge_day_ranges(day_ranges: Iterable[DayRange]) -> list[DayRange]:
    return list(map(_convert_to_days, merge_intervals(map(_convert_to_ordinals, day_ranges))))


def find_missing_days(day_ranges: Iterable[DayRange], bounds: DayRange) -> list[DayRange]:
    gaps = find_gaps(map(_convert_to_ordinals, day_ranges), _convert_to_ordinals(bounds))
    return list(map(_convert_to_days, gaps))


def _convert_to_ordinals(days: DayRange) -> Interval:
    return Interval(days.first_day.toordinal(), days.last_day.toordinal() + 1)


def _convert_to_days(ordinals: Interval) -> DayRange:
    start, end = ordinals
    return DayRange(date.fromordinal(start), date.fromordinal(end - 1))
