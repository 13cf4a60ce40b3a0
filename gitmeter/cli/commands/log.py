"""`git meter log`."""

from typing import Annotated

from typer import Option

from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import detect_terminal_style, print_json, print_notices, print_with_pager
from gitmeter.core.errors import UsageError
from gitmeter.operations.activity import query_sessions
from gitmeter.operations.filters import FilterOptions
from gitmeter.output.log import build_log_document, render_log, render_oneline_log
from gitmeter.output.queries import describe_empty_reason, list_query_notices

HELP_GROUP = HelpGroup.REPORTING


@add_filter_options
def run_command(
    filters: FilterOptions,
    tool_name: Annotated[
        str | None, Option("--tool", metavar="NAME", help="Only sessions that used this tool.")
    ] = None,
    max_count: Annotated[
        int | None, Option("-n", "--max-count", metavar="N", help="Only the newest N sessions.")
    ] = None,
    is_oneline: Annotated[bool, Option("--oneline", help="Print one line per session.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List sessions, newest first, with their cost and tool use.

    Examples:
      git meter log --period week
      git meter log -n 10 --oneline
      git meter log --task login --tool Read
    """
    if max_count is not None and max_count < 0:
        raise UsageError(f"Invalid -n {max_count}: expected a number of sessions, 0 or more.")
    if is_oneline and as_json:
        raise UsageError("--json and --oneline are mutually exclusive. Give one of them.")
    with show_progress() as listener:
        result = query_sessions(filters, tool_name, max_count, listener)
    print_notices(list_query_notices(result.context))
    if as_json:
        print_json(build_log_document(result.sessions))
    else:
        settings, calendar = result.context.settings, result.context.query.calendar
        style = detect_terminal_style(settings)
        render_sessions = render_oneline_log if is_oneline else render_log
        print_with_pager(render_sessions(result.sessions, calendar, style), settings)
    if result.empty_reason:
        print_notices([describe_empty_reason(result.empty_reason)])
