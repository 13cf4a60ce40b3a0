"""The lead session of calls whose own source does not name it."""

from collections.abc import Iterable

from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger


def propagate_lead_sessions(ledger: Ledger, session_ids: Iterable[str]) -> None:
    """Give the sub-agent and compaction calls of each teammate in `session_ids` its lead."""
    statement = "SELECT 1 FROM segments WHERE lead_session_id IS NOT NULL LIMIT 1"
    if not ledger.execute(statement).fetchall():
        return
    statement = """SELECT min(lead_session_id), session_id FROM segments
        WHERE session_id IN ({}) GROUP BY session_id HAVING count(lead_session_id)"""
    ledger.executemany(
        """UPDATE segments SET lead_session_id = ?
        WHERE session_id = ? AND lead_session_id IS NULL AND agent IN ('subagent', 'compaction')""",
        execute_in_batches(ledger, statement, session_ids),
    )
