"""Days in the user's time zone, and the period that a report covers."""

import os
import time
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import (
    DAY_MS,
    MAX_TIMESTAMP,
    SECOND_MS,
    floor_to_utc_day,
    get_current_time_ms,
)
from gitmeter.reports.period_syntax import parse_day_or_time, resolve_period_name

# The range that `datetime` can convert in every time zone. Windows rejects negative timestamps,
# and a conversion probes a day to each side.
MIN_DAY, MAX_DAY = date(1970, 1, 4), date(9999, 12, 29)
MIN_CONVERTIBLE_MS, MAX_CONVERTIBLE_MS = 3 * DAY_MS, 253_402_000_000_000
# Windows converts no time after the year 3000. The calendar repeats every 400 years, weekdays
# included, so later times are converted in an earlier cycle.
_CYCLE = timedelta(days=146_097)
_CYCLE_MS = _CYCLE.days * DAY_MS
_LAST_CYCLE_START = datetime(1970, 1, 1) + _CYCLE
_MIDNIGHT = datetime.min.time()


class DayLabels(NamedTuple):
    """A day's values on the time axes."""

    day: str
    week: str
    month: str


class LocalDay(NamedTuple):
    start_ms: int
    labels: DayLabels


class Period(NamedTuple):
    first_day: date | None = None
    last_day: date | None = None  # inclusive
    start_ms: int = 0
    end_ms: int = MAX_TIMESTAMP
    start_time: str | None = None  # HH:MM[:SS] on `first_day`, unless that is midnight
    end_time: str | None = None  # likewise on `last_day`, exclusive

    @property
    def has_time_of_day(self) -> bool:
        return bool(self.start_time or self.end_time)

    @property
    def interval(self) -> Interval:
        return Interval(self.start_ms, self.end_ms)


def get_day_labels(day: date) -> DayLabels:
    iso_date = day.isocalendar()
    return DayLabels(day.isoformat(), f"{iso_date.year}-W{iso_date.week:02}", day.isoformat()[:7])


def _get_local_zone_name() -> str:
    """Return the system zone's IANA name, else the name that the C library gives it."""
    setting = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    if setting.startswith("/"):
        setting = os.path.realpath(setting).rpartition("zoneinfo/")[2]
    is_path = setting.startswith("/") or "\\" in setting
    names = [time.strftime("%Z")] if is_path else [setting]
    return next((name for name in names if name and name.isprintable()), time.strftime("UTC%z"))


def _load_zone(zone_name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(zone_name)
    except LookupError, ValueError, OSError:
        raise GitmeterError(
            f'Invalid meter.timezone "{zone_name}": '
            "expected a zone name such as Europe/Berlin or UTC."
        ) from None


class Calendar:
    """Converts between timestamps and days in `zone_name`, or else in the system's time zone."""

    def __init__(self, zone_name: str | None = None) -> None:
        self.zone_name = zone_name or _get_local_zone_name()
        self._zone = _load_zone(zone_name) if zone_name else None
        self._local_days: dict[int, list[LocalDay]] = {}
        if not zone_name and "TZ" in os.environ and not hasattr(time, "tzset"):
            with suppress(GitmeterError):  # the C library of Windows misreads an IANA name in TZ
                self._zone = _load_zone(self.zone_name)

    def convert_to_datetime(self, time_ms: int) -> datetime:
        time_ms = min(max(time_ms, MIN_CONVERTIBLE_MS), MAX_CONVERTIBLE_MS)
        cycle_count = max(time_ms // _CYCLE_MS - 1, 0)
        seconds = (time_ms - cycle_count * _CYCLE_MS) // SECOND_MS
        return datetime.fromtimestamp(seconds, self._zone) + cycle_count * _CYCLE

    def convert_to_timestamp(self, moment: datetime) -> int:
        """Convert `moment`, which is a local time unless it has an offset."""
        day = min(max(moment.date(), MIN_DAY), MAX_DAY)
        clamped = datetime.combine(day, moment.time())
        cycle_count = max((clamped - _LAST_CYCLE_START) // _CYCLE, 0)
        shifted = (clamped - cycle_count * _CYCLE).replace(tzinfo=moment.tzinfo or self._zone)
        return round(shifted.timestamp() * SECOND_MS) + cycle_count * _CYCLE_MS

    def get_day(self, time_ms: int) -> date:
        return self.convert_to_datetime(time_ms).date()

    def format_time(self, time_ms: int) -> str:
        """Format `time_ms` as YYYY-MM-DD HH:MM."""
        return self.convert_to_datetime(time_ms).isoformat(" ", "minutes")[:16]

    def get_midnight_ms(self, day: date) -> int:
        return self.convert_to_timestamp(datetime.combine(day, _MIDNIGHT))

    def list_local_days(self, time_ms: int) -> list[LocalDay]:
        """Return the local days that overlap the UTC day of `time_ms`, clipped to its start."""
        start_ms = floor_to_utc_day(time_ms)
        if start_ms not in self._local_days:
            day, last_day = self.get_day(start_ms), self.get_day(start_ms + DAY_MS - 1)
            local_days = [LocalDay(start_ms, get_day_labels(day))]
            while day < last_day:
                day += timedelta(days=1)
                local_days.append(LocalDay(self.get_midnight_ms(day), get_day_labels(day)))
            self._local_days[start_ms] = local_days
        return self._local_days[start_ms]

    def build_period(self, first_day: date | None, last_day: date | None) -> Period:
        start_ms = self.get_midnight_ms(first_day) if first_day else 0
        end_ms = MAX_TIMESTAMP
        if last_day:
            end_ms = self.get_midnight_ms(min(last_day, MAX_DAY) + timedelta(days=1))
        return Period(first_day, last_day, start_ms, end_ms)

    def parse_period(self, since: str | None, until: str | None, name: str | None = None) -> Period:
        """Parse the values of --since, --until and --period."""
        today = self.get_day(get_current_time_ms())
        if name is not None:
            if since is not None or until is not None:
                raise UsageError("--period cannot be combined with --since or --until.")
            return self.build_period(*resolve_period_name(name, today))
        start = None if since is None else parse_day_or_time(since, "--since", today)
        end = None if until is None else parse_day_or_time(until, "--until", today)
        period = self.build_period(_get_whole_day(start), _get_whole_day(end))
        if isinstance(start, datetime):
            start_ms = self.convert_to_timestamp(start)
            period = period._replace(
                first_day=self.get_day(start_ms),
                start_ms=start_ms,
                start_time=self._format_time_of_day(start_ms),
            )
        if isinstance(end, datetime):
            end_ms = self.convert_to_timestamp(end)
            period = period._replace(
                last_day=self.get_day(end_ms - 1),
                end_ms=end_ms,
                end_time=self._format_time_of_day(end_ms),
            )
        if period.has_time_of_day and period.start_ms >= period.end_ms:
            raise UsageError(f"Invalid period: --since {since} is not before --until {until}.")
        if period.first_day and period.last_day and period.first_day > period.last_day:
            raise UsageError(f"Invalid period: --since {since} is after --until {until}.")
        return period

    def _format_time_of_day(self, time_ms: int) -> str | None:
        """Format `time_ms` as HH:MM[:SS], or return None at the start of a day."""
        if time_ms == self.get_midnight_ms(self.get_day(time_ms)):
            return None
        return self.convert_to_datetime(time_ms).time().isoformat().removesuffix(":00")


def _get_whole_day(bound: date | None) -> date | None:
    return None if isinstance(bound, datetime) else bound
