"""Budgets. Each is stored under one clone, and applies to all clones of its repository."""

from gitmeter.ledger.connection import Ledger
from gitmeter.model.budgets import Budget, BudgetUsage, CostScope


def list_budgets(ledger: Ledger, repository: str) -> list[Budget]:
    """Return the budgets of `repository`, oldest first."""
    rows = ledger.execute(
        """SELECT kind, name, limit_picodollars, should_stop,
            budget_id, warned_percent, attended_warned_percent, warned_start_ms
        FROM budgets JOIN clones USING (clone_id) WHERE repository = ? ORDER BY budget_id""",
        (repository,),
    )
    return [
        Budget(CostScope(kind, name), limit, bool(should_stop), *columns)
        for kind, name, limit, should_stop, *columns in rows
    ]


def has_stop_budget(ledger: Ledger, repository: str) -> bool:
    return any(budget.should_stop for budget in list_budgets(ledger, repository))


def add_budget(ledger: Ledger, clone_id: str, budget: Budget) -> None:
    ledger.execute(
        """INSERT INTO budgets (clone_id, kind, name, limit_picodollars, should_stop,
            warned_percent, attended_warned_percent, warned_start_ms)
        VALUES (:clone_id, :kind, :name, :limit, :should_stop,
            :warned_percent, :attended_warned_percent, :warned_start_ms)""",
        {"clone_id": clone_id, **budget.scope._asdict(), **budget._asdict()},
    )


def delete_budget(ledger: Ledger, budget_id: int) -> None:
    ledger.execute("DELETE FROM budgets WHERE budget_id = ?", (budget_id,))


def claim_warning(ledger: Ledger, usage: BudgetUsage, is_attended: bool) -> bool:
    """Mark the warning of `usage` as shown. Return False if another process has done so."""
    cursor = ledger.execute(
        """UPDATE budgets SET
            attended_warned_percent = CASE WHEN :is_attended THEN :percent
                WHEN warned_start_ms = :start_ms THEN attended_warned_percent ELSE 0 END,
            warned_percent = :percent,
            warned_start_ms = :start_ms
        WHERE budget_id = :budget_id AND limit_picodollars = :limit AND (
            warned_start_ms != :start_ms
            OR :percent > CASE WHEN :is_attended THEN attended_warned_percent
                ELSE warned_percent END)""",
        {
            "budget_id": usage.budget.budget_id,
            "limit": usage.budget.limit,
            "percent": usage.warning_percent,
            "start_ms": usage.spent.start_ms,
            "is_attended": is_attended,
        },
    )
    return cursor.rowcount > 0
