"""Sets of reassignments as integers, with a bit for each, indexed by value and by time."""

from bisect import bisect_right
from collections.abc import Iterable

from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP


class ValueMasks:
    """For each value, the reassignments whose filter accepts it. An empty filter accepts all."""

    def __init__(self, filters: Iterable[Iterable[str | None]]) -> None:
        self.default_mask = 0
        masks: dict[str | None, int] = {}
        for index, values in enumerate(filters):
            bit = 1 << index
            if not values:
                self.default_mask |= bit
            for value in values:
                masks[value] = masks.get(value, 0) | bit
        self.masks = {value: mask | self.default_mask for value, mask in masks.items()}

    def get_mask(self, value: str | None) -> int:
        return self.masks.get(value, self.default_mask)


class TimeMasks:
    """For each time, the reassignments with an interval that covers it.

    The intervals of one bit must not overlap.
    """

    def __init__(self, intervals: Iterable[tuple[int, Interval]]) -> None:
        toggles = {MAX_TIMESTAMP: 0}  # the last time is after every call
        for bit, interval in intervals:
            for time_ms in interval if interval.start_ms < interval.end_ms else ():
                toggles[time_ms] = toggles.get(time_ms, 0) ^ bit
        self._times_ms = sorted(toggles)
        self._toggles = toggles
        self._masks = [0]
        for time_ms in self._times_ms:
            self._masks.append(self._masks[-1] ^ toggles[time_ms])

    def get_mask(self, time_ms: int) -> int:
        return self._masks[bisect_right(self._times_ms, time_ms)]

    def get_masks(self, first_ms: int, last_ms: int) -> tuple[int, int]:
        """Return the bits that are set from `first_ms` through `last_ms`, and those that change."""
        times_ms = self._times_ms
        index = bisect_right(times_ms, first_ms)
        mask, changing_mask = self._masks[index], 0
        while times_ms[index] <= last_ms:
            changing_mask |= self._toggles[times_ms[index]]
            index += 1
        return mask & ~changing_mask if changing_mask else mask, changing_mask

    def list_changes(self, first_ms: int, last_ms: int, mask: int) -> list[int]:
        """Return the times after `first_ms` and up to `last_ms` that change a bit of `mask`."""
        times_ms = self._times_ms
        inner_times = times_ms[bisect_right(times_ms, first_ms) : bisect_right(times_ms, last_ms)]
        return inner_times and [t for t in inner_times if self._toggles[t] & mask]
