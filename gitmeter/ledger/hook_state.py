"""What hooks store between runs.

The `record_*` functions read before they write, because a read takes no lock.
"""

import os

from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.session_directories import (
    is_session_directory_recorded,
    record_session_directory,
)
from gitmeter.model.hook_events import ClientDirectory, HookEvent


def _has_client_directory(ledger: Ledger, client: str, path: str) -> bool:
    query = "SELECT 1 FROM client_directories WHERE client = ? AND path = ?"
    return ledger.execute(query, (client, os.fsencode(path))).fetchone() is not None


def record_client_directory(ledger: Ledger, client: str, path: str) -> None:
    if not _has_client_directory(ledger, client, path):
        ledger.execute(
            "INSERT OR IGNORE INTO client_directories (client, path) VALUES (?, ?)",
            (client, os.fsencode(path)),
        )


def list_client_directories(ledger: Ledger) -> list[ClientDirectory]:
    rows = ledger.execute("SELECT client, path FROM client_directories")
    return [ClientDirectory(client, os.fsdecode(path)) for client, path in rows]


def add_hook_worktree(ledger: Ledger, clone_id: str, path: str) -> None:
    ledger.execute(
        "INSERT OR IGNORE INTO hook_worktrees (clone_id, path) VALUES (?, ?)",
        (clone_id, os.fsencode(path)),
    )


def list_hook_worktrees(ledger: Ledger, clone_id: str) -> list[str]:
    """Return the root of each worktree that should have hooks."""
    rows = ledger.execute("SELECT path FROM hook_worktrees WHERE clone_id = ?", (clone_id,))
    return [os.fsdecode(path) for (path,) in rows]


def clear_hook_worktrees(ledger: Ledger, clone_id: str) -> None:
    ledger.execute("DELETE FROM hook_worktrees WHERE clone_id = ?", (clone_id,))


def get_first_hook_ms(ledger: Ledger, clone_id: str, session_id: str) -> int | None:
    query = "SELECT first_ms FROM hook_sessions WHERE session_id = ? AND clone_id = ?"
    row = ledger.execute(query, (session_id, clone_id)).fetchone()
    return row[0] if row else None


def record_hook_session(ledger: Ledger, clone_id: str, session_id: str, time_ms: int) -> None:
    """Store `time_ms` as the time of the session's first hook in the clone, unless it has one."""
    if get_first_hook_ms(ledger, clone_id, session_id) is None:
        ledger.execute(
            "INSERT OR IGNORE INTO hook_sessions (session_id, clone_id, first_ms) VALUES (?, ?, ?)",
            (session_id, clone_id, time_ms),
        )


def is_hook_event_recorded(ledger: Ledger, clone_id: str, event: HookEvent) -> bool:
    """Return True if `record_hook_event` would write nothing."""
    if event.session_id and not (
        get_first_hook_ms(ledger, clone_id, event.session_id) is not None
        and is_session_directory_recorded(ledger, clone_id, event.session_id, event.directory)
    ):
        return False
    return all(
        _has_client_directory(ledger, event.client, path) for path in event.client_directories
    )


def record_hook_event(ledger: Ledger, clone_id: str, event: HookEvent, time_ms: int) -> None:
    """Store that the event's session ran in the clone, and where its client writes."""
    if event.session_id:
        record_hook_session(ledger, clone_id, event.session_id, time_ms)
        record_session_directory(ledger, clone_id, event.session_id, event.directory, time_ms)
    for path in event.client_directories:
        record_client_directory(ledger, event.client, path)


def pop_process_session(ledger: Ledger, process_key: str) -> str | None:
    """Delete and return the id of the session that a client process is in, or has just left."""
    query = "SELECT session_id FROM client_processes WHERE process_key = ?"
    row = ledger.execute(query, (process_key,)).fetchone()
    ledger.execute("DELETE FROM client_processes WHERE process_key = ?", (process_key,))
    return row[0] if row else None


def set_process_session(ledger: Ledger, process_key: str, clone_id: str, session_id: str) -> None:
    ledger.execute(
        """INSERT OR REPLACE INTO client_processes (process_key, clone_id, session_id)
        VALUES (?, ?, ?)""",
        (process_key, clone_id, session_id),
    )


def is_notice_shown(ledger: Ledger, clone_id: str, notice_key: str) -> bool:
    query = "SELECT 1 FROM shown_notices WHERE clone_id = ? AND notice_key = ?"
    return ledger.execute(query, (clone_id, notice_key)).fetchone() is not None


def mark_notice_shown(ledger: Ledger, clone_id: str, notice_key: str) -> None:
    ledger.execute(
        "INSERT OR IGNORE INTO shown_notices (clone_id, notice_key) VALUES (?, ?)",
        (clone_id, notice_key),
    )
