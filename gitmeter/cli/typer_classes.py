"""The parsing and help layout that all commands share.

typer does not export the types of `ctx` and `formatter`, so they are annotated as Any.
"""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from typing import Any, override

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from gitmeter.cli.help_groups import HelpGroup, sort_command_names

LITERAL_ARGUMENTS_KEY = "gitmeter.literal_arguments"  # in `Context.meta`


class Command(TyperCommand):
    @override
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args:  # typer does not tell a command which arguments followed it
            ctx.meta[LITERAL_ARGUMENTS_KEY] = args[args.index("--") + 1 :]
        _, extra_args, occurrences = self.make_parser(ctx).parse_args(list(args))
        if extra_args and self.get_help_option(ctx) not in occurrences:
            ctx.fail(_describe_extra_arguments(extra_args, occurrences))
        # typer would keep the last value of a repeated option, and drop the others silently.
        for parameter, count in Counter(occurrences).items():
            if count > 1 and _is_single_value_option(parameter):
                name = max(parameter.opts, key=len)
                ctx.fail(f"Option {name} takes one value, but was given {count} times")
        # typer imports pydantic to convert any value, even a default. That is a third of a
        # command's run time, so the options that were omitted are not passed to it.
        reduced_command = copy(self)
        reduced_command.add_help_option = self.get_help_option(ctx) in occurrences
        reduced_command.params = []
        for parameter in self.params:
            if parameter not in occurrences and _has_constant_default(parameter):
                ctx.params[parameter.name] = parameter.default
            else:
                reduced_command.params.append(parameter)
        return TyperCommand.parse_args(reduced_command, ctx, args)

    @override
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Show each argument's metavar as written, without the brackets that typer adds."""
        return ["[OPTIONS]", *self._get_argument_descriptions()]

    @override
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the arguments without the Python types that typer adds, then the options."""
        if descriptions := self._get_argument_descriptions():
            with formatter.section("Arguments"):
                formatter.write_dl(list(descriptions.items()))
        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        with formatter.section("Options"):
            formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])

    def _get_argument_descriptions(self) -> dict[str, str]:
        """Return the help text of each positional argument, by metavar."""
        return {
            parameter.metavar or parameter.name: parameter.help or ""
            for parameter in self.params
            if isinstance(parameter, TyperArgument)
        }


class CommandGroup(TyperGroup):
    @override
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands in a section per `HelpGroup`, aligned across the sections."""
        name_width = max(map(len, self.commands))
        commands = {name: self.commands[name] for name in sort_command_names(self.commands)}
        for help_group in HelpGroup:
            rows = [
                (name.ljust(name_width), command.short_help)
                for name, command in commands.items()
                if getattr(command, "rich_help_panel", None) == help_group
            ]
            if rows:
                with formatter.section(help_group):
                    formatter.write_dl(rows)


def _describe_extra_arguments(extra_args: list[str], occurrences: Sequence[object]) -> str:
    cause = f'Unexpected argument "{" ".join(extra_args)}"'
    if any(isinstance(option, TyperOption) and not option.is_flag for option in occurrences):
        return f"{cause}. Put a value with spaces in quotes, and repeat a filter for each value"
    return cause


def _is_single_value_option(parameter: object) -> bool:
    if not isinstance(parameter, TyperOption):
        return False
    return not (parameter.is_flag or parameter.multiple or parameter.count)


def _has_constant_default(parameter: object) -> bool:
    """Return True for an option whose value, when it is omitted, is exactly its default."""
    if not isinstance(parameter, TyperOption) or callable(parameter.default):
        return False
    return not (parameter.required or parameter.callback or parameter.envvar or parameter.prompt)
