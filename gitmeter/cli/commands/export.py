"""`git meter export`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import OutputOption, SinceOption, UntilOption, parse_output_path
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, write_output
from gitmeter.operations.sharing import export_statement
from gitmeter.output.queries import list_query_notices
from gitmeter.output.sharing import describe_export

HELP_GROUP = HelpGroup.SHARING


def run_command(
    since: SinceOption = None, until: UntilOption = None, output: OutputOption = None
) -> None:
    """Write a signed statement of your totals for this repository.

    Examples:
      git meter export --since 2027-01-01 --until 2027-01-31 -o january.json
    """
    output_path = parse_output_path(output)
    with show_progress() as listener:
        result = export_statement(since, until, listener)
    print_notices(list_query_notices(result.context))
    write_output(result.statement.data, output_path)
    print_notices([describe_export(result, output_path)])
