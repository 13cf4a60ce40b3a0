"""Calls whose stream failed, and which their session's cumulative usage therefore omits."""

from collections.abc import Iterable

from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.model.calls import ConsentedContext


def save_interrupted_calls(ledger: Ledger, context: ConsentedContext, keys: list[int]) -> None:
    ledger.executemany(
        "INSERT OR IGNORE INTO interrupted_calls (session_id, call_key, clone_id) VALUES (?, ?, ?)",
        [(context.session_id, key, context.clone_id) for key in keys],
    )


def load_interrupted_keys(ledger: Ledger, session_ids: Iterable[str]) -> dict[str, set[int]]:
    """Return the keys of interrupted calls, for those of `session_ids` that have any."""
    statement = "SELECT session_id, call_key FROM interrupted_calls WHERE session_id IN ({})"
    keys_by_session: dict[str, set[int]] = {}
    for session_id, key in execute_in_batches(ledger, statement, session_ids):
        keys_by_session.setdefault(session_id, set()).add(key)
    return keys_by_session
