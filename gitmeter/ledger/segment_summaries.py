"""The totals of stored segments, which is all that most reports read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.intervals import Interval, clip_intervals, merge_intervals
from gitmeter.core.timestamps import floor_to_utc_day
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.rates import load_rates
from gitmeter.model.agents import AgentKind
from gitmeter.model.segment_slices import NO_TOOLS, SegmentSlice, slice_encoded_calls
from gitmeter.model.usage import ToolTotals, compute_totals

_ITEMIZED_AGENTS = frozenset(kind.value for kind in AgentKind if kind.is_itemized)
_decode_use_counts = msgspec.json.Decoder(dict[str, int]).decode


class BranchKey(NamedTuple):
    clone_id: str
    branch: str | None


class SegmentSelection(NamedTuple):
    """Which segments to read. If `session_ids` and `branches` are set, it is their union."""

    clone_ids: list[str] | None  # None for all clones
    bounds: Interval
    session_ids: set[str] | None = None
    branches: set[BranchKey] | None = None
    intervals: Sequence[Interval] = ()  # the segments that may reach into these join that union
    include_teammates: bool = False  # whether `session_ids` also match a `lead_session_id`


class SegmentSummary(Struct, gc=False):
    """A row of `segments`. The field names are the column names."""

    segment_id: int
    clone_id: str
    worktree_id: str | None
    client: str
    session_id: str
    lead_session_id: str | None
    branch: str | None
    model: str | None
    agent: str
    agent_type: str | None
    agent_id: str | None
    first_ms: int
    last_ms: int
    rate_id: int | None
    record_count: int
    incomplete_count: int
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int
    searches: int
    tool_error_count: int = 0  # these two are read only on request
    tool_use_counts: bytes | None = None


def list_segment_summaries(
    ledger: Ledger, selection: SegmentSelection, include_tools: bool
) -> Iterator[tuple[SegmentSummary, SegmentSlice]]:
    """Yield each selected segment that may reach into the bounds, with the totals of all of it."""
    rows = select_summary_rows(ledger, selection, include_tools)
    return compute_summary_totals(ledger, rows, selection.clone_ids)


def compute_summary_totals(
    ledger: Ledger, rows: list[Any], selected_clone_ids: list[str] | None
) -> Iterator[tuple[SegmentSummary, SegmentSlice]]:
    rates = load_rates(ledger)
    clone_ids = None if selected_clone_ids is None else set(selected_clone_ids)
    try:
        for summary in starmap(SegmentSummary, rows):
            if clone_ids is not None and summary.clone_id not in clone_ids:
                continue
            totals = compute_totals(
                summary,
                rates[summary.rate_id],
                summary.record_count,
                summary.incomplete_count,
                summary.agent in _ITEMIZED_AGENTS,
            )
            tools = NO_TOOLS
            if summary.tool_use_counts:
                use_counts = _decode_use_counts(summary.tool_use_counts)
                tools = ToolTotals(use_counts, summary.tool_error_count)
            yield summary, SegmentSlice(summary.first_ms, summary.last_ms, totals, tools)
    except KeyError, TypeError, msgspec.DecodeError:
        raise CorruptLedgerError from None


def list_summary_columns(include_tools: bool) -> tuple[str, ...]:
    return SegmentSummary.__struct_fields__[: None if include_tools else -2]


def select_summary_rows(
    ledger: Ledger, selection: SegmentSelection, include_tools: bool, min_segment_id: int = 0
) -> list[Any]:
    select = f"SELECT {', '.join(list_summary_columns(include_tools))} FROM segments WHERE"
    if min_segment_id:
        select += f" segment_id >= {min_segment_id} AND"
    bounds = floor_to_utc_day(selection.bounds.start_ms), selection.bounds.end_ms
    # A unary plus keeps SQLite from choosing the time index for that condition.
    in_bounds = "+first_ms >= ? AND +first_ms < ?"
    if selection.session_ids is not None and selection.branches is not None:
        statement = f"{select} session_id IN ({{}}) AND {in_bounds}"
        rows = execute_in_batches(ledger, statement, selection.session_ids, *bounds)
        if selection.include_teammates:
            statement = f"{select} lead_session_id IN ({{}}) AND {in_bounds}"
            rows += execute_in_batches(ledger, statement, selection.session_ids, *bounds)
        day_intervals = [
            Interval(floor_to_utc_day(start_ms), end_ms)
            for start_ms, end_ms in clip_intervals(selection.intervals, selection.bounds)
        ]
        for interval in merge_intervals(day_intervals):
            rows += ledger.execute(f"{select} first_ms >= ? AND first_ms < ?", interval)
        statement = f"{select} clone_id = ? AND branch IS ? AND {in_bounds}"
        for branch_key in selection.branches:
            rows += ledger.execute(statement, (*branch_key, *bounds))
        return sorted(set(rows))
    if selection.bounds.start_ms:
        return ledger.execute(f"{select} first_ms >= ? AND first_ms < ?", bounds).fetchall()
    clone_ids = selection.clone_ids
    if clone_ids is None:
        return ledger.execute(f"{select} {in_bounds}", bounds).fetchall()
    in_clones = f"+clone_id IN ({', '.join('?' * len(clone_ids))})"
    return ledger.execute(f"{select} {in_bounds} AND {in_clones}", (*bounds, *clone_ids)).fetchall()


def find_recent_start_ms(ledger: Ledger, segment_count: int) -> int | None:
    """Return when the newest `segment_count` segments start, or None if there are no others."""
    statement = "SELECT first_ms FROM segments ORDER BY first_ms DESC LIMIT 1 OFFSET ?"
    row = ledger.execute(statement, (segment_count,)).fetchone()
    return row[0] + 1 if row else None


class SegmentSlicer:
    """Splits stored segments. It reads the rates once, so use one instance for one transaction."""

    def __init__(self, ledger: Ledger, include_tools: bool) -> None:
        self._ledger = ledger
        self._include_tools = include_tools
        self._rates = load_rates(ledger)

    def slice_segment(self, segment_id: int, boundaries: Iterable[int]) -> list[SegmentSlice]:
        """Return the totals of a segment's calls between the timestamps in `boundaries`."""
        row = self._ledger.execute(
            """SELECT encoded_calls, rate_id, agent, incomplete_count
            FROM segments JOIN segment_calls USING (segment_id) WHERE segment_id = ?""",
            (segment_id,),
        ).fetchone()
        if row is None or row[1] not in self._rates:
            raise CorruptLedgerError
        encoded_calls, rate_id, agent, incomplete_count = row
        return slice_encoded_calls(
            encoded_calls,
            boundaries,
            self._rates[rate_id],
            agent in _ITEMIZED_AGENTS,
            incomplete_count > 0,
            self._include_tools,
        )


def slice_segment(ledger: Ledger, segment_id: int, boundaries: Iterable[int]) -> list[SegmentSlice]:
    """Split one segment, without tool totals. For many, use a `SegmentSlicer`."""
    return SegmentSlicer(ledger, include_tools=False).slice_segment(segment_id, boundaries)
