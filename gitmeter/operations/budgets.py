"""`budget`, from a terminal or from a prompt."""

from typing import NamedTuple

from gitmeter.clients.registry import get_current_session_id
from gitmeter.core.errors import GitmeterError
from gitmeter.git.repository import require_repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.budgets import add_budget, delete_budget, list_budgets
from gitmeter.ledger.connection import Ledger, Transaction, open_ledger
from gitmeter.ledger.hook_state import list_hook_worktrees
from gitmeter.model.budgets import Budget, BudgetUsage, CostScope
from gitmeter.operations.budget_requests import BudgetRequest
from gitmeter.operations.current_work import (
    CurrentWork,
    find_workspace_work,
    select_applicable_budgets,
)
from gitmeter.operations.hook_installation import restore_hooks
from gitmeter.operations.ingest import refresh_backup, update_ledger
from gitmeter.operations.scope_costs import compute_budget_usages, load_current_costs
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.reports.periods import Calendar
from gitmeter.workspace import (
    NotMeasuredError,
    Workspace,
    get_repository_id,
    get_unmeasured_reason,
    sync_workspace,
)


class BudgetResult(NamedTuple):
    usages: list[BudgetUsage]  # of the repository's budgets, or of the one that a query names
    added: BudgetUsage | None = None
    removed: Budget | None = None  # or replaced by `added`
    has_hooks: bool = True


class BudgetCommandResult(NamedTuple):
    budget_result: BudgetResult
    ingest_result: IngestResult


def run_budget_request(request: BudgetRequest, listener: ProgressListener) -> BudgetCommandResult:
    """Ingest, then apply `request` from a shell."""
    repository, ledger = require_repository(), open_ledger()
    calendar = create_calendar(load_settings())
    workspace = sync_workspace(ledger, repository)
    ingest_result = update_ledger(ledger, listener)
    result = apply_budget_request(ledger, workspace, request, get_current_session_id(), calendar)
    if result.added or result.removed:
        refresh_backup(ledger)
    return BudgetCommandResult(result, ingest_result)


def apply_budget_request(
    ledger: Ledger,
    workspace: Workspace,
    request: BudgetRequest,
    session_id: str | None,
    calendar: Calendar,
) -> BudgetResult:
    repository_id = get_repository_id(workspace)
    if request.limit is None and not request.should_remove:
        budgets = list_budgets(ledger, repository_id)
        if request.scope:
            budgets = _require_budgets(budgets, request.scope)
        return BudgetResult(compute_budget_usages(ledger, repository_id, budgets, calendar))

    work = find_workspace_work(ledger, workspace, session_id)
    if work is None and not (request.should_remove and request.scope):
        raise NotMeasuredError(get_unmeasured_reason(ledger, workspace))
    scope = request.scope or _require_task_scope(work)
    with Transaction(ledger):
        budgets = list_budgets(ledger, repository_id)
        select_budgets = _require_budgets if request.should_remove else _select_budgets
        removed = None
        for removed in select_budgets(budgets, scope):
            delete_budget(ledger, removed.budget_id)
        if work and request.limit is not None:
            budget = Budget(scope, request.limit, request.should_stop)
            if removed and removed.limit == request.limit:  # its warnings stay shown
                budget = removed._replace(should_stop=request.should_stop)
            add_budget(ledger, work.clone.clone_id, budget)
    restore_hooks(ledger)  # the tool hook exists only while a budget stops work
    budgets = list_budgets(ledger, repository_id)
    usages = compute_budget_usages(ledger, repository_id, budgets, calendar)
    if work is None:
        return BudgetResult(usages, removed=removed)
    # Fill the cache, so that the next prompt takes the fast path.
    applicable_budgets = select_applicable_budgets(budgets, work.binding)
    load_current_costs(ledger, work.clone, [budget.scope for budget in applicable_budgets])
    added = next((usage for usage in usages if usage.budget.scope.is_same_as(scope)), None)
    has_hooks = bool(list_hook_worktrees(ledger, work.clone.clone_id))
    return BudgetResult(usages, added, removed, has_hooks)


def _select_budgets(budgets: list[Budget], scope: CostScope) -> list[Budget]:
    """There are several for one scope only after two repositories have become one."""
    return [budget for budget in budgets if budget.scope.is_same_as(scope)]


def _require_budgets(budgets: list[Budget], scope: CostScope) -> list[Budget]:
    if selected_budgets := _select_budgets(budgets, scope):
        return selected_budgets
    raise GitmeterError(
        f'The {scope.kind} "{scope.name}" has no budget. Run `git meter budget` to list them.'
    )


def _require_task_scope(work: CurrentWork | None) -> CostScope:
    if work and work.binding and work.binding.task:
        return CostScope("task", work.binding.task)
    raise GitmeterError(
        "There is no current task. Declare one with `git meter task NAME`, "
        "or add --task, --ticket or --period."
    )
