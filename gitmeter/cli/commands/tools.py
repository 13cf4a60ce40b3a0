"""`git meter tools`."""

from typing import Annotated

from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption, build_axes_option
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import detect_terminal_style, print_json, print_notices, print_with_pager
from gitmeter.model.records import AXES
from gitmeter.operations.activity import query_tools
from gitmeter.operations.filters import FilterOptions
from gitmeter.output.queries import describe_empty_reason, list_query_notices
from gitmeter.output.tools import build_tools_document, render_tools
from gitmeter.reports.axes import parse_axes

HELP_GROUP = HelpGroup.REPORTING


@add_filter_options
def run_command(
    filters: FilterOptions,
    axis_names: Annotated[str | None, build_axes_option(AXES)] = None,
    as_json: JsonOption = False,
) -> None:
    """Show which tools were used, across sessions.

    Examples:
      git meter tools
      git meter tools --by model --period 30d
    """
    axes = () if axis_names is None else parse_axes(axis_names)
    with show_progress() as listener:
        result = query_tools(filters, axes, listener)
    print_notices(list_query_notices(result.context))
    if as_json:
        print_json(build_tools_document(axes, result.rows, result.totals))
    else:
        settings = result.context.settings
        print_with_pager(render_tools(result, detect_terminal_style(settings)), settings)
    if result.empty_reason:
        print_notices([describe_empty_reason(result.empty_reason)])
