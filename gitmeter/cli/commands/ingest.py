"""`git meter ingest`."""

from typing import Annotated

from typer import Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.ingest import run_ingest
from gitmeter.output.ingest import (
    build_ingest_document,
    describe_ingest,
    list_ingest_command_notices,
)

HELP_GROUP = HelpGroup.MAINTENANCE


def run_command(
    reprice: Annotated[
        bool, Option("--reprice", help="Price stored calls again, at today's price lists.")
    ] = False,
    since: Annotated[
        str | None, Option("--since", metavar="DAY", help="Reprice only from this day on.")
    ] = None,
    all_repositories: Annotated[
        bool, Option("--all", help="Reprice every repository, not only this one.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Read new calls into the ledger.

    Reports and hooks do this by themselves.

    Examples:
      git meter ingest
      git meter ingest --reprice --since 2027-01-01
    """
    with show_progress() as listener:
        result = run_ingest(reprice, since, all_repositories, listener)
    ingest_result = result.ingest_result
    print_notices(list_ingest_command_notices(ingest_result, result.has_measured_clone))
    summary = describe_ingest(ingest_result, is_repricing=reprice)
    print_result(as_json, build_ingest_document(ingest_result), [summary])
