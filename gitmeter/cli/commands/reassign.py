"""`git meter reassign`."""

from typing import Annotated

from typer import Option

from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.reassign import parse_target, reassign_calls
from gitmeter.output.corrections import build_reassignment_document, describe_reassignment
from gitmeter.output.queries import list_query_notices

HELP_GROUP = HelpGroup.CORRECTING


@add_filter_options
def run_command(
    filters: FilterOptions,
    to_task: Annotated[
        str | None,
        Option("--to", metavar="NAME", help="The new task, with its ticket if it has exactly one."),
    ] = None,
    to_ticket: Annotated[
        str | None,
        Option("--to-ticket", metavar="REF", help="The new ticket. Alone, it keeps the tasks."),
    ] = None,
    to_none: Annotated[bool, Option("--to-none", help="Give the calls no task.")] = False,
    is_dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would move, and change nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Move past calls to another task or ticket.

    This moves the calls that `report` shows with the same filters, of which at least one is
    required. With only --task or --ticket, it renames the matching declarations too.

    Examples:
      git meter reassign --unattributed --branch main --to chores
      git meter reassign --ticket ABC-31 --to-ticket ABC-13
      git meter reassign --session 3f2a --since 2027-01-19T14:00 --to payments
    """
    target = parse_target(to_task, to_ticket, to_none)
    with show_progress() as listener:
        result = reassign_calls(filters, target, is_dry_run, listener)
    print_notices(list_query_notices(result.context))
    print_result(as_json, build_reassignment_document(result), describe_reassignment(result))
