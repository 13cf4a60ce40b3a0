"""Budgets, and the costs that they limit. The prompt hook imports this."""

from typing import Literal, NamedTuple

type ScopeKind = Literal["task", "ticket", "period", "session", "declaration"]

BUDGET_PERIODS = ("day", "week", "month")
WARNING_PERCENTS = (80, 100)


class CostScope(NamedTuple):
    """A set of calls in one repository. A budget's kind is task, ticket or period."""

    kind: ScopeKind
    name: str  # a task, a ticket, one of BUDGET_PERIODS or a session id
    ticket: str = ""  # for a declaration: the calls of the task `name` that have this ticket

    def is_same_as(self, other: CostScope) -> bool:
        if self.kind == other.kind == "ticket":
            return self.name.casefold() == other.name.casefold()
        return self == other


class ScopeCost(NamedTuple):
    cost: int  # of the priced calls, in picodollars
    is_lower_bound: bool  # some calls are unpriced
    start_ms: int  # of a period; for another scope these two span all time
    end_ms: int


class Budget(NamedTuple):
    scope: CostScope
    limit: int  # in picodollars
    should_stop: bool
    budget_id: int = 0
    # The highest warning shown in the period that starts at `warned_start_ms`.
    warned_percent: int = 0  # in any session
    attended_warned_percent: int = 0  # in a session that a person attends
    warned_start_ms: int = 0


class BudgetUsage(NamedTuple):
    budget: Budget
    spent: ScopeCost

    @property
    def is_exceeded(self) -> bool:
        return self.spent.cost >= self.budget.limit

    @property
    def is_stopping(self) -> bool:
        return self.budget.should_stop and self.is_exceeded

    @property
    def warning_percent(self) -> int:
        """The highest of WARNING_PERCENTS that the cost has reached, or 0."""
        reached = [p for p in WARNING_PERCENTS if self.spent.cost * 100 >= self.budget.limit * p]
        return max(reached, default=0)

    def is_warning_due(self, is_attended: bool) -> bool:
        """A headless run may not show its warning, so that does not count for an attended one."""
        budget = self.budget
        warned_percent = budget.attended_warned_percent if is_attended else budget.warned_percent
        is_same_period = budget.warned_start_ms == self.spent.start_ms
        return self.warning_percent > (warned_percent if is_same_period else 0)
