"""Moving an `on` or `off` that a fast clock dated, once that clock has been corrected."""

import os
import sys
import time
from contextlib import suppress

from gitmeter.core.errors import GitmeterError
from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import SECOND_MS, get_current_time_ms
from gitmeter.git.dot_git import read_first_line
from gitmeter.ledger import clones
from gitmeter.ledger.clock_readings import ClockReading, get_clock_reading, set_clock_reading
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction

FUTURE_TOLERANCE_MS = SECOND_MS
MAX_DRIFT_MS = 60 * SECOND_MS  # between the system clock and the monotonic clock


def read_clock() -> ClockReading:
    if sys.platform == "linux":
        clock_id = read_first_line("/proc/sys/kernel/random/boot_id")
    else:  # a reboot raises the offset, which can hide a correction but cannot fake one
        import platform

        clock_id = platform.node()
    return ClockReading(clock_id, get_current_time_ms() - time.monotonic_ns() // 1_000_000)


def correct_intervals(ledger: Ledger, private_key: bytes, clone: Clone, is_present: bool) -> None:
    """Move each bound that lies in the future to the time at which it was really set."""
    if not _compute_corrections(ledger, clone, is_present):  # a read takes no lock
        return
    from gitmeter.consent.config_intervals import write_intervals

    with Transaction(ledger):
        corrections = _compute_corrections(ledger, clone, is_present)
        clones.save_intervals(ledger, clone.location_id, corrections)
        set_clock_reading(ledger, clone.location_id, None)
        if not is_present:
            return
        intervals = {clone.location_id: clones.list_location_intervals(ledger, clone.location_id)}
        if any(interval.is_open for interval in corrections):
            write_intervals(private_key, clone.path, intervals)
        else:
            with suppress(OSError, GitmeterError):  # the earliest known close wins
                write_intervals(private_key, clone.path, intervals)


def _compute_corrections(ledger: Ledger, clone: Clone, is_present: bool) -> list[Interval]:
    """Return the intervals to store. One that starts too late is emptied, and another opens."""
    now_ms = get_current_time_ms()
    future_ms = now_ms + FUTURE_TOLERANCE_MS
    intervals = clones.list_location_intervals(ledger, clone.location_id)
    intervals = [interval for interval in intervals if interval.start_ms < interval.end_ms]
    step_ms = _measure_backward_step(ledger, clone.location_id)
    corrections = []
    for interval in intervals:
        start_ms, end_ms = interval
        if interval.is_open:
            if start_ms > future_ms and is_present:
                true_start_ms = _estimate_start(clone, start_ms - step_ms, now_ms)
                corrections += [
                    Interval(start_ms, start_ms),
                    create_open_interval(ledger, clone.location_id, true_start_ms),
                ]
        elif step_ms and interval == intervals[-1] and end_ms - step_ms <= future_ms:
            corrections.append(Interval(start_ms, max(start_ms, end_ms - step_ms)))
        elif end_ms > future_ms:  # `off` has stored every call that preceded it
            last_call_ms = clones.get_last_call_ms(ledger, clone.clone_id, before_ms=now_ms) or 0
            corrections.append(Interval(start_ms, max(start_ms, last_call_ms + 1)))
    return corrections


def _measure_backward_step(ledger: Ledger, location_id: str) -> int:
    """Return how far the clock has been set back since the last `on` or `off`, or 0."""
    if stored := get_clock_reading(ledger, location_id):
        current = read_clock()
        step_ms = stored.offset_ms - current.offset_ms
        if stored.clock_id == current.clock_id and step_ms > MAX_DRIFT_MS:
            return step_ms
    return 0


def _estimate_start(clone: Clone, shifted_start_ms: int, now_ms: int) -> int:
    """Return a time that is not before `on`, which wrote the config."""
    if shifted_start_ms <= now_ms:
        return shifted_start_ms
    return min(now_ms, os.stat(os.path.join(clone.path, "config")).st_mtime_ns // 1_000_000)


def create_open_interval(ledger: Ledger, location_id: str, time_ms: int) -> Interval:
    """A start identifies its interval, so it must be new even if the clock has not advanced."""
    intervals = clones.list_location_intervals(ledger, location_id)
    start_times_ms = {interval.start_ms for interval in intervals}
    while time_ms in start_times_ms:
        time_ms += 1
    return Interval(time_ms)
