"""Consent intervals: their signed form in a clone's config, and the rules that close them.

An interval is identified by its start. An empty interval is kept, as the record of its close.
"""

import re
from base64 import b64encode
from collections.abc import Iterable

from gitmeter.consent.signing_key import create_signer
from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP

_OPEN_END = "open"
_BOUNDS_PATTERN = rf"(?P<start>\d{{1,18}}) (?P<end>\d{{1,18}}|{_OPEN_END}) "


def get_interval_key(location_id: str) -> str:
    return f"meter.{location_id}.interval"


def select_interval_keys(keys: Iterable[str]) -> set[str]:
    """Return those of the config `keys` that hold the intervals of any location."""
    return {key for key in keys if re.fullmatch(r"meter\.\w+\.interval", key)}


def sign_interval(private_key: bytes, location_id: str, interval: Interval) -> str:
    """Return the config value for `interval`."""
    bounds = f"{interval.start_ms} {_OPEN_END if interval.is_open else interval.end_ms}"
    message = f"gitmeter interval {location_id} {bounds}"
    return f"{bounds} {b64encode(create_signer(private_key).sign(message.encode())).decode()}"


def parse_interval(value: str) -> Interval | None:
    """Return the interval that the config `value` claims. Its signature is not checked."""
    bounds = re.match(_BOUNDS_PATTERN, value)
    if bounds is None:
        return None
    end_ms = MAX_TIMESTAMP if bounds["end"] == _OPEN_END else int(bounds["end"])
    return Interval(int(bounds["start"]), end_ms)


def verify_interval(private_key: bytes, location_id: str, value: str) -> Interval | None:
    """Return the interval in `value`, or None unless `private_key` signed it for `location_id`."""
    interval = parse_interval(value)
    if interval is None:
        return None
    # Ed25519 is deterministic, so a valid value is equal to a new signature.
    return interval if value == sign_interval(private_key, location_id, interval) else None


def verify_intervals(private_key: bytes, location_id: str, values: Iterable[str]) -> list[Interval]:
    """Return the valid intervals in `values`, ordered by start."""
    intervals = (verify_interval(private_key, location_id, value) for value in values)
    return _select_earliest_ends(filter(None, intervals))


def is_own_value(
    private_key: bytes | None, location_id: str, snapshot: list[Interval], value: str
) -> bool:
    """Whether this GITMETER_HOME wrote `value`. After a lost key, only `snapshot` shows that."""
    interval = parse_interval(value)
    if interval and any(interval.start_ms == stored.start_ms for stored in snapshot):
        return True
    return bool(private_key and verify_interval(private_key, location_id, value))


def close_intervals(intervals: Iterable[Interval], time_ms: int) -> list[Interval]:
    """End each open interval at `time_ms`, or at its start if that is later."""
    closed_intervals = []
    for interval in intervals:
        end_ms = max(interval.start_ms, time_ms) if interval.is_open else interval.end_ms
        closed_intervals.append(Interval(interval.start_ms, end_ms))
    return closed_intervals


def reconcile_intervals(
    snapshot: list[Interval], signed_intervals: list[Interval], now_ms: int
) -> list[Interval]:
    """Combine the ledger's `snapshot` with the config's `signed_intervals`, ordered by start.

    The earliest known close wins, and an interval that has left the config closes at `now_ms`.
    """
    signed_starts = {interval.start_ms for interval in signed_intervals}
    removed = [interval for interval in snapshot if interval.start_ms not in signed_starts]
    return _select_earliest_ends([*snapshot, *signed_intervals, *close_intervals(removed, now_ms)])


def _select_earliest_ends(intervals: Iterable[Interval]) -> list[Interval]:
    intervals_by_start: dict[int, Interval] = {}
    for interval in sorted(intervals):
        intervals_by_start.setdefault(interval.start_ms, interval)
    return list(intervals_by_start.values())
