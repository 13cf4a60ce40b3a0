"""`git meter key`."""

from typer import Typer

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.terminal import print_lines, print_notices
from gitmeter.operations.sharing import export_statement_key
from gitmeter.output.sharing import describe_exported_key

HELP_GROUP = HelpGroup.SHARING

run_command = Typer(help="Export the statement key, for CI jobs.")


@run_command.command("export")
def export_key() -> None:
    """Print this repository's statement key, for a CI secret.

    Jobs that have it in GITMETER_KEY share one ref. It signs statements only, and reveals neither
    your own key nor that of another repository.

    Examples:
      git meter key export | gh secret set GITMETER_KEY
    """
    key = export_statement_key()
    print_lines([key.text])
    print_notices([describe_exported_key(key)])
