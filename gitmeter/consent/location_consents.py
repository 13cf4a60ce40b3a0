"""The consent of each location, as one ingest sees it."""

from typing import NamedTuple

from gitmeter.core.intervals import Interval, clip_intervals, find_covering_interval, find_gaps
from gitmeter.core.timestamps import MAX_TIMESTAMP, get_current_time_ms
from gitmeter.ledger.clones import Clone, find_clone, list_location_intervals
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.consent_overrides import load_consent_overrides


class LocationConsent(NamedTuple):
    clone: Clone | None  # None for a location that has never been measured
    intervals: list[Interval]
    present_intervals: list[Interval]  # without the time since the clone has been missing
    overrides: dict[int, bool]  # whether consent is granted, by call key; these precede intervals

    @property
    def clone_id(self) -> str:
        return self.clone.clone_id if self.clone else ""

    def is_granted_at(self, time_ms: int) -> bool:
        return find_covering_interval(self.intervals, time_ms) is not None


class LocationConsents(dict[str, LocationConsent]):
    """A cache by location id."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def __missing__(self, location_id: str) -> LocationConsent:
        clone = find_clone(self._ledger, location_id)
        intervals = _exclude_future_times(list_location_intervals(self._ledger, location_id))
        present_intervals = intervals
        if clone and clone.missing_since_ms is not None:
            bounds = Interval(-MAX_TIMESTAMP, clone.missing_since_ms)
            present_intervals = clip_intervals(intervals, bounds)
        overrides = load_consent_overrides(self._ledger, location_id) if clone else {}
        consent = LocationConsent(clone, intervals, present_intervals, overrides)
        self[location_id] = consent
        return consent


def _exclude_future_times(intervals: list[Interval]) -> list[Interval]:
    """Exclude the times from now to an `on` that the clock correction has moved.

    A call with such a time was made while the clock was fast, before that `on`.
    """
    now_ms = get_current_time_ms()
    moved_start_ms = max((start for start, end in intervals if start == end), default=0)
    if moved_start_ms <= now_ms:
        return intervals
    allowed = find_gaps([Interval(now_ms + 1, moved_start_ms)], Interval(-MAX_TIMESTAMP))
    return [interval for bounds in allowed for interval in clip_intervals(intervals, bounds)]
