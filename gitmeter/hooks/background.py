"""Ingests that outlive the hook, and the client, that started them."""

import contextlib
import os
import time

from gitmeter.core.errors import GitmeterError
from gitmeter.core.locking import INGEST_LOCK, QUEUE_LOCK, acquire_lock, wait_silently
from gitmeter.git.repository import discover_repository
from gitmeter.ledger.budgets import list_budgets
from gitmeter.ledger.connection import Ledger, has_ledger, open_ledger
from gitmeter.ledger.cost_cache import get_cost_versions
from gitmeter.operations.background_process import IngestMode, spawn_ingest
from gitmeter.operations.current_work import CurrentWork, find_workspace_work
from gitmeter.operations.session_files import SessionFiles, read_source_state
from gitmeter.operations.session_ingest import acquire_ingest_lock_briefly, record_ingested_state
from gitmeter.workspace import sync_workspace


def start_background_ingest(
    delay_seconds: float,
    directory: str,
    mode: IngestMode = "all",
    files: SessionFiles | None = None,
) -> None:
    """Start a detached process that calls `run_background_ingest`."""
    spawn_ingest(delay_seconds, directory, mode, files)


def run_background_ingest(
    delay_seconds: float, directory: str, mode: str = "all", files: SessionFiles | None = None
) -> None:
    """Sync the clone at `directory`, ingest, and update the cached costs.

    Behind a long ingest, one process waits and then reads every source, for all that gave up.
    """
    time.sleep(delay_seconds)
    if not has_ledger():
        return
    if files and mode != "all":
        with acquire_ingest_lock_briefly() as is_acquired:
            if is_acquired:
                _ingest_and_cache(directory, files, mode == "status-line", is_whole=False)
                return
    with contextlib.ExitStack() as queue_lock:
        if has_ledger() and queue_lock.enter_context(acquire_lock(QUEUE_LOCK)):
            with acquire_lock(INGEST_LOCK, wait_silently):
                queue_lock.close()
                _ingest_and_cache(directory, files, mode == "status-line", is_whole=True)


def _ingest_and_cache(
    directory: str, files: SessionFiles | None, is_for_status_line: bool, is_whole: bool
) -> None:
    from gitmeter.operations.ingest import update_ledger_for_session, update_ledger_with_lock_held

    ledger = open_ledger()
    work = _sync_work(ledger, directory, files.session_id if files else None)
    state = read_source_state(files) if files else None
    if is_whole or files is None:
        update_ledger_with_lock_held(ledger)
    elif os.path.isfile(files.source_path) or not is_for_status_line:
        update_ledger_for_session(ledger, files.client, files.source_path)
    has_readers = is_for_status_line or (work and list_budgets(ledger, work.clone.repository))
    if work and files and state and has_readers:
        from gitmeter.operations.scope_costs import load_current_costs
        from gitmeter.operations.status_line import list_status_line_scopes

        load_current_costs(ledger, work.clone, list_status_line_scopes(ledger, work))
        record_ingested_state(ledger, work.clone.clone_id, files.session_id, state)
    if get_cost_versions(ledger):
        from gitmeter.operations.scope_costs import update_outdated_costs

        update_outdated_costs(ledger)
    if is_for_status_line:
        from gitmeter.operations.status_line_files import release_refresh_lease

        release_refresh_lease()


def _sync_work(ledger: Ledger, directory: str, session_id: str | None) -> CurrentWork | None:
    with contextlib.suppress(GitmeterError):  # the other clones must still be ingested
        if repository := discover_repository(directory):
            workspace = sync_workspace(ledger, repository, is_command=False)
            return find_workspace_work(ledger, workspace, session_id)
    return None
