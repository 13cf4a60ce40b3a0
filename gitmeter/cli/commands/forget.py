"""`git meter forget`."""

from typing import Annotated

from typer import Argument, Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.core.errors import UsageError
from gitmeter.operations.erasure_plan import plan_erasure
from gitmeter.operations.forget import erase_clones
from gitmeter.output.erasure import build_erasure_document, describe_erasure, list_erasure_notices

HELP_GROUP = HelpGroup.MAINTENANCE


def run_command(
    path: Annotated[
        str | None, Argument(metavar="[PATH]", help="A clone, even a deleted one.")
    ] = None,
    erase_all: Annotated[
        bool, Option("--all", help="Every clone, the ledger and the key.")
    ] = False,
    is_confirmed: Annotated[bool, Option("--yes", help="Erase. Without it, only preview.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Erase what is stored for a clone.

    That is its calls, declarations, git keys, hooks and shared ref.

    Examples:
      git meter forget
      git meter forget ../old-clone --yes
    """
    if path is not None and erase_all:
        raise UsageError("PATH and --all are mutually exclusive. Give one of them.")
    plan = plan_erasure(path, erase_all)
    if is_confirmed:
        with show_progress() as listener:
            result = erase_clones(plan, listener)
        print_notices(list_erasure_notices(result))
    lines = describe_erasure(plan, is_executed=is_confirmed)
    print_result(as_json, build_erasure_document(plan, is_executed=is_confirmed), lines)
