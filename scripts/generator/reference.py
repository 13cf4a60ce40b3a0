"""The content of the generated files, read from the commands and scripts/reference/*.toml."""

import pkgutil
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from typer.core import TyperArgument

from gitmeter.cli.app import PROGRAM_NAME, SUMMARY, build_application
from gitmeter.cli.help_groups import HelpGroup, sort_command_names
from gitmeter.operations.filters import FilterOptions

DATA_DIRECTORY = Path(__file__).parents[1] / "reference"
GENERATED_NOTICE = "Written by scripts/generate from the code."
COMMAND_WITH_ALL_FILTERS = "report"
SHORT_DESCRIPTION = SUMMARY[0].lower() + SUMMARY[1:].removesuffix(".")


class CommandReference(NamedTuple):
    name: str  # "COMMAND", or "COMMAND SUBCOMMAND"
    synopsis: str
    paragraphs: list[str]
    parameters: dict[str, str]  # the help text of each argument and option
    examples: list[str]
    option_names: list[str]
    subcommand_names: list[str]


class Reference(NamedTuple):
    commands: list[CommandReference]  # in the order of `git meter -h`
    tables: dict[str, dict[str, str]]  # by title: the meaning of each name
    option_values: dict[str, list[str]]  # by "OPTION" or "COMMAND OPTION"
    schema_types: dict[str, type]  # by output path


def load_reference() -> Reference:
    data = _load_data_files()
    exit_codes = data["exit-codes"]
    filters = _describe_filters()
    return Reference(
        commands=[_collapse_filters(command, filters) for command in _list_commands()],
        tables={
            "Filters": filters,
            "Settings (git config)": data["settings"],
            "Environment": data["environment"],
            "Exit status": {code: exit_codes[code] for code in sorted(exit_codes, key=int)},
        },
        option_values={
            option: [str(value) for value in pkgutil.resolve_name(name)]
            for option, name in data["option-values"].items()
        },
        schema_types={path: pkgutil.resolve_name(name) for path, name in data["schemas"].items()},
    )


def _load_data_files() -> dict[str, dict[str, str]]:
    tables: defaultdict[str, dict[str, str]] = defaultdict(dict)
    paths = sorted(DATA_DIRECTORY.glob("*.toml"), key=lambda path: (path.stem != "core", path))
    for path in paths:
        for table_name, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
            if duplicate_keys := tables[table_name].keys() & entries.keys():
                raise ValueError(f"Duplicate keys {duplicate_keys} in [{table_name}] of {path}.")
            tables[table_name] |= entries
    return tables


def _list_commands() -> list[CommandReference]:
    commands = build_application().commands
    return [
        reference
        for help_group in HelpGroup
        for name in sort_command_names(commands)
        if commands[name].rich_help_panel == help_group
        for reference in _describe_command_tree(name, commands[name])
    ]


def _describe_filters() -> dict[str, str]:
    """Return the help text of each filter option."""
    command = build_application([COMMAND_WITH_ALL_FILTERS]).commands[COMMAND_WITH_ALL_FILTERS]
    return {
        _format_parameter(parameter): parameter.help
        for parameter in command.params
        if parameter.name in FilterOptions._fields
    }


def _collapse_filters(command: CommandReference, filters: dict[str, str]) -> CommandReference:
    """Replace the parameters of `command` that are in `filters` by one entry that names them."""
    parameters = {
        name: text for name, text in command.parameters.items() if filters.get(name) != text
    }
    flags = [name.split()[0] for name in command.parameters if name not in parameters]
    if len(flags) == len(filters):
        parameters["FILTERS"] = "Any option under Filters, below."
    elif flags:
        parameters["FILTERS"] = f"These options under Filters, below: {', '.join(flags)}."
    return command._replace(parameters=parameters)


def _describe_command_tree(name: str, command: Any) -> Iterator[CommandReference]:
    if command.hidden:
        return
    subcommands = getattr(command, "commands", {})
    yield _describe_command(name, command, list(subcommands))
    for subcommand_name, subcommand in subcommands.items():
        yield from _describe_command_tree(f"{name} {subcommand_name}", subcommand)


def _describe_command(name: str, command: Any, subcommand_names: list[str]) -> CommandReference:
    parameters = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [parameter for parameter in parameters if isinstance(parameter, TyperArgument)]
    options = [parameter for parameter in parameters if parameter not in arguments]
    synopsis_words = [PROGRAM_NAME, name]
    if options:
        synopsis_words.append("[OPTIONS]")
    synopsis_words += map(_format_parameter, arguments)
    if subcommand_names:
        synopsis_words.append("COMMAND")
    _, _, example_text = (command.epilog or "").partition("Examples:\n")
    return CommandReference(
        name=name,
        synopsis=" ".join(synopsis_words),
        paragraphs=[" ".join(text.strip("\b").split()) for text in command.help.split("\n\n")],
        parameters={_format_parameter(parameter): parameter.help for parameter in parameters},
        examples=[line.strip() for line in example_text.splitlines()],
        option_names=[flag for option in options for flag in _list_flags(option)],
        subcommand_names=subcommand_names,
    )


def _list_flags(option: Any) -> list[str]:
    return [*option.opts, *option.secondary_opts]


def _format_parameter(parameter: Any) -> str:
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or parameter.name
    flags = ", ".join(_list_flags(parameter))
    return f"{flags} {parameter.metavar}" if parameter.metavar else flags
