"""What `budget`, `status` and the hooks say about budgets. Hooks import this, so no typer."""

import shlex
from typing import TYPE_CHECKING

from gitmeter.core.money import PICODOLLARS_PER_DOLLAR, convert_to_dollars
from gitmeter.model.budgets import BudgetUsage, CostScope
from gitmeter.output.budget_amounts import format_limit
from gitmeter.output.formatting import format_dollars

if TYPE_CHECKING:
    from gitmeter.operations.budget_checks import BudgetNotice
    from gitmeter.operations.budgets import BudgetResult

MAX_BUDGETS_PER_LINE = 5
_PERIOD_LABELS = {"day": "today", "week": "this week", "month": "this month"}


def describe_budget_usage(usage: BudgetUsage) -> str:
    """Return a sentence such as 'Budget for task "login": $14.20 of $20 (71%).'"""
    budget, spent = usage
    cost = ("at least " if spent.is_lower_bound else "") + format_dollars(spent.cost)
    percent = spent.cost * 100 // budget.limit
    clauses = [f"{cost} of {format_limit(budget.limit)} ({percent:,}%)"]
    if usage.is_exceeded:
        clauses.append("exceeded, so work is stopped" if budget.should_stop else "exceeded")
    elif budget.should_stop:
        clauses.append("stops work at the limit")
    sentence = f"Budget for {_describe_scope(budget.scope)}: {', '.join(clauses)}."
    if spent.is_lower_bound:
        sentence += " The cost is a lower bound, since some calls have no price."
    return sentence


def describe_budget_result(result: BudgetResult, command_prefix: str = "git meter") -> list[str]:
    added, removed = result.added, result.removed
    if added:
        lines = [describe_budget_usage(added)]
        if removed and removed.should_stop and not added.budget.should_stop:
            command = _format_set_command(added, added.budget.limit, command_prefix)
            lines.append(f"It now only warns. To stop work again, run `{command}`.")
        if not result.has_hooks:
            lines.append("This clone has no hooks to warn or stop; `git meter on` installs them.")
        return lines
    if removed:
        return [
            f"Removed the {format_limit(removed.limit)} budget for {_label_scope(removed.scope)}."
        ]
    if not result.usages:
        return [f"No budget. Set one for the current task with `{command_prefix} budget AMOUNT`."]
    return list(map(describe_budget_usage, result.usages))


def describe_budget_result_line(result: BudgetResult, command_prefix: str) -> str:
    """Return the result on one line, with the budgets that are closest to their limits."""
    usages = sorted(result.usages, key=lambda usage: -usage.spent.cost / usage.budget.limit)
    lines = describe_budget_result(result._replace(usages=usages), command_prefix)
    if (omitted_count := len(lines) - MAX_BUDGETS_PER_LINE) > 0:
        lines[MAX_BUDGETS_PER_LINE:] = [
            f"In a terminal, `git meter budget` lists {omitted_count} more."
        ]
    return " ".join(lines)


def describe_budget_notice(notice: BudgetNotice, command_prefix: str) -> str:
    sentences = []
    for usage in notice.usages:
        sentences.append(describe_budget_usage(usage))
        if notice.is_stop:
            command = _format_set_command(usage, _suggest_limit(usage), command_prefix)
            sentences.append(f"To go on, raise it: `{command}`.")
    return " ".join(sentences)


def build_budgets_json(usages: list[BudgetUsage]) -> list[dict[str, object]]:
    return [
        {
            **dict.fromkeys(("task", "ticket", "period")),
            usage.budget.scope.kind: usage.budget.scope.name,
            "limit_usd": convert_to_dollars(usage.budget.limit),
            "cost_usd": convert_to_dollars(usage.spent.cost),
            "exceeded": usage.is_exceeded,
            "stop": usage.budget.should_stop,
            "lower_bound": usage.spent.is_lower_bound,
        }
        for usage in usages
    ]


def _describe_scope(scope: CostScope) -> str:
    """Name the calls that count now, which for a period are those of the current one."""
    return _PERIOD_LABELS[scope.name] if scope.kind == "period" else _label_scope(scope)


def _label_scope(scope: CostScope) -> str:
    if scope.kind == "period":
        return f"each {scope.name}"
    return f'task "{scope.name}"' if scope.kind == "task" else f"ticket {scope.name}"


def _suggest_limit(usage: BudgetUsage) -> int:
    """Return the cost and half as much again, rounded up to whole dollars."""
    return -(-usage.spent.cost * 3 // (2 * PICODOLLARS_PER_DOLLAR)) * PICODOLLARS_PER_DOLLAR


def _format_set_command(usage: BudgetUsage, limit: int, command_prefix: str) -> str:
    scope = usage.budget.scope
    amount = format_limit(limit).removeprefix("$").replace(",", "")
    separator = "=" if scope.name.startswith("-") else " "
    option = f"--{scope.kind}{separator}{shlex.quote(scope.name)}"
    return f"{command_prefix} budget {amount} {option} --stop"
