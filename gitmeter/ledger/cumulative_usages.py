"""Clients' cumulative usage, and the sessions that still have to be reconciled."""

from collections.abc import Iterable

import msgspec

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.model.agents import AgentKind
from gitmeter.model.usage import ConsentedCumulativeUsage, CumulativeUsage, TokenCounts

_encode_counts = msgspec.json.Encoder(order="sorted").encode
_decode_counts = msgspec.json.Decoder(dict[str, TokenCounts]).decode


def _get_unique_key(usage: CumulativeUsage) -> tuple[str, int, bytes]:
    return usage.session_id, usage.start_ms, _encode_counts(usage.counts_by_model)


def save_cumulative_usages(ledger: Ledger, usages: Iterable[ConsentedCumulativeUsage]) -> None:
    """Store `usages`. Totals that a client wrote twice end where their first copy ends."""
    ledger.executemany(
        """INSERT INTO cumulative_usages (session_id, start_ms, counts_by_model, end_ms, clone_id)
        VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET end_ms = min(end_ms, excluded.end_ms)""",
        ((*_get_unique_key(item.usage), item.usage.end_ms, item.clone_id) for item in usages),
    )


def delete_cumulative_usage(ledger: Ledger, usage: CumulativeUsage) -> None:
    statement = """DELETE FROM cumulative_usages
        WHERE session_id = ? AND start_ms = ? AND counts_by_model = ?"""
    ledger.execute(statement, _get_unique_key(usage))


def load_cumulative_usages(
    ledger: Ledger, session_ids: list[str]
) -> dict[str, list[ConsentedCumulativeUsage]]:
    """Return the cumulative usages by session id, for those of `session_ids` that have any."""
    statement = """SELECT clone_id, session_id, start_ms, end_ms, counts_by_model
        FROM cumulative_usages WHERE session_id IN ({})"""
    usages: dict[str, list[ConsentedCumulativeUsage]] = {}
    rows = execute_in_batches(ledger, statement, session_ids)
    try:
        for clone_id, session_id, start_ms, end_ms, counts in rows:
            usage = CumulativeUsage(session_id, start_ms, end_ms, _decode_counts(counts))
            usages.setdefault(session_id, []).append(ConsentedCumulativeUsage(clone_id, usage))
    except msgspec.DecodeError, TypeError:
        raise CorruptLedgerError from None
    return usages


def mark_sessions_unreconciled(ledger: Ledger, session_ids: set[str]) -> None:
    """Mark those of `session_ids` that have cumulative usage, provisional calls or overhead."""
    insert = "INSERT OR IGNORE INTO unreconciled_sessions SELECT session_id FROM"
    execute_in_batches(
        ledger, f"{insert} cumulative_usages WHERE session_id IN ({{}})", session_ids
    )
    execute_in_batches(
        ledger,
        f"{insert} segments WHERE session_id IN ({{}}) AND (is_provisional OR agent = ?)",
        session_ids,
        AgentKind.OVERHEAD,
    )


def list_unreconciled_sessions(ledger: Ledger, limit: int) -> list[str]:
    rows = ledger.execute("SELECT session_id FROM unreconciled_sessions LIMIT ?", (limit,))
    return [session_id for (session_id,) in rows]


def mark_sessions_reconciled(ledger: Ledger, session_ids: list[str]) -> None:
    statement = "DELETE FROM unreconciled_sessions WHERE session_id IN ({})"
    execute_in_batches(ledger, statement, session_ids)
