"""The ordinary prompt or tool batch, which needs no reply. It imports little, for speed."""

import sqlite3

from gitmeter.attribution.prompt_advice import get_advice
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.dot_git import find_worktree
from gitmeter.ledger.budgets import list_budgets
from gitmeter.ledger.clones import Clone, get_open_interval_start
from gitmeter.ledger.connection import open_ledger, open_read_only_ledger
from gitmeter.ledger.hook_state import is_hook_event_recorded, record_hook_event
from gitmeter.model.hook_events import HookEvent, HookEventKind
from gitmeter.operations.current_work import (
    find_synced_clone,
    get_worktree_branch,
    get_worktree_work,
)

PROMPT_TIMEOUT_SECONDS = 0.25  # for the ledger's lock


def try_fast_path(event: HookEvent) -> bool:
    """Handle `event` and return True, or return False if it needs the full handler.

    The fast path applies if the ledger matches a measured clone's config, no advice is due, and
    the cached costs show that no budget calls for a reply.
    """
    worktree = find_worktree(event.directory)
    if worktree is None:
        return False
    ledger = open_read_only_ledger(PROMPT_TIMEOUT_SECONDS)
    if ledger is None:
        return False
    clone = find_synced_clone(ledger, worktree.common_directory)
    if clone is None or get_open_interval_start(ledger, clone.location_id) is None:
        return False
    if not is_hook_event_recorded(ledger, clone.clone_id, event):
        _record_event_unless_busy(clone, event)
    if event.kind is HookEventKind.PROMPT and event.is_from_user:
        branch = get_worktree_branch(worktree)
        if branch is not None and get_advice(ledger, clone, event.session_id, branch):
            return False
    if not list_budgets(ledger, clone.repository):
        return True
    from gitmeter.operations.budget_checks import is_check_needed

    work = get_worktree_work(ledger, clone, worktree, event.session_id)
    return not is_check_needed(ledger, work, event)


def _record_event_unless_busy(clone: Clone, event: HookEvent) -> None:
    try:
        ledger = open_ledger(timeout_seconds=PROMPT_TIMEOUT_SECONDS)
        record_hook_event(ledger, clone.clone_id, event, get_current_time_ms())
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:  # otherwise the next hook records it
            raise
