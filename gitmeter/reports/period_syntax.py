"""The values of --since, --until and --period."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from gitmeter.core.errors import UsageError

PERIOD_NAMES = ("today", "week", "month", "last-month")
_DAY_PATTERN = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME_PATTERN = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,3})?)?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?"


class DayRange(NamedTuple):
    first_day: date
    last_day: date  # inclusive


def parse_day_or_time(text: str, option: str, today: date) -> date | datetime:
    """Parse the value of `option`. A time without a day is on `today`."""
    value = text.strip().upper()
    with suppress(ValueError):
        if re.fullmatch(_DAY_PATTERN, value):
            return date.fromisoformat(value)
        if re.fullmatch(f"{_DAY_PATTERN}[T ]{_TIME_PATTERN}", value):
            return datetime.fromisoformat(value)
        if re.fullmatch(_TIME_PATTERN, value):
            return datetime.combine(today, time.fromisoformat(value))
    cause = "not a day or a time"
    if re.match(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}", value):
        cause = "ambiguous, since the order of day and month differs between countries"
    raise UsageError(
        f'Invalid {option} "{text}": {cause}. '
        "Use YYYY-MM-DD, such as 2027-01-31, or a local time, such as 2027-01-31T14:00."
    )


def resolve_period_name(name: str, today: date) -> DayRange:
    if name == "today":
        return DayRange(today, today)
    if name == "week":
        monday = today - timedelta(days=today.weekday())
        return DayRange(monday, monday + timedelta(days=6))
    if name == "month":
        return _get_month_range(today)
    if name == "last-month":
        return _get_month_range(today.replace(day=1) - timedelta(days=1))
    if match := re.fullmatch(r"([1-9][0-9]{0,4})d", name):
        return DayRange(today - timedelta(days=int(match[1]) - 1), today)
    if re.fullmatch("(?!0000)[0-9]{4}-(0[1-9]|1[0-2])", name):
        return _get_month_range(date.fromisoformat(f"{name}-01"))
    raise UsageError(
        f'Invalid --period "{name}": expected {", ".join(PERIOD_NAMES)}, '
        "a month such as 2027-01, or a number of days such as 30d."
    )


def _get_month_range(day: date) -> DayRange:
    if day.month == 12:  # the year 9999 has no next month
        return DayRange(day.replace(day=1), day.replace(day=31))
    next_month_start = date(day.year, day.month + 1, 1)
    return DayRange(day.replace(day=1), next_month_start - timedelta(days=1))
