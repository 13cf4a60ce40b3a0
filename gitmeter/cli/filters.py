"""The filter options of the commands that query the ledger."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Option

from gitmeter.clients.registry import CLIENT_NAMES
from gitmeter.model.agents import AgentKind
from gitmeter.operations.filters import FilterOptions

type CommandFunction = Callable[..., None]


def _build_filter_option(name: str, metavar: str, condition: str) -> Any:
    help_text = f"Only calls {condition}. Repeatable."
    return Annotated[list[str] | None, Option(name, metavar=metavar, help=help_text)]


def _build_time_option(name: str, metavar: str, condition: str) -> Any:
    return Annotated[str | None, Option(name, metavar=metavar, help=f"Only calls {condition}.")]


# The keys are fields of FilterOptions, in the order of the help text.
_OPTIONS_BY_FIELD = {
    "task": _build_filter_option("--task", "NAME", "of this task"),
    "ticket": _build_filter_option("--ticket", "REF", "of this ticket, in any letter case"),
    "person": _build_filter_option("--person", "NAME", "of this person"),
    "session": _build_filter_option("--session", "ID", "of this session, or unique id prefix"),
    "model": _build_filter_option("--model", "NAME", "to this model"),
    "branch": _build_filter_option("--branch", "NAME", "on this branch; HEAD is the current one"),
    "commits": _build_filter_option("--commits", "RANGE", "of these commits, such as main..HEAD"),
    "agent": _build_filter_option("--agent", "KIND", f"by one of: {', '.join(AgentKind)}"),
    "client": _build_filter_option("--client", "NAME", f"by one of: {', '.join(CLIENT_NAMES)}"),
    "unattributed": Annotated[bool, Option("--unattributed", help="Only calls without a task.")],
    "since": _build_time_option(
        "--since", "WHEN", "from this day or local time on: 2027-01-19 or 2027-01-19T14:00"
    ),
    "until": _build_time_option("--until", "WHEN", "to the end of this day, or before this time"),
    "period": _build_time_option(
        "--period", "NAME", "of today, week, month, last-month, <N>d or a month such as 2027-01"
    ),
    "all_repositories": Annotated[
        bool, Option("--all", help="Every repository, not only this one.")
    ],
}


def add_filter_options(command: CommandFunction) -> CommandFunction:
    """Decorate `command` so that typer sees an option per filter in place of `filters`."""
    return select_filter_options(_OPTIONS_BY_FIELD)(command)


def select_filter_options(fields: Iterable[str]) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator like `add_filter_options`, for only these `fields` of FilterOptions."""
    options_by_field = {field: _OPTIONS_BY_FIELD[field] for field in fields}

    def add_options(command: CommandFunction) -> CommandFunction:
        def run_with_filters(**arguments: Any) -> None:
            values = {field: arguments.pop(field) for field in options_by_field}
            given_values = {field: value for field, value in values.items() if value is not None}
            command(filters=FilterOptions(**given_values), **arguments)

        run_with_filters.__doc__ = command.__doc__
        run_with_filters.__signature__ = _build_signature(command, options_by_field)  # type: ignore[attr-defined]
        return run_with_filters

    return add_options


def _build_signature(command: CommandFunction, options: dict[str, Any]) -> inspect.Signature:
    parameters = dict(inspect.signature(command).parameters)
    del parameters["filters"]
    for field, annotation in options.items():
        assert field not in parameters, f"parameter {field} has the name of a filter"
        is_flag = FilterOptions._field_defaults[field] is False
        parameters[field] = inspect.Parameter(
            field,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if is_flag else None,
            annotation=annotation,
        )
    return inspect.Signature(list(parameters.values()))
