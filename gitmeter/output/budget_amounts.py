"""Costs against limits. The status line imports this."""

from gitmeter.core.money import PICODOLLARS_PER_DOLLAR
from gitmeter.model.budgets import BudgetUsage, ScopeCost
from gitmeter.output.formatting import format_dollars


def format_limit(picodollars: int) -> str:
    """Format a limit exactly, as in $20, $20.50 or $0.005."""
    dollars, fraction = divmod(picodollars, PICODOLLARS_PER_DOLLAR)
    decimals = f"{fraction:012}".rstrip("0")
    return f"${dollars:,}.{decimals:0<2}" if decimals else f"${dollars:,}"


def format_scope_cost(spent: ScopeCost) -> str:
    """Format a cost, with "+" if unpriced calls make it a lower bound."""
    return format_dollars(spent.cost) + ("+" if spent.is_lower_bound else "")


def format_budget_usage(usage: BudgetUsage) -> str:
    return f"{format_scope_cost(usage.spent)} of {format_limit(usage.budget.limit)}"
