"""The effect of a hook event on the ledger, and the notice that it may call for."""

import contextlib
import os
from typing import NamedTuple
from zlib import crc32

from gitmeter.attribution.declarations import carry_declaration
from gitmeter.attribution.precedence import get_current_binding
from gitmeter.attribution.prompt_advice import AdviceKind, get_advice
from gitmeter.core.filesystem import read_optional_file, write_file_atomically
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.repository import (
    Repository,
    find_main_worktree,
    get_current_branch,
    is_shared_branch,
)
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.declarations import end_session_bindings
from gitmeter.ledger.hook_state import (
    mark_notice_shown,
    pop_process_session,
    record_hook_event,
    set_process_session,
)
from gitmeter.model.declarations import Binding
from gitmeter.model.hook_events import HookEvent, HookEventKind
from gitmeter.operations.budget_checks import BudgetNotice
from gitmeter.operations.client_processes import get_process_key
from gitmeter.operations.hook_installation import NOTICE_MARKS_FILENAME, has_hooks
from gitmeter.workspace import UnmeasuredReason, Workspace, get_unmeasured_reason, sync_workspace

MAX_NOTICE_MARKS = 50


class UnmeasuredNotice(NamedTuple):
    reason: UnmeasuredReason


class BranchNotice(NamedTuple):
    kind: AdviceKind
    branch: str
    binding: Binding | None  # now in force


class CarryNotice(NamedTuple):
    binding: Binding


type Notice = UnmeasuredNotice | BranchNotice | CarryNotice | BudgetNotice


def register_event(ledger: Ledger, repository: Repository, event: HookEvent) -> Workspace:
    """Sync the workspace and, if it is measured, record that the event's session ran in it."""
    workspace = sync_workspace(ledger, repository, is_command=False)
    if workspace.clone and workspace.measured_since_ms is not None:
        record_hook_event(ledger, workspace.clone.clone_id, event, get_current_time_ms())
    return workspace


def apply_event(ledger: Ledger, workspace: Workspace, event: HookEvent) -> Notice | None:
    """Apply `event`, for which `register_event` has returned `workspace`."""
    if workspace.clone is None or workspace.measured_since_ms is None:
        if event.kind in (HookEventKind.PROMPT, HookEventKind.SESSION_START):
            return _create_unmeasured_notice(ledger, workspace, event.session_id)
        return None
    if event.kind is HookEventKind.PROMPT and event.is_from_user:
        return _apply_advice(ledger, workspace.repository, workspace.clone, event.session_id)
    if event.kind in (HookEventKind.SESSION_START, HookEventKind.SESSION_END):
        return _track_client_process(ledger, workspace.clone, event)
    return None


def _create_unmeasured_notice(
    ledger: Ledger, workspace: Workspace, session_id: str
) -> UnmeasuredNotice | None:
    """Return a notice once per session, and only in a clone that has hooks of its own.

    There may be no ledger, so the sessions are marked in a file in the common directory.
    """
    repository = workspace.repository
    worktrees = (find_main_worktree(repository), repository.worktree_root)
    if not any(has_hooks(worktree) for worktree in worktrees if worktree):
        return None
    path = os.path.join(repository.common_directory, NOTICE_MARKS_FILENAME)
    session_mark = b"%08x" % crc32(session_id.encode(errors="replace"))
    with contextlib.suppress(OSError):
        marks = (read_optional_file(path) or b"").split()
        if session_mark in marks:
            return None
        write_file_atomically(path, b"\n".join([*marks[-MAX_NOTICE_MARKS:], session_mark]))
    return UnmeasuredNotice(get_unmeasured_reason(ledger, workspace))


def _apply_advice(
    ledger: Ledger, repository: Repository, clone: Clone, session_id: str
) -> BranchNotice | None:
    branch = get_current_branch(repository)
    if branch is None or get_advice(ledger, clone, session_id, branch) is None:
        return None  # without waiting for the write lock
    with Transaction(ledger):
        advice = get_advice(ledger, clone, session_id, branch)
        if advice is None:
            return None
        if advice.kind in (AdviceKind.SWITCH_TASK, AdviceKind.END_TASK):
            end_session_bindings(ledger, clone.repository, session_id, get_current_time_ms())
        if advice.notice_key:
            mark_notice_shown(ledger, clone.clone_id, advice.notice_key)
    # origin/HEAD is checked after marking, so that later prompts there take the fast path.
    if advice.kind is AdviceKind.ASK_FOR_TASK and is_shared_branch(repository, branch):
        return None
    return BranchNotice(advice.kind, branch, get_current_binding(ledger, clone, session_id, branch))


def _track_client_process(ledger: Ledger, clone: Clone, event: HookEvent) -> CarryNotice | None:
    """Store the session of each client process, since no payload names the previous session."""
    if event.process_id is None:
        return None
    process_key = get_process_key(event.process_id)
    is_start = event.kind is HookEventKind.SESSION_START
    with Transaction(ledger):
        previous_session_id = pop_process_session(ledger, process_key)
        if is_start or event.has_next_session:
            set_process_session(ledger, process_key, clone.clone_id, event.session_id)
        if not (is_start and event.continues_previous_session and previous_session_id):
            return None
        binding = carry_declaration(ledger, clone, previous_session_id, event.session_id)
    return CarryNotice(binding) if binding else None
