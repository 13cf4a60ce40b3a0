"""`git meter explain`."""

from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import detect_terminal_style, print_json, print_notices, print_with_pager
from gitmeter.operations.explain import query_explanation
from gitmeter.operations.filters import FilterOptions
from gitmeter.output.explanation import list_explain_notices, render_explanation
from gitmeter.output.explanation_json import build_explanation_document
from gitmeter.output.queries import list_query_notices

HELP_GROUP = HelpGroup.REPORTING


@add_filter_options
def run_command(filters: FilterOptions, as_json: JsonOption = False) -> None:
    """Show what a cost is made of: output, context, cache misses and tools.

    Without a filter or --all, this explains the current task.

    Examples:
      git meter explain
      git meter explain --ticket ABC-1
      git meter explain --all --period week --json
    """
    with show_progress() as listener:
        result = query_explanation(filters, listener)
    print_notices(list_query_notices(result.context))
    if as_json:
        print_json(build_explanation_document(result.report))
    else:
        settings = result.context.settings
        style = detect_terminal_style(settings)
        print_with_pager(render_explanation(result.report, style), settings)
    print_notices(list_explain_notices(result))
