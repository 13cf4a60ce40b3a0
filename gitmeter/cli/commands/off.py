"""`git meter off`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.git.repository import require_repository
from gitmeter.operations.consent import stop_measuring
from gitmeter.output.consent import build_stop_document, describe_stop
from gitmeter.output.hook_problems import describe_hook_problem

HELP_GROUP = HelpGroup.MEASURING


def run_command(as_json: JsonOption = False) -> None:
    """Stop measuring this clone.

    Counts what is outstanding, and removes the hooks. What was recorded stays.

    Examples:
      git meter off
    """
    with show_progress() as listener:
        result = stop_measuring(require_repository(), listener)
    print_notices(map(describe_hook_problem, result.hook_problems))
    print_result(as_json, build_stop_document(result), [describe_stop(result)])
