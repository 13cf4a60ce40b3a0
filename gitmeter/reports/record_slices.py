"""Splitting a usage record in time."""

from collections.abc import Iterable

from msgspec.structs import replace

from gitmeter.ledger.segment_summaries import SegmentSlicer
from gitmeter.model.records import UsageRecord


def slice_record(
    slicer: SegmentSlicer, record: UsageRecord, boundaries: Iterable[int]
) -> list[UsageRecord]:
    """Split `record` before each timestamp in `boundaries`. No part is empty."""
    first_ms, last_ms = record.first_ms, record.last_ms
    inner_boundaries = [boundary for boundary in boundaries if first_ms < boundary <= last_ms]
    if not inner_boundaries:
        return [record]
    slices = slicer.slice_segment(record.segment_id, [first_ms, *inner_boundaries, last_ms + 1])
    return [
        replace(record, totals=s.totals, tools=s.tools, first_ms=s.first_ms, last_ms=s.last_ms)
        for s in slices
        if first_ms <= s.first_ms <= last_ms
    ]
