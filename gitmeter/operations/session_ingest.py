"""Ingesting for one running session, without waiting for a long ingest."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitmeter.core.locking import INGEST_LOCK, POLL_INTERVAL_SECONDS, acquire_lock
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger.connection import Ledger, Transaction, has_ledger
from gitmeter.ledger.cost_cache import SourceState, get_source_state, save_source_state
from gitmeter.model.hook_events import HookEvent
from gitmeter.operations.session_files import (
    SessionFiles,
    get_session_files,
    has_new_calls,
    read_source_state,
)
from gitmeter.workspace import Workspace

LOCK_TIMEOUT_SECONDS = 2.0  # long enough for another session's ingest, but not for a first one


@contextmanager
def acquire_ingest_lock_briefly() -> Iterator[bool]:
    """Yield True with the ingest lock held, or False if it stays busy or the ledger is erased."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        with acquire_lock(INGEST_LOCK) as is_acquired:
            if is_acquired or time.monotonic() > deadline:
                yield is_acquired and has_ledger()
                return
        time.sleep(POLL_INTERVAL_SECONDS)


def ingest_session(ledger: Ledger, clone_id: str, files: SessionFiles) -> None:
    """Ingest the session's files. Do nothing if another process keeps the ledger locked."""
    with suppress(sqlite3.OperationalError), acquire_ingest_lock_briefly() as is_acquired:
        if is_acquired:
            from gitmeter.operations.ingest import update_ledger_for_session

            state = read_source_state(files)
            update_ledger_for_session(ledger, files.client, files.source_path)
            record_ingested_state(ledger, clone_id, files.session_id, state)


def ingest_new_session_calls(ledger: Ledger, workspace: Workspace, event: HookEvent) -> None:
    """Run `ingest_session` for the session of `event`, if its files may have new calls."""
    if workspace.clone and workspace.measured_since_ms is not None:
        clone_id, files = workspace.clone.clone_id, get_session_files(event)
        if has_new_calls(files, get_source_state(ledger, clone_id, files.session_id)):
            ingest_session(ledger, clone_id, files)


def record_ingested_state(
    ledger: Ledger, clone_id: str, session_id: str, state: SourceState
) -> None:
    """Store `state`, which must have been read before the ingest began."""
    with Transaction(ledger):
        save_source_state(ledger, clone_id, session_id, state, get_current_time_ms())
