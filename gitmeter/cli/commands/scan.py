"""`git meter scan`."""

from typing import Annotated

from typer import Argument, Option

from gitmeter.cli.filters import select_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption, build_axes_option
from gitmeter.cli.progress import show_progress
from gitmeter.cli.report_formats import FormatOption, parse_report_format, print_report
from gitmeter.cli.terminal import print_notices
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.scan import SCAN_FILTER_FIELDS, ScanRequest, scan_logs
from gitmeter.output.scan import list_scan_notices
from gitmeter.reports.axes import SCAN_AXES, parse_axes

HELP_GROUP = HelpGroup.REPORTING


@select_filter_options(SCAN_FILTER_FIELDS)
def run_command(
    filters: FilterOptions,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH...]",
            help="Log files, or directories of them. By default, every client's own directory.",
        ),
    ] = None,
    axis_names: Annotated[str, build_axes_option(SCAN_AXES)] = "model",
    only_this_repository: Annotated[
        bool, Option("--here", help="Only calls in this repository.")
    ] = False,
    format_name: FormatOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count the calls in any transcripts or request logs, storing nothing.

    Examples:
      git meter scan
      git meter scan --by repository --period month
      git meter scan --here --by branch
      git meter scan ~/.codex --by month,model
    """
    axes = parse_axes(axis_names, SCAN_AXES)
    report_format = parse_report_format(format_name, as_json)
    request = ScanRequest(
        paths or [],
        axes,
        filters,
        only_this_repository,
        split_days=report_format.has_daily_chart,
        include_explanation=report_format.has_explanation,
    )
    with show_progress() as listener:
        result = scan_logs(request, listener)
    print_report(result.report, report_format, result.settings)
    print_notices(list_scan_notices(request, result))
