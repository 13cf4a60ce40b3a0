"""Rollups: cached sums of older segments, which keep reports fast on a long history."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.segment_summaries import (
    SegmentSelection,
    SegmentSummary,
    compute_summary_totals,
    list_summary_columns,
    select_summary_rows,
)
from gitmeter.model.segment_slices import SegmentSlice
from gitmeter.model.usage import ToolTotals, sum_tool_totals

CHUNK_SIZE = 8192  # as in the triggers. The sum of a chunk's counters fits in 64 bits.
RECENT_SEGMENT_COUNT = 2048  # these are often rewritten, so their chunk has no rollups yet

_KEY_COLUMNS = (
    "clone_id, worktree_id, client, lead_session_id, branch, model, agent, agent_type, rate_id"
)
_SUMMED_COLUMNS = (
    *("record_count", "incomplete_count", "input", "output", "cache_read", "cache_write"),
    *("cache_write_1h", "searches", "tool_error_count"),
)
_PLACEHOLDERS_BY_COLUMN = {"segment_id": "0", "session_id": "''", "agent_id": "NULL"}


def refresh_rollups(ledger: Ledger) -> None:
    """Build the rollups that are missing. This writes nothing if there are none."""
    for chunk_id in _list_missing_chunks(ledger, _count_old_chunks(ledger)):
        ledger.create_function("sum_use_counts", 1, _sum_use_counts)
        with Transaction(ledger):
            ledger.execute("DELETE FROM segment_rollups WHERE chunk_id = ?", (chunk_id,))
            ledger.execute(
                f"""INSERT INTO segment_rollups (
                    chunk_id, {_KEY_COLUMNS}, first_ms, last_ms, {", ".join(_SUMMED_COLUMNS)},
                    tool_use_counts, segment_ids, session_ids
                ) SELECT :chunk_id, {_KEY_COLUMNS}, min(first_ms), max(last_ms),
                    {", ".join(f"sum({column})" for column in _SUMMED_COLUMNS)},
                    sum_use_counts(group_concat(tool_use_counts)),
                    json_group_array(segment_id), json_group_array(DISTINCT session_id)
                FROM segments NOT INDEXED
                WHERE segment_id >= :chunk_id * :size AND segment_id < (:chunk_id + 1) * :size
                GROUP BY {_KEY_COLUMNS}""",
                {"chunk_id": chunk_id, "size": CHUNK_SIZE},
            )


def invalidate_rollups(ledger: Ledger, segment_ids: Iterable[int]) -> None:
    """Delete the rollups that lack the new `segment_ids`. Triggers cover the other changes."""
    chunk_ids = {(segment_id // CHUNK_SIZE,) for segment_id in segment_ids}
    ledger.executemany("DELETE FROM segment_rollups WHERE chunk_id = ?", chunk_ids)


def _sum_use_counts(json_objects: str) -> bytes:
    use_counts = _decode_json(f"[{json_objects}]", list[dict[str, int]])
    return msgspec.json.encode(sum_tool_totals(map(ToolTotals, use_counts)).use_counts)


def _decode_json[T](text: str, value_type: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=value_type)
    except msgspec.DecodeError, TypeError:
        raise CorruptLedgerError from None


def _count_old_chunks(ledger: Ledger) -> int:
    last_id: int = ledger.execute("SELECT max(segment_id) FROM segments").fetchone()[0] or 0
    return max(last_id - RECENT_SEGMENT_COUNT, 0) // CHUNK_SIZE


def _list_missing_chunks(ledger: Ledger, chunk_count: int) -> list[int]:
    statement = """SELECT NOT EXISTS (SELECT 1 FROM segment_rollups WHERE chunk_id = :chunk_id)
        AND EXISTS (SELECT 1 FROM segments
            WHERE segment_id >= :chunk_id * :size AND segment_id < (:chunk_id + 1) * :size)"""
    return [
        chunk_id
        for chunk_id in range(chunk_count)
        if ledger.execute(statement, {"chunk_id": chunk_id, "size": CHUNK_SIZE}).fetchall()[0][0]
    ]


def list_rollup_summaries(
    ledger: Ledger,
    selection: SegmentSelection,
    include_tools: bool,
    is_uniform: Callable[[SegmentSummary], bool],
    distinct_session_ids: set[str],
) -> Iterator[tuple[SegmentSummary, SegmentSlice]]:
    """Do as `list_segment_summaries`, with a rollup in place of its segments where possible.

    That is where `is_uniform` accepts it and it has none of `distinct_session_ids`. A rollup has
    the `segment_id` 0 and no session.
    """
    chunk_count = 0
    if not (selection.session_ids or selection.intervals or selection.bounds.start_ms):
        chunk_count = _count_old_chunks(ledger)
        chunk_count = min(_list_missing_chunks(ledger, chunk_count), default=chunk_count)
    rows, segment_ids = [], []
    for row in _select_rollup_rows(ledger, selection, include_tools, chunk_count):
        summary_row, session_ids_json, segment_ids_json = row[:-2], row[-2], row[-1]
        if is_uniform(SegmentSummary(*summary_row)) and (
            not distinct_session_ids
            or distinct_session_ids.isdisjoint(_decode_json(session_ids_json, list[str]))
        ):
            rows.append(summary_row)
        else:
            segment_ids += _decode_json(segment_ids_json, list[int])
    if segment_ids:
        rows += ledger.execute(
            f"""SELECT {", ".join(list_summary_columns(include_tools))} FROM segments
            WHERE segment_id IN (SELECT value FROM json_each(?))""",
            (str(segment_ids),),
        )
    rows += select_summary_rows(ledger, selection, include_tools, chunk_count * CHUNK_SIZE)
    return compute_summary_totals(ledger, rows, selection.clone_ids)


def _select_rollup_rows(
    ledger: Ledger, selection: SegmentSelection, include_tools: bool, chunk_count: int
) -> list[Any]:
    """Return the fields of a `SegmentSummary`, then the session ids and the segment ids."""
    columns = [_PLACEHOLDERS_BY_COLUMN.get(c, c) for c in list_summary_columns(include_tools)]
    rows = ledger.execute(
        f"""SELECT {", ".join(columns)}, session_ids, segment_ids FROM segment_rollups
        WHERE chunk_id < :chunk_count AND first_ms < :end_ms
            AND (:clone_ids = 'null' OR clone_id IN (SELECT value FROM json_each(:clone_ids)))
            AND (:branches = 'null' OR (clone_id, ifnull(branch, '')) IN (
                SELECT json_extract(value, '$[0]'), ifnull(json_extract(value, '$[1]'), '')
                FROM json_each(:branches)
            ))""",
        {
            "chunk_count": chunk_count,
            "end_ms": selection.bounds.end_ms,
            "clone_ids": msgspec.json.encode(selection.clone_ids).decode(),
            "branches": msgspec.json.encode(selection.branches).decode(),
        },
    )
    return rows.fetchall()
