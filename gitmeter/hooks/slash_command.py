"""Parsing of `/meter` and `git meter` typed as a prompt. No shell or model sees them."""

import shlex
from enum import Enum, auto
from typing import Any, NamedTuple

from gitmeter.attribution.requests import (
    TaskRequest,
    describe_unquoted_name,
    validate_task_request,
)
from gitmeter.core.errors import UsageError
from gitmeter.operations.budget_requests import BudgetOptions

MAX_COMMAND_LENGTH = 2000

_TASK_FLAGS = ("--none", "--amend")
_TASK_VALUE_OPTIONS = ("--ticket", "--branch", "--session")
_BUDGET_FLAGS = ("--stop", "--remove", "--check")
_BUDGET_VALUE_OPTIONS = ("--task", "--ticket", "--period")


class SimpleCommand(Enum):
    STATUS = auto()
    LIST_TASKS = auto()
    EXPLAIN = auto()


class InvalidCommand(NamedTuple):
    """Anything else after /meter."""

    cause: str = ""  # shown before the usage line


class _Arguments(NamedTuple):
    operands: list[str]
    options: dict[str, Any]  # by name, without the dashes


type PromptCommand = TaskRequest | BudgetOptions | SimpleCommand | InvalidCommand


def parse_command(prompt: str) -> PromptCommand | None:
    """Return the command in `prompt`, or None if it is an ordinary prompt.

    A prompt that starts with `git meter` may be prose, so it is a command only if it is valid.
    """
    line = prompt.strip()
    is_slash_command = line.split(maxsplit=1)[:1] == ["/meter"]
    command: PromptCommand = InvalidCommand()
    try:
        match _split_words(line, has_shell_operators=not is_slash_command):
            case ["/meter", *words] if is_slash_command:
                command = _parse_words(words)
            case ["git", "meter", *words]:
                command = _parse_words(words)
    except ValueError:
        pass
    except UsageError as error:
        command = InvalidCommand(str(error))
    if is_slash_command or not isinstance(command, InvalidCommand):
        return command
    return None


def _split_words(line: str, has_shell_operators: bool) -> list[str]:
    if len(line) > MAX_COMMAND_LENGTH or len(line.splitlines()) > 1:
        raise ValueError(f"A command is one line of at most {MAX_COMMAND_LENGTH} characters.")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=has_shell_operators)
    lexer.whitespace_split = True
    lexer.commenters = ""
    return list(lexer)


def _parse_words(words: list[str]) -> PromptCommand:
    match words:
        case ["status"]:
            return SimpleCommand.STATUS
        case ["explain"]:
            return SimpleCommand.EXPLAIN
        case ["task", "list"]:
            return SimpleCommand.LIST_TASKS
        case ["task", *arguments]:
            return _parse_task(_split_arguments(arguments, _TASK_FLAGS, _TASK_VALUE_OPTIONS))
        case ["budget", *arguments]:
            return _parse_budget(_split_arguments(arguments, _BUDGET_FLAGS, _BUDGET_VALUE_OPTIONS))
    return InvalidCommand()


def _parse_task(arguments: _Arguments) -> PromptCommand:
    request = TaskRequest(**arguments.options)
    if len(arguments.operands) > 1:
        return InvalidCommand(describe_unquoted_name(arguments.operands, "/meter task", request))
    request = validate_task_request(request._replace(name=next(iter(arguments.operands), None)))
    return SimpleCommand.STATUS if request.is_empty else request


def _parse_budget(arguments: _Arguments) -> PromptCommand:
    """An operand with a digit is meant as an amount, so its error is left to the command."""
    match arguments.operands:
        case []:
            return BudgetOptions(**arguments.options)
        case [amount] if any(map(str.isdigit, amount)):
            return BudgetOptions(amount, **arguments.options)
    return InvalidCommand(
        "Expected one AMOUNT, such as 20, for the current task or for --task NAME, --ticket REF "
        "or --period day|week|month. Quote a name that has spaces."
    )


def _split_arguments(
    words: list[str], flags: tuple[str, ...], value_options: tuple[str, ...]
) -> _Arguments:
    arguments = _Arguments([], {})
    remaining_words = iter(words)
    for word in remaining_words:
        option, separator, attached_value = word.partition("=")
        value: str | bool | None
        if word in flags:
            value = True
        elif option in value_options:
            value = attached_value if separator else next(remaining_words, None)
        elif word == "--":
            if (operand := next(remaining_words, None)) is None:
                raise ValueError("Expected an operand after --.")
            arguments.operands.append(operand)
            continue
        elif word.startswith("-"):
            raise ValueError(f"Unknown option {option}.")
        else:
            arguments.operands.append(word)
            continue
        if value is None or option[2:] in arguments.options:
            raise ValueError(f"Expected exactly one value for {option}.")
        arguments.options[option[2:]] = value
    return arguments
