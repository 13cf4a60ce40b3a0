"""`git meter budget`."""

from typing import Annotated

from typer import Argument, Exit, Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.budget_requests import BudgetOptions, parse_budget_options
from gitmeter.operations.budgets import run_budget_request
from gitmeter.output.budgets import build_budgets_json, describe_budget_result
from gitmeter.output.ingest import list_ingest_notices

HELP_GROUP = HelpGroup.MEASURING
EXIT_BUDGET_EXCEEDED = 4


def run_command(
    amount: Annotated[
        str | None, Argument(metavar="[AMOUNT]", help="The limit in dollars, such as 20 or 20.50.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="NAME", help="For this task, not the current one.")
    ] = None,
    ticket: Annotated[
        str | None, Option("--ticket", metavar="REF", help="For all tasks of this ticket.")
    ] = None,
    period: Annotated[
        str | None,
        Option("--period", metavar="PERIOD", help="For the repository in each day, week or month."),
    ] = None,
    stop: Annotated[
        bool, Option("--stop", help="At the limit, end the turn and refuse further prompts.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Delete the budget.")] = False,
    check: Annotated[bool, Option("--check", help="Exit 4 if a budget is exceeded.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Set a budget in dollars, or list the budgets.

    A budget covers all sessions, clients and clones of the repository. The prompt hook warns once
    at 80% and once at 100%. Setting a budget again replaces it.

    Examples:
      git meter budget 20
      git meter budget 50 --ticket ABC-1 --stop
      git meter budget 300 --period month
      git meter budget --check
    """
    request = parse_budget_options(BudgetOptions(amount, task, ticket, period, stop, remove, check))
    is_query = amount is None and not remove
    with show_progress(wait_for_lock=is_query) as listener:
        result, ingest_result = run_budget_request(request, listener)
    print_notices(list_ingest_notices(ingest_result))
    document = {"budgets": build_budgets_json(result.usages)}
    print_result(as_json, document, describe_budget_result(result))
    if check and any(usage.is_exceeded for usage in result.usages):
        raise Exit(EXIT_BUDGET_EXCEEDED)
