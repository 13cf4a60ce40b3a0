"""The arguments of `task`, from a terminal or from a prompt."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.core.errors import UsageError
from gitmeter.core.names import validate_name

LIST_KEYWORD = "list"  # as NAME, it declares that task only after `--`


class TaskRequest(NamedTuple):
    name: str | None = None
    ticket: str | None = None
    none: bool = False
    amend: bool = False
    branch: str | None = None
    session: str | None = None  # a session id, or a prefix of one

    @property
    def is_empty(self) -> bool:
        return self == TaskRequest()


def validate_task_request(request: TaskRequest) -> TaskRequest:
    """Return `request` with its name and ticket trimmed, or raise UsageError.

    An empty request is valid: it asks for the existing declarations.
    """
    name, ticket = request.name, request.ticket
    if request.none and (name is not None or ticket is not None):
        raise UsageError("--none takes no NAME and no --ticket. Give either a name or --none.")
    if request.branch is not None and request.session is not None:
        raise UsageError("--branch and --session are mutually exclusive. Give one of them.")
    _validate_target(request.branch, "--branch")
    _validate_target(request.session, "--session")
    is_ticket_amendment = request.amend and ticket is not None
    if name is None and not (request.none or request.is_empty or is_ticket_amendment):
        raise UsageError("The task name is missing. Add it, as in `git meter task NAME`.")
    return request._replace(
        name=None if name is None else validate_name(name, "task name"),
        ticket=None if ticket is None else validate_name(ticket, "--ticket"),
    )


def _validate_target(value: str | None, option: str) -> None:
    if value is not None and not (value and value.isprintable()):
        raise UsageError(f"Invalid {option}: expected a non-empty printable name, got {value!a}.")


def format_task_command(request: TaskRequest, command: str = "git meter task") -> str:
    """Return a command line that makes `request`, quoted for a POSIX shell and for a prompt."""
    words = ["--none"] if request.none else []
    words += ["--amend"] if request.amend else []
    values = {"--ticket": request.ticket, "--branch": request.branch, "--session": request.session}
    for option, value in values.items():
        if value is not None:
            words += [f"{option}={value}"] if value.startswith("-") else [option, value]
    if (name := request.name) is not None:
        needs_separator = name == LIST_KEYWORD or name.startswith("-")
        words = [*words, "--", name] if needs_separator else [name, *words]
    return f"{command} {shlex.join(words)}"


def describe_unquoted_name(words: Sequence[str], command: str, request: TaskRequest) -> str:
    """Return the error for several `words` as NAME. `request` has the other arguments."""
    quoted_command = format_task_command(request._replace(name=" ".join(words)), command)
    return (
        f"Expected one task name, got {len(words)} words. "
        f"Put a name with spaces in quotes: `{quoted_command}`."
    )


def describe_list_with_options(command: str, request: TaskRequest) -> str:
    """Return the error for `task list` with the options of a declaration, which `request` has."""
    declaration = format_task_command(request._replace(name=LIST_KEYWORD, none=False), command)
    return (
        f"`{command} {LIST_KEYWORD}` lists the declarations and takes no such option. "
        f'To declare a task named "{LIST_KEYWORD}", run `{declaration}`.'
    )
