"""`git meter task`."""

from typing import Annotated

from typer import Argument, Context, Option

from gitmeter.attribution.requests import (
    LIST_KEYWORD,
    TaskRequest,
    describe_list_with_options,
    describe_unquoted_name,
    validate_task_request,
)
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.cli.typer_classes import LITERAL_ARGUMENTS_KEY
from gitmeter.core.errors import UsageError
from gitmeter.git.repository import require_repository
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.operations.tasks import list_declarations, run_task_request
from gitmeter.output.declarations import (
    build_declaration_document,
    build_declarations_document,
    describe_declarations,
    list_declaration_sentences,
)
from gitmeter.output.ingest import list_ingest_notices

HELP_GROUP = HelpGroup.MEASURING
_COMMAND = "git meter task"


def run_command(
    context: Context,
    words: Annotated[
        list[str] | None, Argument(metavar="[NAME | list]", help="The task, or `list` to list all.")
    ] = None,
    ticket: Annotated[str | None, Option("--ticket", metavar="REF", help="Its ticket.")] = None,
    none: Annotated[bool, Option("--none", help="Declare that there is no task.")] = False,
    amend: Annotated[
        bool, Option("--amend", help="Correct the declaration in force, for all its calls.")
    ] = False,
    branch: Annotated[
        str | None, Option("--branch", metavar="NAME", help="Bind only this branch.")
    ] = None,
    session: Annotated[
        str | None, Option("--session", metavar="ID", help="Bind the whole of this session.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Declare a task, or list the declarations.

    In a terminal this binds the branch, and in an agent's shell the session too. A working
    branch's first declaration covers it from its start. On a detached HEAD it holds until a branch
    is checked out. `task -- list` declares a task of that name.

    Examples:
      git meter task login --ticket ABC-1
      git meter task "login form" --ticket ABC-2 --amend
      git meter task spike --session 3f2a9c1e
      git meter task list
    """
    options = TaskRequest(ticket=ticket, none=none, amend=amend, branch=branch, session=session)
    request = _parse_name(words or [], context.meta.get(LITERAL_ARGUMENTS_KEY, []), options)
    if request.is_empty:
        _print_declarations(as_json)
        return
    with show_progress(wait_for_lock=False) as listener:
        result = run_task_request(require_repository(), request, listener)
    if result.ingest_result:
        print_notices(list_ingest_notices(result.ingest_result))
    sentences = list_declaration_sentences(result.declaration)
    print_result(as_json, build_declaration_document(result.declaration), sentences)


def _parse_name(words: list[str], literal_words: list[str], options: TaskRequest) -> TaskRequest:
    """Return the validated request, which is empty for `list`. `literal_words` followed `--`."""
    if len(words) > 1:
        raise UsageError(describe_unquoted_name(words, _COMMAND, options))
    if words == [LIST_KEYWORD] and words != literal_words:
        if not options.is_empty:
            raise UsageError(describe_list_with_options(_COMMAND, options))
        return options
    return validate_task_request(options._replace(name=words[0] if words else None))


def _print_declarations(as_json: bool) -> None:
    bindings = list_declarations(require_repository())
    lines = describe_declarations(bindings, create_calendar(load_settings()))
    print_result(as_json, build_declarations_document(bindings), lines)
