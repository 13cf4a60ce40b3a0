"""The cost of a task, ticket, session or period, by the query that reports use."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.settings import read_settings
from gitmeter.ledger import cost_cache
from gitmeter.ledger.clones import Clone, list_clones
from gitmeter.ledger.connection import Ledger, ReadTransaction, Transaction
from gitmeter.ledger.cost_cache import CachedCost
from gitmeter.model.budgets import Budget, BudgetUsage, CostScope, ScopeCost
from gitmeter.model.records import sum_records
from gitmeter.operations.current_work import are_costs_current, get_cached_costs
from gitmeter.operations.settings import create_calendar
from gitmeter.reports.periods import Calendar, Period
from gitmeter.reports.query import AxisFilter, Query, load_usage_records


def create_clone_calendar(common_directory: str) -> Calendar:
    return create_calendar(read_settings(r"^meter\.timezone$", common_directory))


def compute_budget_usages(
    ledger: Ledger, repository_id: str, budgets: list[Budget], calendar: Calendar
) -> list[BudgetUsage]:
    return [
        BudgetUsage(budget, compute_scope_cost(ledger, repository_id, budget.scope, calendar))
        for budget in budgets
    ]


def compute_scope_cost(
    ledger: Ledger, repository_id: str, scope: CostScope, calendar: Calendar
) -> ScopeCost:
    period = Period()
    if scope.kind == "period":
        period = calendar.parse_period(None, None, "today" if scope.name == "day" else scope.name)
    return _query_cost(ledger, Query(calendar, repository_id, period), scope)


def _query_cost(ledger: Ledger, query: Query, scope: CostScope) -> ScopeCost:
    filters: tuple[AxisFilter, ...] = ()
    if scope.kind == "declaration":
        filters = AxisFilter("task", (scope.name,)), AxisFilter("ticket", (scope.ticket or None,))
    elif scope.kind != "period":
        filters = (AxisFilter(scope.kind, (scope.name,)),)
    totals = sum_records(load_usage_records(ledger, query._replace(filters=filters), only_axes=()))
    period = query.period
    return ScopeCost(totals.cost or 0, totals.unpriced_count > 0, period.start_ms, period.end_ms)


def load_current_costs(
    ledger: Ledger, clone: Clone, scopes: list[CostScope]
) -> dict[CostScope, ScopeCost]:
    """Return the cost of each of `scopes`, from the cache if all are current there."""
    cached_costs = get_cached_costs(ledger, clone)
    if are_costs_current(cached_costs, scopes):
        return {scope: cached_costs[scope].spent for scope in scopes}
    return update_cached_costs(ledger, clone, scopes)


def update_cached_costs(
    ledger: Ledger, clone: Clone, scopes: Iterable[CostScope]
) -> dict[CostScope, ScopeCost]:
    """Compute the cost of each of `scopes`, and cache it unless the ledger is locked."""
    scopes = set(scopes)
    calendar = Calendar()
    if any(scope.kind == "period" for scope in scopes):
        calendar = create_clone_calendar(clone.path)
    with suppress(sqlite3.OperationalError):
        cost_cache.enable_cost_versions(ledger)
    with ReadTransaction(ledger):
        versions = cost_cache.get_cost_versions(ledger)
        costs = {
            scope: compute_scope_cost(ledger, clone.repository, scope, calendar) for scope in scopes
        }
    now_ms = get_current_time_ms()
    rows = [CachedCost(clone.clone_id, scope, spent, now_ms) for scope, spent in costs.items()]
    _save_unless_locked(ledger, rows, versions)
    return costs


def update_outdated_costs(ledger: Ledger) -> None:
    """Recompute the cached costs that have changed, which other sessions may be showing."""
    now_ms = get_current_time_ms()
    if all(cached.is_current for cached in cost_cache.list_cached_costs(ledger, now_ms)):
        return
    with suppress(sqlite3.OperationalError):
        cost_cache.prune_cached_costs(ledger, now_ms)
    rows, calendar = [], Calendar()
    with ReadTransaction(ledger):
        versions = cost_cache.get_cost_versions(ledger)
        repository_ids = {clone.clone_id: clone.repository for clone in list_clones(ledger)}
        for cached in cost_cache.list_cached_costs(ledger, now_ms):
            # A change of settings may have moved a period, so its own clone must request it.
            has_valid_bounds = cached.has_current_attribution or cached.scope.kind != "period"
            if has_valid_bounds and not cached.is_current:
                period = Period(start_ms=cached.spent.start_ms, end_ms=cached.spent.end_ms)
                query = Query(calendar, repository_ids[cached.clone_id], period)
                rows.append(cached._replace(spent=_query_cost(ledger, query, cached.scope)))
    _save_unless_locked(ledger, rows, versions)


def _save_unless_locked(
    ledger: Ledger, rows: list[CachedCost], versions: dict[str, int] | None
) -> None:
    if rows and versions:
        with suppress(sqlite3.OperationalError), Transaction(ledger):
            cost_cache.save_cached_costs(ledger, rows, versions)
