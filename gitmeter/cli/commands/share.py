"""`git meter share`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_lines, print_notices
from gitmeter.operations.sharing import share_statement
from gitmeter.output.queries import list_query_notices
from gitmeter.output.sharing import describe_share, list_key_notices

HELP_GROUP = HelpGroup.SHARING


def run_command() -> None:
    """Commit your statement to refs/meter/, for you to push.

    Nothing is sent: this prints the push and fetch commands. `git meter sync` does all three.

    Examples:
      git meter share
    """
    with show_progress() as listener:
        result = share_statement(listener)
    print_notices([*list_query_notices(result.context), *list_key_notices()])
    print_lines(describe_share(result))
