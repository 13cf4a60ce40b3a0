"""Adding calls to stored segments, and removing them."""

from collections.abc import Iterable
from itertools import count

import msgspec
from msgspec import Struct

from gitmeter.core.timestamps import floor_to_utc_day
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.rates import ensure_rate_ids
from gitmeter.ledger.rollups import invalidate_rollups
from gitmeter.ledger.segments import StoredSegment, list_session_segments, load_calls
from gitmeter.model.calls import ConsentedContext
from gitmeter.model.segments import (
    MAX_CALLS_PER_SEGMENT,
    CallSegment,
    build_segment,
    decode_calls,
    sort_calls,
)
from gitmeter.model.usage import Rate


class NewSegment(Struct, gc=False):
    context: ConsentedContext
    rate: Rate | None
    segment: CallSegment


def append_segments(ledger: Ledger, new_segments: list[NewSegment]) -> list[int]:
    """Store `new_segments`, and return the id of the stored segment that each became part of.

    Each joins the latest stored segment with its context, rate and day, if that has room.
    """
    if not new_segments:
        return []
    agents = {new.context.agent for new in new_segments}
    candidates = list_session_segments(
        ledger,
        {new.context.session_id for new in new_segments},
        floor_to_utc_day(min([new.segment.first_ms for new in new_segments])),
        agents.pop() if len(agents) == 1 else None,
    )
    latest_ids = {
        (stored.context, stored.rate, floor_to_utc_day(stored.first_ms)): stored.segment_id
        for stored in candidates
    }
    record_counts = {stored.segment_id: stored.record_count for stored in candidates}
    (max_id,) = ledger.execute("SELECT ifnull(max(segment_id), 0) FROM segments").fetchone()
    unused_ids = count(max_id + 1)
    additions: dict[int, list[NewSegment]] = {}
    segment_ids = []
    for new in new_segments:
        group_key = new.context, new.rate, floor_to_utc_day(new.segment.first_ms)
        segment_id, added_count = latest_ids.get(group_key), len(new.segment.keys)
        if segment_id is None or record_counts[segment_id] + added_count > MAX_CALLS_PER_SEGMENT:
            segment_id = latest_ids[group_key] = next(unused_ids)
        record_counts[segment_id] = record_counts.get(segment_id, 0) + added_count
        additions.setdefault(segment_id, []).append(new)
        segment_ids.append(segment_id)
    rows = {
        segment_id: _combine_segments(ledger, parts, segment_id if segment_id <= max_id else None)
        for segment_id, parts in additions.items()
    }
    _delete_segments(ledger, [segment_id for segment_id in rows if segment_id <= max_id])
    _insert_segments(ledger, rows)
    return segment_ids


def _combine_segments(ledger: Ledger, parts: list[NewSegment], stored_id: int | None) -> NewSegment:
    """Return one segment with the calls of `parts` and of the stored segment `stored_id`."""
    if stored_id is None and len(parts) == 1:
        return parts[0]
    calls = [] if stored_id is None else load_calls(ledger, stored_id)
    for part in parts:
        calls += decode_calls(part.segment.encoded_calls)
    return NewSegment(parts[0].context, parts[0].rate, build_segment(sort_calls(calls)))


def remove_calls(ledger: Ledger, stored: StoredSegment, keys: set[int]) -> None:
    """Remove the calls with `keys` from `stored`, and delete it if none remain."""
    if not keys:
        return
    calls = [call for call in load_calls(ledger, stored.segment_id) if call.key not in keys]
    _delete_segments(ledger, [stored.segment_id])
    if calls:
        remainder = NewSegment(stored.context, stored.rate, build_segment(calls))
        _insert_segments(ledger, {stored.segment_id: remainder})


def _delete_segments(ledger: Ledger, segment_ids: Iterable[int]) -> None:
    # Both are named because a ledger in memory does not cascade.
    for table in ("segment_calls", "segments"):
        execute_in_batches(ledger, f"DELETE FROM {table} WHERE segment_id IN ({{}})", segment_ids)


def _insert_segments(ledger: Ledger, rows: dict[int, NewSegment]) -> None:
    """Insert `rows` under their ids. INSERT OR REPLACE takes twice as long as DELETE and INSERT."""
    rate_ids = ensure_rate_ids(ledger, {row.rate for row in rows.values()})
    invalidate_rollups(ledger, rows)
    ledger.execute("UPDATE cost_versions SET call_version = call_version + 1")
    ledger.executemany(
        f"""INSERT INTO segments (
            segment_id, rate_id,
            clone_id, worktree_id, client, session_id, lead_session_id, branch, model,
            requested_model, agent, agent_type, agent_id, speed, inference_region, is_provisional,
            first_ms, last_ms, record_count, incomplete_count, input, output, cache_read,
            cache_write, cache_write_1h, searches, tool_error_count, tool_use_counts)
        VALUES ({", ".join("?" * 28)})""",
        (
            _get_column_values(segment_id, rate_ids[row.rate], row.context, row.segment)
            for segment_id, row in rows.items()
        ),
    )
    ledger.executemany(
        "INSERT INTO segment_calls (segment_id, encoded_calls) VALUES (?, ?)",
        ((segment_id, row.segment.encoded_calls) for segment_id, row in rows.items()),
    )


def _get_column_values(
    segment_id: int, rate_id: int | None, context: ConsentedContext, segment: CallSegment
) -> tuple[object, ...]:
    return (
        segment_id, rate_id,
        context.clone_id, context.worktree_id, context.client, context.session_id,
        context.lead_session_id, context.branch, context.model, context.requested_model,
        str(context.agent), context.agent_type, context.agent_id, context.speed,
        context.inference_region, int(context.is_provisional),
        segment.first_ms, segment.last_ms, len(segment.keys), segment.incomplete_count,
        segment.input, segment.output, segment.cache_read, segment.cache_write,
        segment.cache_write_1h, segment.searches,
        segment.tools.error_count, msgspec.json.encode(segment.tools.use_counts),
    )  # fmt: skip
