"""Segments: calls of one context and UTC day, encoded together with their sums.

Most segments pass the consent filter, pricing and the ledger whole, so the one process that writes
never visits a single call. A segment is decoded only when a boundary falls inside it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.timestamps import DAY_MS, floor_to_utc_day
from gitmeter.model.calls import Call, CallAttributes, CallEntry
from gitmeter.model.usage import Rate, ToolTotals, UsageTotals, compute_totals, sum_known

MAX_CALLS_PER_SEGMENT = 1000


class CallColumns(Struct, gc=False):
    """The stored form of a segment's calls: a MessagePack map with these keys."""

    key: list[int]
    time_ms: list[int]
    input: list[int | None]
    output: list[int | None]
    cache_read: list[int | None]
    cache_write: list[int | None]
    cache_write_1h: list[int]
    searches: list[int]
    message_id: list[str]
    tool_names: list[dict[str, str]]
    failed_tool_ids: list[tuple[str, ...]]


class CallSegment(Struct, array_like=True, gc=False):
    """Calls in time order. This passes between processes, and is not stored in this form."""

    first_ms: int
    last_ms: int
    keys: list[int]
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int
    searches: int
    incomplete_count: int
    max_prompt_tokens: int
    tools: ToolTotals
    encoded_calls: bytes


class SegmentEntry[C: CallAttributes](Struct, array_like=True, gc=False):
    context: C
    segment: CallSegment


class PricedSegment(Struct, gc=False):
    segment: CallSegment
    rate: Rate | None  # None if the calls have no price


_get_time_ms = attrgetter("time_ms")
_encode_columns = msgspec.msgpack.Encoder().encode
_decode_columns = msgspec.msgpack.Decoder(CallColumns).decode


def build_segment(calls: list[Call]) -> CallSegment:
    """Encode and sum `calls`, which must be non-empty and in time order."""
    # CallColumns has the fields of Call, in the same order. Either is stored by field name.
    transposed: Iterable[Any] = zip(*map(astuple, calls), strict=True)
    columns = CallColumns(*transposed)
    incomplete_count = 0
    try:  # the fast path, for calls whose counters are all known
        max_prompt_tokens = max([c.input + c.cache_read + c.cache_write for c in calls])  # type: ignore[operator]
        output: int | None = sum(columns.output)  # type: ignore[arg-type]
    except TypeError:
        max_prompt_tokens = max(call.prompt_tokens for call in calls)
        output = sum_known(columns.output)
        incomplete_count = sum(
            None in (call.input, call.output, call.cache_read, call.cache_write) for call in calls
        )
    use_counts: dict[str, int] = {}
    for tool_names in columns.tool_names:
        for name in tool_names.values():
            use_counts[name] = use_counts.get(name, 0) + 1
    return CallSegment(
        first_ms=calls[0].time_ms,
        last_ms=calls[-1].time_ms,
        keys=list(columns.key),
        input=sum_known(columns.input),
        output=output,
        cache_read=sum_known(columns.cache_read),
        cache_write=sum_known(columns.cache_write),
        cache_write_1h=sum(columns.cache_write_1h),
        searches=sum(columns.searches),
        incomplete_count=incomplete_count,
        max_prompt_tokens=max_prompt_tokens,
        tools=ToolTotals(use_counts, sum(map(len, columns.failed_tool_ids))),
        encoded_calls=_encode_columns(columns),
    )


def decode_calls(encoded_calls: bytes) -> list[Call]:
    """Return the calls of a segment, in time order."""
    try:
        columns = _decode_columns(encoded_calls)
        return list(
            map(
                Call,
                columns.key,
                columns.time_ms,
                columns.input,
                columns.output,
                columns.cache_read,
                columns.cache_write,
                columns.cache_write_1h,
                columns.searches,
                columns.message_id,
                columns.tool_names,
                columns.failed_tool_ids,
                strict=True,
            )
        )
    except ValueError, TypeError, msgspec.DecodeError:
        raise CorruptLedgerError from None


def sort_calls(calls: Iterable[Call]) -> list[Call]:
    return sorted(calls, key=_get_time_ms)


def split_calls(calls: list[Call], boundaries: Iterable[int]) -> Iterator[list[Call]]:
    """Split time-ordered `calls` before each timestamp in `boundaries`. No group is empty."""
    indexes = [bisect_left(calls, boundary, key=_get_time_ms) for boundary in sorted(boundaries)]
    start_index = 0
    for end_index in [*indexes, len(calls)]:
        if end_index > start_index:
            yield calls[start_index:end_index]
            start_index = end_index


def split_segment(segment: CallSegment, boundaries: Iterable[int]) -> list[CallSegment]:
    """Split `segment` before each timestamp in `boundaries`."""
    inner = [boundary for boundary in boundaries if segment.first_ms < boundary <= segment.last_ms]
    if not inner:
        return [segment]
    return list(map(build_segment, split_calls(decode_calls(segment.encoded_calls), inner)))


def partition_segment[K](
    segment: CallSegment, get_key: Callable[[Call], K]
) -> dict[K, CallSegment]:
    """Return a segment for each distinct `get_key(call)`."""
    calls_by_key: dict[K, list[Call]] = {}
    for call in decode_calls(segment.encoded_calls):
        calls_by_key.setdefault(get_key(call), []).append(call)
    if len(calls_by_key) == 1:
        return dict.fromkeys(calls_by_key, segment)
    return {key: build_segment(calls) for key, calls in calls_by_key.items()}


def group_into_segments[C: CallAttributes](
    entries: Iterable[CallEntry[C]],
) -> list[SegmentEntry[C]]:
    """Group `entries` by context and UTC day, into segments of MAX_CALLS_PER_SEGMENT at most."""
    calls_by_context: dict[C, list[Call]] = {}
    context = None
    for entry in entries:
        if entry.context is not context:  # hashing a context is slow, and most entries share one
            context = entry.context
            calls = calls_by_context.setdefault(context, [])
        calls.append(entry.call)
    return [
        SegmentEntry(context, segment)
        for context, calls in calls_by_context.items()
        for segment in build_daily_segments(calls)
    ]


def build_daily_segments(calls: Iterable[Call]) -> Iterator[CallSegment]:
    sorted_calls = sort_calls(calls)
    start_index = 0
    while start_index < len(sorted_calls):
        next_day_ms = floor_to_utc_day(sorted_calls[start_index].time_ms) + DAY_MS
        end_index = bisect_left(sorted_calls, next_day_ms, key=_get_time_ms)
        end_index = min(end_index, start_index + MAX_CALLS_PER_SEGMENT)
        yield build_segment(sorted_calls[start_index:end_index])
        start_index = end_index


def compute_segment_totals(
    segment: CallSegment, rate: Rate | None, is_itemized: bool
) -> UsageTotals:
    return compute_totals(segment, rate, len(segment.keys), segment.incomplete_count, is_itemized)
