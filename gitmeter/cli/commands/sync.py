"""`git meter sync`."""

from typing import Annotated

from typer import Argument, Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.sync import sync_statements
from gitmeter.output.sharing import build_sync_document, describe_sync, list_sync_notices

HELP_GROUP = HelpGroup.SHARING


def run_command(
    remote: Annotated[
        str | None, Argument(metavar="[REMOTE]", help="A remote or URL. The default is origin.")
    ] = None,
    is_fetch_only: Annotated[bool, Option("--fetch-only", help="Push nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Fetch the team's statements, and push yours.

    This is the only command that reaches a network, through git. It fetches refs/meter/* and
    pushes your one ref. In a clone that is not measured, it only fetches.

    Examples:
      git meter sync
      git meter sync upstream --fetch-only
    """
    with show_progress() as listener:
        result = sync_statements(remote, is_fetch_only, listener)
    print_notices(list_sync_notices(result))
    print_result(as_json, build_sync_document(result), describe_sync(result))
