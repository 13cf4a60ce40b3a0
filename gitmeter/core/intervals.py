"""Arithmetic on half-open time intervals."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.timestamps import MAX_TIMESTAMP


class Interval(NamedTuple):
    start_ms: int  # inclusive
    end_ms: int = MAX_TIMESTAMP  # exclusive

    @property
    def is_open(self) -> bool:
        return self.end_ms == MAX_TIMESTAMP


def find_covering_interval(intervals: Iterable[Interval], time_ms: int) -> Interval | None:
    for interval in intervals:
        if interval.start_ms <= time_ms < interval.end_ms:
            return interval
    return None


def clip_intervals(intervals: Iterable[Interval], bounds: Interval) -> list[Interval]:
    """Return the non-empty intersection of each interval with `bounds`."""
    intersections = (
        Interval(max(start_ms, bounds.start_ms), min(end_ms, bounds.end_ms))
        for start_ms, end_ms in intervals
    )
    return [interval for interval in intersections if interval.start_ms < interval.end_ms]


def merge_intervals(intervals: Iterable[Interval]) -> list[Interval]:
    """Return the union of `intervals`, as sorted intervals that neither overlap nor touch."""
    union: list[Interval] = []
    for interval in sorted(intervals):
        if union and interval.start_ms <= union[-1].end_ms:
            union[-1] = Interval(union[-1].start_ms, max(union[-1].end_ms, interval.end_ms))
        elif interval.start_ms < interval.end_ms:
            union.append(interval)
    return union


def find_gaps(intervals: Iterable[Interval], bounds: Interval) -> list[Interval]:
    """Return the parts of `bounds` that no interval covers."""
    union = merge_intervals(intervals)
    starts = [bounds.start_ms, *(interval.end_ms for interval in union)]
    ends = [*(interval.start_ms for interval in union), bounds.end_ms]
    return clip_intervals(map(Interval, starts, ends, strict=True), bounds)


def list_boundaries(intervals: Iterable[Interval]) -> list[int]:
    return [time_ms for interval in intervals for time_ms in interval]
