"""`git meter show`."""

from typing import Annotated

from typer import Argument

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import detect_terminal_style, print_json, print_notices, print_with_pager
from gitmeter.operations.show import show_latest_session, show_target
from gitmeter.output.session_detail import (
    build_show_document,
    list_show_notices,
    render_session_reports,
)

HELP_GROUP = HelpGroup.REPORTING


def run_command(
    target: Annotated[
        str | None,
        Argument(
            metavar="[SESSION|FILE]",
            help="A session id, its start, or a log file. By default, the latest session.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show one session: its agents, TODOs, files and commands.

    This is read from the transcript or request log, and is not stored.

    Examples:
      git meter show
      git meter show 3f2a9c1e
      git meter show .claude-trace/log-2027-01-04-12-32-41.jsonl
    """
    with show_progress() as listener:
        result = show_latest_session(listener) if target is None else show_target(target, listener)
    if as_json:
        print_json(build_show_document(result.sessions))
    else:
        style = detect_terminal_style(result.settings)
        print_with_pager(render_session_reports(result.sessions, style), result.settings)
    print_notices(list_show_notices(result.sessions, result.ingest_result))
