"""The arguments of `budget`, from a terminal or from a prompt."""

from typing import NamedTuple

from gitmeter.core.errors import UsageError
from gitmeter.core.money import PICODOLLARS_PER_DOLLAR
from gitmeter.core.names import validate_name
from gitmeter.model.budgets import BUDGET_PERIODS, CostScope

MAX_LIMIT_DOLLARS = 1_000_000


class BudgetOptions(NamedTuple):
    """The arguments as the user typed them."""

    amount: str | None = None
    task: str | None = None
    ticket: str | None = None
    period: str | None = None
    stop: bool = False
    remove: bool = False
    check: bool = False


class BudgetRequest(NamedTuple):
    scope: CostScope | None  # None: the current task for a change, and otherwise all budgets
    limit: int | None  # in picodollars; None unless a budget is to be set
    should_stop: bool
    should_remove: bool


def parse_budget_options(options: BudgetOptions) -> BudgetRequest:
    if options.remove and (options.amount is not None or options.stop or options.check):
        raise UsageError("--remove takes no AMOUNT, --stop or --check. Drop one or the other.")
    if options.check and options.amount is not None:
        raise UsageError("--check takes no AMOUNT. Set the budget first, then check it.")
    if options.stop and options.amount is None:
        raise UsageError("--stop requires an AMOUNT, as in `git meter budget 20 --stop`.")
    limit = None if options.amount is None else _parse_limit(options.amount)
    return BudgetRequest(_parse_scope(options), limit, options.stop, options.remove)


def _parse_scope(options: BudgetOptions) -> CostScope | None:
    if [options.task, options.ticket, options.period].count(None) < 2:
        raise UsageError("--task, --ticket and --period are mutually exclusive. Give one of them.")
    if options.task is not None:
        return CostScope("task", validate_name(options.task, "--task"))
    if options.ticket is not None:
        return CostScope("ticket", validate_name(options.ticket, "--ticket"))
    if options.period is None:
        return None
    period = "day" if options.period == "today" else options.period  # as `report` names it
    if period not in BUDGET_PERIODS:
        raise UsageError(f'Invalid --period "{period}": expected day, week or month.')
    return CostScope("period", period)


def _parse_limit(text: str) -> int:
    from gitmeter.core.amounts import parse_dollars

    dollars = parse_dollars(text, "amount")
    limit = int(dollars * PICODOLLARS_PER_DOLLAR)
    if limit == 0:
        raise UsageError(
            f'Invalid amount "{text}": expected more than 0. A shell turns $20 into 0, so write '
            "20. To delete a budget, use --remove."
        )
    if dollars > MAX_LIMIT_DOLLARS:
        raise UsageError(f'Invalid amount "{text}": expected at most {MAX_LIMIT_DOLLARS} dollars.')
    return limit
