"""`git meter on`."""

from typing import Annotated

from typer import Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.core.errors import UsageError
from gitmeter.core.names import validate_name
from gitmeter.git.repository import require_repository
from gitmeter.operations.consent import start_measuring
from gitmeter.operations.hook_setup import HookOptions
from gitmeter.output.consent import (
    build_start_document,
    describe_start,
    list_start_notices,
)

HELP_GROUP = HelpGroup.MEASURING


def run_command(
    person: Annotated[
        str | None, Option("--as", metavar="NAME", help="Your name in reports and statements.")
    ] = None,
    anonymous: Annotated[bool, Option("--anonymous", help="Drop the name.")] = False,
    no_hooks: Annotated[
        bool, Option("--no-hooks", help="Install no hooks in your clients' settings.")
    ] = False,
    statusline: Annotated[
        bool, Option("--statusline", help="Show the task's cost in Claude Code's status line.")
    ] = False,
    no_statusline: Annotated[
        bool, Option("--no-statusline", help="Remove that status line.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Start measuring this clone.

    Running this is the consent. It covers the clone and its worktrees from now on.

    Examples:
      git meter on
      git meter on --statusline
      git meter on --as "Your Name" --no-hooks
    """
    if person is not None:
        if anonymous:
            raise UsageError("--as and --anonymous are mutually exclusive. Give one of them.")
        person = validate_name(person, "--as")
    if statusline and no_statusline:
        raise UsageError(
            "--statusline and --no-statusline are mutually exclusive. Give one of them."
        )
    hook_options = HookOptions(not no_hooks, statusline if statusline or no_statusline else None)
    result = start_measuring(require_repository(), person, anonymous, hook_options)
    print_notices(list_start_notices(result))
    print_result(as_json, build_start_document(result), describe_start(result))
