"""The output of `log`."""

from collections.abc import Iterable, Iterator

from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.timestamps import format_iso_timestamp
from gitmeter.output.formatting import (
    abbreviate_session_id,
    format_cost,
    format_count,
    format_task,
    format_usage,
)
from gitmeter.output.json_documents import build_tool_statistics_json, build_totals_json
from gitmeter.output.labels import UNATTRIBUTED_LABEL
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, join_lines, render_fields
from gitmeter.output.tools import format_activity, format_tool_uses
from gitmeter.reports.periods import Calendar
from gitmeter.reports.sessions import SessionSummary

_COST_WIDTH = len("$999.99+")
_CALLS_WIDTH = len("9,999 calls")


def render_log(
    sessions: Iterable[SessionSummary], calendar: Calendar, style: TerminalStyle
) -> Iterator[str]:
    """Yield the text of one session at a time, so that a pager can start with the first."""
    for index, session in enumerate(sessions):
        yield ("\n" if index else "") + _render_session(session, calendar, style)


def render_oneline_log(
    sessions: Iterable[SessionSummary], calendar: Calendar, style: TerminalStyle
) -> Iterator[str]:
    """Yield a line per session: its id, the time of its last call, its cost, calls and tasks."""
    for session in sessions:
        short_id = escape_control_characters(abbreviate_session_id(session.session_id))
        calls = format_count(session.totals.call_count, "call")
        cells = [
            style.apply_attribute(short_id, TextAttribute.YELLOW),
            calendar.format_time(session.last_ms),
            format_cost(session.totals).rjust(_COST_WIDTH),
            calls.rjust(_CALLS_WIDTH),
            escape_control_characters(_format_tasks(session)),
        ]
        yield "  ".join(cells) + "\n"


def build_log_document(sessions: Iterable[SessionSummary]) -> dict[str, object]:
    return {"sessions": list(map(_build_session_json, sessions))}


def _format_tasks(session: SessionSummary) -> str:
    tasks = [format_task(label.task, label.ticket) for label in session.tasks]
    return ", ".join(tasks) or UNATTRIBUTED_LABEL


def _render_session(session: SessionSummary, calendar: Calendar, style: TerminalStyle) -> str:
    title = escape_control_characters(f"session {session.session_id} ({session.client})")
    fields = {
        "Date": _format_time_range(session.first_ms, session.last_ms, calendar),
        "Task": _format_tasks(session),
        "Branch": ", ".join(session.branches),
        "Model": ", ".join(session.models),
        "Usage": format_usage(session.totals),
        "Tools": format_tool_uses(session.tools),
        "Activity": format_activity(session.tools),
    }
    title_line = style.apply_attribute(title, TextAttribute.YELLOW)
    return join_lines([title_line, *render_fields(fields, style)])


def _format_time_range(first_ms: int, last_ms: int, calendar: Calendar) -> str:
    """Format both times, leaving out the day of `last_ms` if it is that of `first_ms`."""
    first_time = calendar.format_time(first_ms)
    day_prefix = first_time[: len("YYYY-MM-DD ")]
    return f"{first_time} to {calendar.format_time(last_ms).removeprefix(day_prefix)}"


def _build_session_json(session: SessionSummary) -> dict[str, object]:
    return {
        "session_id": session.session_id,
        "client": session.client,
        "start": format_iso_timestamp(session.first_ms),
        "end": format_iso_timestamp(session.last_ms),
        "tasks": list(dict.fromkeys([label.task for label in session.tasks])),
        "tickets": list(dict.fromkeys([label.ticket for label in session.tasks if label.ticket])),
        "branches": session.branches,
        "models": session.models,
        **build_totals_json(session.totals),
        **build_tool_statistics_json(session.tools),
    }
