"""`git meter status`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.status import query_status
from gitmeter.output.ingest import list_ingest_notices
from gitmeter.output.status import build_status_document, describe_status

HELP_GROUP = HelpGroup.MEASURING


def run_command(as_json: JsonOption = False) -> None:
    """Say whether this clone is measured, and what its task has used.

    Examples:
      git meter status
    """
    with show_progress(wait_for_lock=False) as listener:
        result = query_status(listener)
    print_notices(list_ingest_notices(result.ingest_result))
    lines = describe_status(result.status, result.calendar)
    print_result(as_json, build_status_document(result.status), lines)
