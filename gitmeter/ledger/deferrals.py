"""Sources with calls that could not be judged. A source and a session are named only by digests."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.hashing import compute_digest
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.model.sources import Deferral


class DeferralUpdate(NamedTuple):
    path: str
    deferral: Deferral


def compute_usage_trigger_id(session_id: str) -> int:
    """Return the trigger that fires when a deferred source of the session is read again."""
    return compute_digest(session_id)


def save_deferrals(ledger: Ledger, updates: Iterable[DeferralUpdate]) -> None:
    """Merge `updates` into the stored deferrals. Call this after `save_checkpoints`."""
    trigger_rows, session_rows = [], []
    for path, deferral in updates:
        path_digest = compute_digest(path)
        trigger_rows += [(trigger_id, path_digest) for trigger_id in deferral.trigger_ids]
        session_rows += [
            (compute_digest(session_id), path_digest, first_ms)
            for session_id, first_ms in deferral.first_ms_by_session.items()
        ]
    statement = "INSERT OR IGNORE INTO retry_triggers (trigger_id, path_digest) VALUES (?, ?)"
    ledger.executemany(statement, trigger_rows)
    ledger.executemany(
        """INSERT INTO deferred_sessions (session_digest, path_digest, first_ms, is_stale)
        VALUES (?, ?, ?, FALSE)
        ON CONFLICT DO UPDATE SET first_ms = excluded.first_ms, is_stale = FALSE
            WHERE is_stale OR excluded.first_ms < first_ms""",
        session_rows,
    )
    ledger.execute(
        """DELETE FROM deferred_sessions WHERE is_stale AND (
            SELECT source_fingerprint FROM checkpoints
            WHERE path_digest = deferred_sessions.path_digest) NOT NULL"""
    )


def has_due_sources(ledger: Ledger) -> bool:
    return ledger.execute("SELECT 1 FROM due_sources").fetchone() is not None


def reset_due_sources(ledger: Ledger) -> None:
    """Delete the checkpoint of each source whose trigger has fired. Hold the ingest lock."""
    if ledger.execute("SELECT 1 FROM fired_triggers").fetchone() is None:
        return
    with Transaction(ledger):
        rows = ledger.execute("SELECT path_digest FROM due_sources").fetchall()
        for statement in (
            "DELETE FROM checkpoints WHERE path_digest = ?",
            "DELETE FROM retry_triggers WHERE path_digest = ?",
            "UPDATE deferred_sessions SET is_stale = TRUE WHERE path_digest = ?",
        ):
            ledger.executemany(statement, rows)
        ledger.execute("DELETE FROM fired_triggers")
