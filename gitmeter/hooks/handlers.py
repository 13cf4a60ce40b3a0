"""The replies to events that the fast path does not cover."""

import os
import sqlite3
from contextlib import suppress

from gitmeter.git.repository import Repository, discover_repository
from gitmeter.hooks import background
from gitmeter.hooks.fast_path import PROMPT_TIMEOUT_SECONDS
from gitmeter.hooks.ledger_access import open_hook_ledger
from gitmeter.ledger.budgets import list_budgets
from gitmeter.ledger.connection import Ledger, has_ledger
from gitmeter.model.hook_events import HookEvent, HookEventKind, HookReply
from gitmeter.operations.budget_checks import check_budgets
from gitmeter.operations.current_work import find_workspace_work
from gitmeter.operations.session_events import Notice, apply_event, register_event
from gitmeter.operations.session_files import get_session_files

EVENT_TIMEOUT_SECONDS = 3.0
TURN_END_DELAY_SECONDS = 1.0  # a turn's last response can reach the disk just after its hook


def handle_event(event: HookEvent) -> HookReply | None:
    if has_ledger():
        _start_ingest(event)
    repository = discover_repository(event.directory) if os.path.isdir(event.directory) else None
    if repository is None:
        return None
    is_prompt = event.kind is HookEventKind.PROMPT
    ledger = open_hook_ledger(
        event.directory,
        lock_timeout_seconds=PROMPT_TIMEOUT_SECONDS if is_prompt else EVENT_TIMEOUT_SECONDS,
        # No later event can make up for a missed carry.
        migration_timeout_seconds=EVENT_TIMEOUT_SECONDS if event.continues_previous_session else 0,
    )
    notices = _collect_notices(ledger, repository, event) if ledger else []
    if not notices:
        return None
    from gitmeter.output.hook_messages import build_notice_reply

    return build_notice_reply(notices, event.command_prefix)


def _start_ingest(event: HookEvent) -> None:
    files = get_session_files(event)
    if event.kind is HookEventKind.TURN_END:
        background.start_background_ingest(
            TURN_END_DELAY_SECONDS, event.directory, "session", files
        )
    elif event.kind in (HookEventKind.SESSION_START, HookEventKind.SESSION_END):
        background.start_background_ingest(0.0, event.directory, "all", files)


def _collect_notices(ledger: Ledger, repository: Repository, event: HookEvent) -> list[Notice]:
    """Apply `event` first, since it may move the session to a task with another budget."""
    workspace = register_event(ledger, repository, event)
    notices = [apply_event(ledger, workspace, event)]
    is_checked = event.kind in (HookEventKind.PROMPT, HookEventKind.TOOL_BATCH)
    if is_checked and workspace.clone and list_budgets(ledger, workspace.clone.repository):
        work = find_workspace_work(ledger, workspace, event.session_id)
        with suppress(sqlite3.OperationalError):  # a warning that is not marked comes later
            notices.append(check_budgets(ledger, work, event) if work else None)
    return [notice for notice in notices if notice is not None]
