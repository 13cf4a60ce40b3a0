"""The clock. Every timestamp in gitmeter is in milliseconds since the Unix epoch."""

import time
from collections.abc import Callable

SECOND_MS = 1000
DAY_MS = 86_400 * SECOND_MS
MAX_TIMESTAMP = 2**62  # the end of an interval that is still open


def _read_system_clock() -> int:
    return time.time_ns() // 1_000_000


clock: Callable[[], int] = _read_system_clock  # the injection point for tests


def get_current_time_ms() -> int:
    return clock()


def floor_to_utc_day(time_ms: int) -> int:
    return time_ms - time_ms % DAY_MS


def format_iso_timestamp(time_ms: int) -> str:
    """Format `time_ms` in UTC, as in 2027-01-31T09:30:00.000Z."""
    seconds, milliseconds = divmod(time_ms, SECOND_MS)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{milliseconds:03}Z"


def format_local_time(time_ms: int) -> str:
    """Format `time_ms` in the system's time zone, as in 2027-01-31 10:30 CET."""
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(time_ms // SECOND_MS))
