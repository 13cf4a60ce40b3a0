"""The typer application, built from the modules in `gitmeter.cli.commands`."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable
from importlib import import_module
from itertools import takewhile

import typer
from typer.core import TyperGroup
from typer.main import get_group

from gitmeter.cli import commands
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.typer_classes import Command, CommandGroup
from gitmeter.core.errors import UsageError

PROGRAM_NAME = "git meter"
SUMMARY = "What each task and ticket cost in AI tokens and money."
# typer does not rewrap a paragraph that starts with \b.
_EXAMPLES_HEADING = "\b\nExamples:"
_EPILOG = f"""{_EXAMPLES_HEADING}
  git meter on
  git meter task login --ticket ABC-1
  git meter report

`git meter COMMAND -h` describes a command, and `git meter --version` prints the version."""


def list_command_names() -> list[str]:
    """Return the names of all commands in alphabetical order, without importing them."""
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]


def build_application(names: Iterable[str] | None = None) -> TyperGroup:
    """Import the commands in `names`, or all of them, and return them as a group.

    Each command's `rich_help_panel` is its `HelpGroup`.
    """
    application = typer.Typer(
        cls=CommandGroup,
        help=SUMMARY,
        epilog=_EPILOG,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in list_command_names() if names is None else names:
        module = import_module(f"{commands.__name__}.{name.replace('-', '_')}")
        if isinstance(module.run_command, typer.Typer):
            _add_subcommands(application, name, module.run_command, module.HELP_GROUP)
        else:
            _add_command(application, name, module.run_command, module.HELP_GROUP)
    return get_group(application)


def run_application(args: list[str]) -> int:
    """Parse `args`, run the command that they name, and return its exit code."""
    if not args or args[0] == "help":
        args = [*takewhile(lambda arg: not arg.startswith("-"), args[1:]), "-h"]
    is_known_command = args[0] in list_command_names()
    application = build_application([args[0]] if is_known_command else None)
    # After a command's name, -h is that command's. An unused one would make typer import pydantic.
    application.add_help_option = not is_known_command
    try:
        with application.make_context(PROGRAM_NAME, list(args)) as context:
            application.invoke(context)
    except typer.Exit as exit_request:
        return exit_request.exit_code
    except typer.TyperException as error:
        cause = " ".join(error.format_message().split()).rstrip(".")
        help_command = f"{PROGRAM_NAME} {args[0]} -h" if is_known_command else f"{PROGRAM_NAME} -h"
        separator = " See" if cause.endswith("?") else "; see"
        raise UsageError(f"{cause}{separator} `{help_command}`.") from None
    return 0


def _add_command(
    application: typer.Typer,
    name: str | None,
    function: Callable[..., None],
    help_group: HelpGroup,
) -> None:
    description, _, examples = (inspect.getdoc(function) or "").partition("\n\nExamples:")
    register_function = application.command(
        name,
        cls=Command,
        help=description,
        short_help=description.partition("\n")[0],
        epilog=_EXAMPLES_HEADING + examples,
        rich_help_panel=help_group,
    )
    register_function(function)


def _add_subcommands(
    application: typer.Typer, name: str, source: typer.Typer, help_group: HelpGroup
) -> None:
    """Register the functions of `source` below `name`, with the same conventions as commands."""
    group = typer.Typer()
    for subcommand in source.registered_commands:
        assert subcommand.callback is not None
        _add_command(group, subcommand.name, subcommand.callback, help_group)
    description = get_group(source).help or ""
    examples = [(c.epilog or "").removeprefix(_EXAMPLES_HEADING) for c in group.registered_commands]
    application.add_typer(
        group,
        name=name,
        help=description,
        short_help=description.partition("\n")[0],
        epilog=_EXAMPLES_HEADING + "".join(examples),
        rich_help_panel=help_group,
    )
