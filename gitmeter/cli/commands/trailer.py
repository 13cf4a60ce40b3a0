"""`git meter trailer`."""

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.commits import query_uncommitted_usage
from gitmeter.output.commits import format_trailer
from gitmeter.output.json_documents import build_totals_json
from gitmeter.output.queries import list_query_notices

HELP_GROUP = HelpGroup.REPORTING


def run_command(as_json: JsonOption = False) -> None:
    """Print the cost of this branch's uncommitted work as a commit trailer.

    Examples:
      git meter trailer
      git commit --trailer "$(git meter trailer)"
    """
    with show_progress() as listener:
        usage = query_uncommitted_usage(listener)
    print_notices(list_query_notices(usage.context))
    line = format_trailer(usage.totals)
    document = {"trailer": line, "branch": usage.branch, "totals": build_totals_json(usage.totals)}
    print_result(as_json, document, [line])
