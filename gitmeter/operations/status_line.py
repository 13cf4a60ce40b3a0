"""The figures of the status line. It runs every second, so it normally reads only cached costs."""

import sqlite3
from typing import Literal, NamedTuple

from gitmeter.core.site_packages import enable_site_packages
from gitmeter.git.dot_git import WorktreeFiles, find_worktree
from gitmeter.ledger.budgets import list_budgets
from gitmeter.ledger.clones import find_clones_at, get_open_interval_start
from gitmeter.ledger.connection import Ledger, has_ledger, open_ledger, open_read_only_ledger
from gitmeter.ledger.cost_cache import get_source_state
from gitmeter.model.budgets import Budget, BudgetUsage, CostScope, ScopeCost
from gitmeter.model.declarations import Binding
from gitmeter.model.status_lines import StatusLineInput
from gitmeter.operations.current_work import (
    CurrentWork,
    are_costs_current,
    find_synced_clone,
    find_workspace_work,
    get_cached_costs,
    get_worktree_work,
    select_applicable_budgets,
)
from gitmeter.operations.session_files import SessionFiles, get_session_files, read_source_state

LOCK_TIMEOUT_SECONDS = 0.1
TODAY = CostScope("period", "day")

type Unavailability = Literal["no-repository", "not-measured", "migrating", "error"]


class StatusLine(NamedTuple):
    binding: Binding | None
    task_cost: ScopeCost | None  # None without a task
    session_cost: ScopeCost | None  # this and the next are None outside a session
    today_cost: ScopeCost | None
    budget_usages: list[BudgetUsage]


def load_status_line(status_input: StatusLineInput) -> StatusLine | Unavailability:
    """Return the figures for a session, or for the branch if `status_input` names no session.

    If the session's files have grown, start an ingest whose result a later run shows.
    """
    for directory in (status_input.directory, status_input.start_directory):
        if worktree := find_worktree(directory):
            break
    else:
        return "no-repository"
    files = get_session_files(status_input)
    ledger = open_read_only_ledger(LOCK_TIMEOUT_SECONDS)
    if ledger is None:
        if not has_ledger():
            return "not-measured"
        _start_refresh(directory, files)
        return "migrating"
    work = _find_work(ledger, worktree, directory, files.session_id or None)
    if work is None:
        return "not-measured"
    budgets = _list_shown_budgets(ledger, work)
    costs = _load_costs(ledger, work, _list_scopes(work, budgets), directory, files)
    task_scope = _get_task_scope(work.binding)
    return StatusLine(
        work.binding,
        costs[task_scope] if task_scope else None,
        costs.get(CostScope("session", files.session_id)),
        costs.get(TODAY),
        [BudgetUsage(budget, costs[budget.scope]) for budget in budgets],
    )


def list_status_line_scopes(ledger: Ledger, work: CurrentWork) -> list[CostScope]:
    return _list_scopes(work, _list_shown_budgets(ledger, work))


def _find_work(
    ledger: Ledger, worktree: WorktreeFiles, directory: str, session_id: str | None
) -> CurrentWork | None:
    if clone := find_synced_clone(ledger, worktree.common_directory):
        if get_open_interval_start(ledger, clone.location_id) is None:
            return None
        return get_worktree_work(ledger, clone, worktree, session_id)
    may_be_submodule = "modules" in worktree.common_directory
    if not (may_be_submodule or find_clones_at(ledger, worktree.common_directory)):
        return None
    enable_site_packages()
    from gitmeter.git.repository import discover_repository
    from gitmeter.workspace import load_workspace, sync_workspace

    repository = discover_repository(directory)
    if repository is None:
        return None
    try:
        writable_ledger = open_ledger(timeout_seconds=LOCK_TIMEOUT_SECONDS)
        workspace = sync_workspace(writable_ledger, repository, is_command=False)
    except sqlite3.OperationalError:  # it is locked or not writable
        workspace = load_workspace(ledger, repository)
    return find_workspace_work(ledger, workspace, session_id)


def _list_shown_budgets(ledger: Ledger, work: CurrentWork) -> list[Budget]:
    budgets = select_applicable_budgets(list_budgets(ledger, work.clone.repository), work.binding)
    return [budget for budget in budgets if work.session_id or budget.scope.kind != "period"]


def _get_task_scope(binding: Binding | None) -> CostScope | None:
    if binding and binding.task:
        return CostScope("declaration", binding.task, binding.ticket or "")
    return None


def _list_scopes(work: CurrentWork, budgets: list[Budget]) -> list[CostScope]:
    scopes = [budget.scope for budget in budgets]
    if task_scope := _get_task_scope(work.binding):
        scopes.append(task_scope)
    return [*scopes, CostScope("session", work.session_id), TODAY] if work.session_id else scopes


def _load_costs(
    ledger: Ledger, work: CurrentWork, scopes: list[CostScope], directory: str, files: SessionFiles
) -> dict[CostScope, ScopeCost]:
    """Return the cached costs if they are current or about to be, and otherwise run the queries."""
    cached_costs = get_cached_costs(ledger, work.clone)
    is_usable = are_costs_current(cached_costs, scopes)
    if work.session_id:
        ingested_state = get_source_state(ledger, work.clone.clone_id, work.session_id)
        has_grown = read_source_state(files) != ingested_state
        if has_grown or not is_usable:
            # The refresh also completes queries for which the client would kill this process.
            was_running = not _start_refresh(directory, files)
            is_usable = (has_grown or was_running) and cached_costs.keys() >= set(scopes)
    if is_usable:
        return {scope: cached_costs[scope].spent for scope in scopes}
    enable_site_packages()
    from gitmeter.operations.scope_costs import update_cached_costs

    writable_ledger = open_ledger(timeout_seconds=LOCK_TIMEOUT_SECONDS)
    return update_cached_costs(writable_ledger, work.clone, scopes)


def _start_refresh(directory: str, files: SessionFiles) -> bool:
    """Start a background ingest and return True, unless a status line has one running."""
    from gitmeter.operations.status_line_files import acquire_refresh_lease

    if not acquire_refresh_lease():
        return False
    from gitmeter.operations.background_process import spawn_ingest

    spawn_ingest(0, directory, "status-line", files)
    return True
