"""The totals of parts of a segment, summed over its encoded columns without building calls."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

import msgspec
from msgspec import Struct

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.model.usage import Rate, ToolTotals, UsageTotals, compute_totals, sum_known

NO_TOOLS = ToolTotals()


class SegmentSlice(Struct, gc=False):
    """The totals of a segment's calls from `first_ms` to `last_ms`."""

    first_ms: int
    last_ms: int
    totals: UsageTotals
    tools: ToolTotals


class _TimeColumn(Struct, gc=False):
    """This and its subclasses are parts of `CallColumns`. The decoder skips the other columns."""

    time_ms: list[int]


class _CounterColumns(_TimeColumn, gc=False):
    input: list[int | None]
    output: list[int | None]
    cache_read: list[int | None]
    cache_write: list[int | None]
    cache_write_1h: list[int]
    searches: list[int]


class _ToolColumns(_CounterColumns, gc=False):
    tool_names: list[dict[str, str]]
    failed_tool_ids: list[tuple[str, ...]]


class _Counters(Struct, gc=False):
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int
    searches: int


def _decode_columns[T](encoded_calls: bytes, columns_type: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(encoded_calls, type=columns_type)
    except ValueError, TypeError, msgspec.DecodeError:
        raise CorruptLedgerError from None


def decode_call_times(encoded_calls: bytes) -> list[int]:
    return _decode_columns(encoded_calls, _TimeColumn).time_ms


def slice_encoded_calls(
    encoded_calls: bytes,
    boundaries: Iterable[int],
    rate: Rate | None,
    is_itemized: bool,
    has_unknown_counters: bool,
    include_tools: bool,
) -> list[SegmentSlice]:
    """Split a segment before each timestamp in `boundaries`. No slice is empty."""
    columns = _decode_columns(encoded_calls, _ToolColumns if include_tools else _CounterColumns)
    times_ms = columns.time_ms
    indexes = {0, len(times_ms), *[bisect_left(times_ms, boundary) for boundary in boundaries]}
    slices = []
    for start_index, end_index in pairwise(sorted(indexes)):
        rows = slice(start_index, end_index)
        counters = _Counters(
            sum_known(columns.input[rows]),
            sum_known(columns.output[rows]),
            sum_known(columns.cache_read[rows]),
            sum_known(columns.cache_write[rows]),
            sum(columns.cache_write_1h[rows]),
            sum(columns.searches[rows]),
        )
        incomplete_count = _count_incomplete_calls(columns, rows) if has_unknown_counters else 0
        slices.append(
            SegmentSlice(
                times_ms[start_index],
                times_ms[end_index - 1],
                compute_totals(
                    counters, rate, end_index - start_index, incomplete_count, is_itemized
                ),
                _sum_tool_uses(columns, rows) if isinstance(columns, _ToolColumns) else NO_TOOLS,
            )
        )
    return slices


def _count_incomplete_calls(columns: _CounterColumns, rows: slice) -> int:
    token_columns = columns.input, columns.output, columns.cache_read, columns.cache_write
    calls = zip(*[column[rows] for column in token_columns], strict=True)
    return sum([None in counters for counters in calls])


def _sum_tool_uses(columns: _ToolColumns, rows: slice) -> ToolTotals:
    use_counts = Counter(chain.from_iterable(map(dict.values, columns.tool_names[rows])))
    return ToolTotals(dict(use_counts), sum(map(len, columns.failed_tool_ids[rows])))
