"""`git meter undo`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.operations.undo import undo_last_action
from gitmeter.output.corrections import build_undo_document, describe_undo
from gitmeter.output.ingest import list_ingest_notices

HELP_GROUP = HelpGroup.CORRECTING


def run_command(as_json: JsonOption = False) -> None:
    """Revert the last `task` or `reassign` in this repository.

    Each further run reverts the one before.

    Examples:
      git meter undo
    """
    calendar = create_calendar(load_settings())
    with show_progress() as listener:
        result = undo_last_action(listener)
    print_notices(list_ingest_notices(result.ingest_result))
    print_result(as_json, build_undo_document(result), describe_undo(result, calendar))
