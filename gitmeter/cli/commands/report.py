"""`git meter report`."""

from typing import Annotated

from typer import Option

from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption, OutputOption, build_axes_option, parse_output_path
from gitmeter.cli.progress import show_progress
from gitmeter.cli.report_formats import FormatOption, parse_report_format, print_report
from gitmeter.cli.terminal import print_notices
from gitmeter.model.records import AXES
from gitmeter.operations.queries import FilterOptions
from gitmeter.operations.report import query_report
from gitmeter.output.queries import describe_empty_reason, list_query_notices
from gitmeter.output.team import list_team_notices
from gitmeter.reports.axes import parse_axes

HELP_GROUP = HelpGroup.REPORTING


@add_filter_options
def run_command(
    filters: FilterOptions,
    axis_names: Annotated[str, build_axes_option(AXES)] = "task",
    include_team: Annotated[
        bool, Option("--team", help="Add the statements that `sync` fetched.")
    ] = False,
    statement_paths: Annotated[
        list[str] | None, Option("--with", metavar="FILE", help="Add this statement. Repeatable.")
    ] = None,
    repository_paths: Annotated[
        list[str] | None,
        Option(
            "--repo",
            metavar="PATH",
            help="Add the statements of this clone too. Repeatable; implies --team and --all.",
        ),
    ] = None,
    format_name: FormatOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Show tokens and cost, by task or any other axis.

    Without --format, the extension of -o selects the format: .html, .md, .csv or .json.

    Examples:
      git meter report
      git meter report --by ticket --period last-month --format csv
      git meter report --branch feat/x --by model --format markdown
      git meter report --by ticket --period month -o usage.html
      git meter report --team --by person,ticket
    """
    axes = parse_axes(axis_names)
    output_path = parse_output_path(output)
    report_format = parse_report_format(format_name, as_json, output_path)
    with show_progress() as listener:
        result = query_report(
            filters,
            axes,
            listener,
            split_days=report_format.has_daily_chart,
            include_team=include_team,
            statement_paths=statement_paths or (),
            repository_paths=repository_paths or (),
            include_explanation=report_format.has_explanation,
        )
    print_notices(list_query_notices(result.context))
    print_report(result.report, report_format, result.context.settings, output_path)
    if result.team_usage:
        print_notices(list_team_notices(result.team_usage))
    if result.empty_reason:
        print_notices([describe_empty_reason(result.empty_reason)])
