"""The text of the status line. It imports only light standard modules."""

import os
from typing import NamedTuple

from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.budgets import BUDGET_PERIODS, BudgetUsage
from gitmeter.operations.status_line import StatusLine, Unavailability
from gitmeter.output.budget_amounts import format_budget_usage, format_scope_cost

SEPARATOR = " · "
DEFAULT_COLUMNS = 80
CLIENT_MARGIN_COLUMNS = 4  # that a client leaves empty around the line
MIN_LABEL_COLUMNS = 12
_UNAVAILABILITY_TEXTS: dict[Unavailability, str] = {
    "no-repository": "gitmeter: not in a git repository",
    "not-measured": "gitmeter: not measured here; see `git meter status`",
    "migrating": "gitmeter: the ledger has another format; see `git meter status`",
    "error": "gitmeter: no figures; see `git meter status`",
}


class _Field(NamedTuple):
    text: str
    priority: int = 0  # the lowest is dropped first, and among equals the last


def get_line_width(is_in_session: bool) -> int:
    setting = os.environ.get("COLUMNS", "")
    is_valid = setting.isascii() and setting.isdecimal() and len(setting) < 10 and int(setting) > 0
    columns = int(setting) if is_valid else DEFAULT_COLUMNS
    return max(columns - CLIENT_MARGIN_COLUMNS * is_in_session, 1)


def render_status_line(line: StatusLine | Unavailability, is_in_session: bool, width: int) -> str:
    """Return one escaped line of at most `width` columns. It is "" if a prompt needs none."""
    if isinstance(line, str):
        return _truncate_to_width(_UNAVAILABILITY_TEXTS[line], width) if is_in_session else ""
    label, amount, fields = _describe_task(line, is_in_session)
    fields += _list_session_fields(line)
    while True:
        suffix = SEPARATOR.join([amount, *(field.text for field in fields)])
        label_width = width - len(suffix)
        if not fields or _measure_width(label) <= label_width:
            break
        least_field = min(reversed(fields), key=lambda field: field.priority)
        if least_field.priority and line.task_cost and label_width >= MIN_LABEL_COLUMNS:
            break  # a budget matters more than the end of a long name
        fields.remove(least_field)
    if label_width < 2:
        return _truncate_to_width(suffix.strip() or label, width)
    return _truncate_to_width(label, label_width) + suffix


def _describe_task(line: StatusLine, is_in_session: bool) -> tuple[str, str, list[_Field]]:
    """Return the task's label, its amount, and the budgets that this amount does not show."""
    binding, task_cost = line.binding, line.task_cost
    if binding is None:
        command = "/meter" if is_in_session else "git meter"
        return f"no task ({command} task NAME)", "", []
    if task_cost is None:
        return "no task (declared none)", "", []
    label = f"{binding.task} ({binding.ticket})" if binding.ticket else str(binding.task)
    amount = format_scope_cost(task_cost)
    usages = [usage for usage in line.budget_usages if usage.budget.scope.kind != "period"]
    if own_usages := [usage for usage in usages if usage.spent == task_cost]:
        tightest_usage = min(own_usages, key=lambda usage: usage.budget.limit)
        amount = format_budget_usage(tightest_usage)
        usages.remove(tightest_usage)
    fields = [_create_budget_field(usage.budget.scope.kind, usage) for usage in usages]
    return escape_control_characters(label), f" {amount}", fields


def _list_session_fields(line: StatusLine) -> list[_Field]:
    if line.session_cost is None or line.today_cost is None:
        return []
    fields = [_Field(f"session {format_scope_cost(line.session_cost)}")]
    usages = {
        usage.budget.scope.name: usage
        for usage in line.budget_usages
        if usage.budget.scope.kind == "period"
    }
    if "day" not in usages:
        fields.append(_Field(f"today {format_scope_cost(line.today_cost)}"))
    return fields + [
        _create_budget_field("today" if period == "day" else period, usages[period])
        for period in BUDGET_PERIODS
        if period in usages
    ]


def _create_budget_field(label: str, usage: BudgetUsage) -> _Field:
    return _Field(f"{label} {format_budget_usage(usage)}", 1 + usage.warning_percent)


def _measure_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _truncate_to_width(text: str, width: int) -> str:
    if _measure_width(text) <= width:
        return text
    remaining_width = width - 1
    for index, character in enumerate(text):
        remaining_width -= _measure_width(character)
        if remaining_width < 0:
            return text[:index].rstrip() + "…"
    return text
