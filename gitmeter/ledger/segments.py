"""Reading stored segments, with their whole context, and their calls."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.timestamps import floor_to_utc_day
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.rates import load_rates
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, ConsentedContext
from gitmeter.model.segments import decode_calls
from gitmeter.model.usage import Rate, TokenCounts

_SELECT_SEGMENTS = """
    SELECT segment_id, first_ms, last_ms, record_count, rate_id,
        clone_id, worktree_id, client, session_id, lead_session_id, branch, model, requested_model,
        agent, agent_type, agent_id, speed, inference_region, is_provisional,
        ifnull(input, 0), ifnull(output, 0), ifnull(cache_read, 0), ifnull(cache_write, 0),
        cache_write_1h, searches
    FROM segments WHERE """
_AGENT_KINDS = {kind.value: kind for kind in AgentKind}


class StoredSegment(Struct, gc=False):
    segment_id: int
    first_ms: int
    last_ms: int
    record_count: int
    rate: Rate | None
    context: ConsentedContext
    counts: TokenCounts


def _convert_rows(ledger: Ledger, rows: list[Any]) -> list[StoredSegment]:
    """Return the segments of rows from _SELECT_SEGMENTS, in the order of writing."""
    rates = load_rates(ledger) if rows else {}
    try:
        return [
            StoredSegment(
                segment_id,
                first_ms,
                last_ms,
                record_count,
                rates[rate_id],
                ConsentedContext(
                    clone_id=clone_id,
                    worktree_id=worktree_id,
                    client=client,
                    session_id=session_id,
                    lead_session_id=lead_session_id,
                    branch=branch,
                    model=model,
                    requested_model=requested_model,
                    agent=_AGENT_KINDS[agent],
                    agent_type=agent_type,
                    agent_id=agent_id,
                    speed=speed,
                    inference_region=inference_region,
                    is_provisional=bool(is_provisional),
                ),
                TokenCounts(input, output, cache_read, cache_write, cache_write_1h, searches),
            )
            for (
                segment_id, first_ms, last_ms, record_count, rate_id,
                clone_id, worktree_id, client, session_id, lead_session_id, branch, model,
                requested_model, agent, agent_type, agent_id, speed, inference_region,
                is_provisional, input, output, cache_read, cache_write, cache_write_1h, searches,
            ) in sorted(rows)
        ]  # fmt: skip
    except KeyError:
        raise CorruptLedgerError from None


def _select_segments(ledger: Ledger, condition: str, *parameters: object) -> list[StoredSegment]:
    rows = ledger.execute(_SELECT_SEGMENTS + condition, parameters).fetchall()
    return _convert_rows(ledger, rows)


def get_segment(ledger: Ledger, segment_id: int) -> StoredSegment:
    return _select_segments(ledger, "segment_id = ?", segment_id)[0]


def list_segments(ledger: Ledger, segment_ids: Iterable[int]) -> list[StoredSegment]:
    """Return those of `segment_ids` that exist."""
    statement = _SELECT_SEGMENTS + "segment_id IN ({})"
    return _convert_rows(ledger, execute_in_batches(ledger, statement, segment_ids))


def list_all_segments(ledger: Ledger) -> list[StoredSegment]:
    return _select_segments(ledger, "1")


def list_session_segments(
    ledger: Ledger, session_ids: Iterable[str], start_ms: int = 0, agent: AgentKind | None = None
) -> list[StoredSegment]:
    """Return the segments of `session_ids` from `start_ms` on, of one `agent` kind or of all."""
    condition = "session_id IN ({}) AND first_ms >= ? AND agent = ifnull(?, agent)"
    rows = execute_in_batches(ledger, _SELECT_SEGMENTS + condition, session_ids, start_ms, agent)
    return _convert_rows(ledger, rows)


def list_unpriced_segment_ids(ledger: Ledger, clone_id: str) -> list[int]:
    statement = "SELECT segment_id FROM segments WHERE rate_id IS NULL AND clone_id = ?"
    return [segment_id for (segment_id,) in ledger.execute(statement, (clone_id,))]


def list_segment_ids_since(ledger: Ledger, clone_id: str, start_ms: int) -> list[int]:
    statement = "SELECT segment_id FROM segments WHERE clone_id = ? AND last_ms >= ?"
    return [segment_id for (segment_id,) in ledger.execute(statement, (clone_id, start_ms))]


def list_unpriced_clone_ids(ledger: Ledger) -> list[str]:
    statement = "SELECT DISTINCT clone_id FROM segments INDEXED BY unpriced_segments"
    return [clone_id for (clone_id,) in ledger.execute(f"{statement} WHERE rate_id IS NULL")]


def list_unpriced_models(ledger: Ledger, clone_ids: Iterable[str]) -> list[str | None]:
    statement = "SELECT DISTINCT model FROM segments WHERE rate_id IS NULL AND clone_id IN ({})"
    models = {model for (model,) in execute_in_batches(ledger, statement, clone_ids)}
    return sorted(models, key=lambda model: model or "")


def get_latest_call_ms(ledger: Ledger) -> int | None:
    latest_ms: int | None = ledger.execute("SELECT max(last_ms) FROM segments").fetchone()[0]
    return latest_ms


def load_calls(ledger: Ledger, segment_id: int) -> list[Call]:
    """Return the calls of a stored segment, in time order."""
    statement = "SELECT encoded_calls FROM segment_calls WHERE segment_id = ?"
    row = ledger.execute(statement, (segment_id,)).fetchone()
    if row is None:
        raise CorruptLedgerError
    return decode_calls(row[0])


def list_session_ids(ledger: Ledger, prefix: str) -> list[str]:
    statement = """SELECT DISTINCT session_id FROM segments
        WHERE session_id >= :prefix AND session_id < :prefix || char(1114111)"""
    return [session_id for (session_id,) in ledger.execute(statement, {"prefix": prefix})]


def find_latest_session_id(
    ledger: Ledger, clone_ids: Sequence[str], excluded_session_id: str | None = None
) -> str | None:
    """Return the session with the latest call in `clone_ids`, other than `excluded_session_id`."""
    rows = ledger.execute(
        f"""SELECT first_ms, last_ms, session_id FROM segments INDEXED BY segments_by_time
        WHERE clone_id IN ({", ".join("?" * len(clone_ids))}) AND session_id IS NOT ?
        ORDER BY first_ms DESC""",
        (*clone_ids, excluded_session_id),
    )
    latest_ms, latest_session_id = 0, None
    for first_ms, last_ms, session_id in rows:
        if first_ms < floor_to_utc_day(latest_ms):  # a segment ends on the day that it starts
            break
        if last_ms > latest_ms:
            latest_ms, latest_session_id = last_ms, session_id
    rows.close()
    return latest_session_id


def has_segments(ledger: Ledger, clone_id: str) -> bool:
    statement = "SELECT 1 FROM segments WHERE clone_id = ? LIMIT 1"
    return bool(ledger.execute(statement, (clone_id,)).fetchall())


def count_calls(ledger: Ledger, clone_ids: Iterable[str]) -> int:
    statement = "SELECT total(record_count) FROM segments WHERE clone_id = ? AND agent != ?"
    return sum(
        int(ledger.execute(statement, (clone_id, AgentKind.OVERHEAD)).fetchone()[0])
        for clone_id in set(clone_ids)
    )
