"""Whether a hook must warn or stop. The prompt hook's fast path imports this."""

from typing import NamedTuple

from gitmeter.ledger.budgets import claim_warning, list_budgets
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.cost_cache import get_source_state
from gitmeter.model.budgets import Budget, BudgetUsage
from gitmeter.model.hook_events import HookEvent, HookEventKind
from gitmeter.operations.current_work import (
    CurrentWork,
    are_costs_current,
    get_cached_costs,
    select_applicable_budgets,
)
from gitmeter.operations.session_files import get_session_files, has_new_calls


class BudgetNotice(NamedTuple):
    usages: list[BudgetUsage]
    is_stop: bool


def is_check_needed(ledger: Ledger, work: CurrentWork, event: HookEvent) -> bool:
    """Return False if the cached costs prove that `check_budgets` would return None."""
    budgets = _list_checked_budgets(ledger, work, event)
    if not budgets:
        return False
    cached_costs = get_cached_costs(ledger, work.clone)
    if not are_costs_current(cached_costs, [budget.scope for budget in budgets]):
        return True
    usages = [BudgetUsage(budget, cached_costs[budget.scope].spent) for budget in budgets]
    return _find_notice(usages, event) is not None or _needs_ingest(ledger, work, event)


def check_budgets(ledger: Ledger, work: CurrentWork, event: HookEvent) -> BudgetNotice | None:
    """Return the budgets that stop `event`, or else the warnings that are due, marked as shown."""
    budgets = _list_checked_budgets(ledger, work, event)
    if not budgets:
        return None
    from gitmeter.operations.scope_costs import load_current_costs

    if _needs_ingest(ledger, work, event):
        from gitmeter.operations.session_ingest import ingest_session

        ingest_session(ledger, work.clone.clone_id, get_session_files(event))
    costs = load_current_costs(ledger, work.clone, [budget.scope for budget in budgets])
    notice = _find_notice([BudgetUsage(budget, costs[budget.scope]) for budget in budgets], event)
    if notice is None or notice.is_stop:
        return notice
    usages = [usage for usage in notice.usages if claim_warning(ledger, usage, event.is_from_user)]
    return notice._replace(usages=usages) if usages else None


def _list_checked_budgets(ledger: Ledger, work: CurrentWork, event: HookEvent) -> list[Budget]:
    budgets = select_applicable_budgets(list_budgets(ledger, work.clone.repository), work.binding)
    if event.kind is HookEventKind.TOOL_BATCH:
        return [budget for budget in budgets if budget.should_stop]
    return budgets if event.kind is HookEventKind.PROMPT and not event.is_notification else []


def _needs_ingest(ledger: Ledger, work: CurrentWork, event: HookEvent) -> bool:
    """A prompt needs one after an interrupted turn, whose end no hook reports."""
    if event.kind is HookEventKind.TOOL_BATCH:
        return True
    ingested_state = get_source_state(ledger, work.clone.clone_id, event.session_id)
    return has_new_calls(get_session_files(event), ingested_state)


def _find_notice(usages: list[BudgetUsage], event: HookEvent) -> BudgetNotice | None:
    if stopping_usages := [usage for usage in usages if usage.is_stopping]:
        return BudgetNotice(stopping_usages, is_stop=True)
    due_usages = [usage for usage in usages if usage.is_warning_due(event.is_from_user)]
    if due_usages and event.kind is HookEventKind.PROMPT:
        return BudgetNotice(due_usages, is_stop=False)
    return None
