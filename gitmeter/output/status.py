"""The output of `status`. Hooks import this, so it must not import typer."""

from gitmeter.core.timestamps import format_iso_timestamp
from gitmeter.model.declarations import BindingSource
from gitmeter.model.usage import UsageTotals
from gitmeter.operations.status import Status
from gitmeter.output.budgets import build_budgets_json, describe_budget_usage
from gitmeter.output.formatting import format_task, format_usage
from gitmeter.output.hook_problems import describe_hook_problem
from gitmeter.output.ingest import describe_malformed_lines
from gitmeter.output.json_documents import build_tool_statistics_json, build_totals_json
from gitmeter.output.tools import format_tool_uses
from gitmeter.reports.periods import Calendar
from gitmeter.workspace import describe_unmeasured_reason

MAX_LISTED_TOOLS = 3
_ORIGINS_BY_SOURCE = {
    BindingSource.SESSION: "declared in this session",
    BindingSource.CARRY: "carried into this session",
    BindingSource.BRANCH: "declared",
    BindingSource.PATTERN: "from meter.ticketPattern",
}


def describe_status_briefly(status: Status) -> str:
    """Return the task and its budgets on one line, unescaped."""
    return " ".join([_describe_task(status), *map(describe_budget_usage, status.budget_usages)])


def _describe_task(status: Status) -> str:
    """Return the current task with its usage, or why the clone is not measured, unescaped."""
    if status.unmeasured_reason:
        cause = describe_unmeasured_reason(status.unmeasured_reason)
        return f"This clone is not measured: {cause}."
    head = f"branch {status.branch}" if status.branch else "a detached HEAD"
    binding, totals = status.binding, status.totals or UsageTotals()
    if binding and binding.task:
        task = format_task(binding.task, binding.ticket)
        origin = _ORIGINS_BY_SOURCE[binding.source]
        return f"Task {task}, {origin} on {head}: {format_usage(totals)}."
    line = f"No task (declared none) on {head}." if binding else f"No task on {head}."
    return f"{line} Unattributed here: {format_usage(totals)}." if totals.call_count else line


def describe_status(status: Status, calendar: Calendar) -> list[str]:
    lines = [_describe_task(status)]
    if status.measured_since_ms is not None:
        start_time = calendar.format_time(status.measured_since_ms)
        person = f"as {status.person}" if status.person else "with no name"
        lines.insert(0, f"Measured since {start_time} ({calendar.zone_name}), {person}.")
        if not status.binding:
            lines.append("Declare one with `git meter task NAME [--ticket REF]`.")
    lines += map(describe_budget_usage, status.budget_usages)
    if session := status.previous_session:
        # Without hooks, nothing says whether the latest session has ended.
        label = "Previous session" if status.has_running_session else "Latest session"
        lines.append(f"{label}: {format_tool_uses(session.tools, MAX_LISTED_TOOLS)}.")
    if status.malformed_line_count:
        malformed_lines = describe_malformed_lines(status.malformed_line_count)
        lines.append(f"{malformed_lines} `git meter scan PATH` checks one file.")
    lines += map(describe_hook_problem, status.hook_problems)
    if status.hook_error:
        lines.append(f"Last hook error, {status.hook_error}")
    return lines


def build_status_document(status: Status) -> dict[str, object]:
    binding, since_ms = status.binding, status.measured_since_ms
    previous_session = None
    if status.previous_session:
        previous_session = {
            "session_id": status.previous_session.session_id,
            **build_tool_statistics_json(status.previous_session.tools),
        }
    return {
        "measured": since_ms is not None,
        "since": None if since_ms is None else format_iso_timestamp(since_ms),
        "branch": status.branch,
        "task": binding.task if binding else None,
        "ticket": binding.ticket if binding else None,
        "source": binding.source if binding else None,
        "person": status.person,
        "cause": status.unmeasured_reason.cause if status.unmeasured_reason else None,
        "usage": build_totals_json(status.totals) if status.totals else None,
        "budgets": build_budgets_json(list(status.budget_usages)),
        "previous_session": previous_session,
        "damaged_lines": status.malformed_line_count,
        "hook_error": status.hook_error,
    }
