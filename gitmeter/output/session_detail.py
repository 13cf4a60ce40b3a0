"""The output of `show`. Most of it is text from a transcript, which is not trusted."""

from gitmeter.core.escaping import escape_control_characters
from gitmeter.ingest.progress import IngestResult
from gitmeter.model.sessions import SessionDetail
from gitmeter.output.agent_tree import render_agent_tree
from gitmeter.output.formatting import format_count, format_usage
from gitmeter.output.ingest import list_skipped_input_notices
from gitmeter.output.json_documents import build_tool_statistics_json, build_totals_json
from gitmeter.output.report_notes import list_billing_notes
from gitmeter.output.rounding import build_cost_column
from gitmeter.output.text_layout import (
    TerminalStyle,
    TextAttribute,
    join_lines,
    render_fields,
    render_paragraph,
    truncate_text,
    wrap_message,
)
from gitmeter.output.tools import format_activity, format_tool_uses
from gitmeter.reports.agent_tree import AgentUsage, SessionReport

MAX_COMMAND_WIDTH = 400
_MISSING_TRANSCRIPT_NOTE = "The transcript is gone. The ledger has only its counts and agents."


def render_session_reports(sessions: list[SessionReport], style: TerminalStyle) -> str:
    return "\n".join(_render_session_report(session, style) for session in sessions)


def build_show_document(sessions: list[SessionReport]) -> dict[str, object]:
    return {"sessions": list(map(_build_session_json, sessions))}


def list_show_notices(sessions: list[SessionReport], ingest_result: IngestResult) -> list[str]:
    notices = list_skipped_input_notices(ingest_result)
    if not sessions:
        notices.append("No session was found there.")
    return notices


def _render_session_report(session: SessionReport, style: TerminalStyle) -> str:
    agent_totals = [usage.totals for usage in session.agents]
    *agent_costs, side_cost = build_cost_column([*agent_totals, session.side_totals]).cells
    fields = {
        "Usage": format_usage(session.totals),
        "Tools": format_tool_uses(session.tools),
        "Activity": format_activity(session.tools),
    }
    if session.side_totals.call_count:
        side_usage = format_usage(session.side_totals, side_cost)
        fields["Other"] = f"{side_usage} of that belong to no agent below"
    if repeat_factor := _compute_repeat_factor(session.detail):
        fields["Repeats"] = f"on average, {repeat_factor:.1f} logged requests hold each tool call"
    title = escape_control_characters(f"session {session.detail.session_id}")
    lines = [style.apply_attribute(title, TextAttribute.YELLOW), *render_fields(fields, style)]
    if not session.has_transcript:
        lines += wrap_message(_MISSING_TRANSCRIPT_NOTE, style.message_width)
    lines += ["", style.apply_attribute("Agents", TextAttribute.BOLD)]
    lines += render_agent_tree(session.agents, agent_costs, style)
    for heading, items in _build_sections(session.detail).items():
        if items:
            lines += ["", style.apply_attribute(heading, TextAttribute.BOLD)]
            lines += [
                line for item in items for line in wrap_message(f"  {item}", style.message_width)
            ]
    for note in list_billing_notes(session.records):
        lines += ["", *render_paragraph(note, style, TextAttribute.DIM, indent="  ")]
    return join_lines(lines)


def _build_sections(detail: SessionDetail) -> dict[str, list[str]]:
    """Return the unescaped items of each section, by heading."""
    return {
        "TODOs": [f"[{todo.status}] {todo.content}" for todo in detail.todos.values()],
        "Files": [
            f"{access.operation:<6} {access.path}" + (f" ({count} times)" if count > 1 else "")
            for access, count in detail.file_access_counts.items()
        ],
        "Commands": [
            f"$ {truncate_text(shell_command.command, MAX_COMMAND_WIDTH)}"
            + ("  # failed" if shell_command.failed else "")
            for shell_command in detail.commands
        ],
        "Searches": detail.searches,
        "Tool uses": [
            f"{tool_use.name} {tool_use.id}: first in {tool_use.first_request_id}, "
            f"held by {format_count(tool_use.sighting_count, 'request')}"
            for tool_use in detail.tool_uses.values()
        ],
    }


def _compute_repeat_factor(detail: SessionDetail) -> float | None:
    """Return the mean number of logged requests that contain a tool use, or None without any."""
    counts = [tool_use.sighting_count for tool_use in detail.tool_uses.values()]
    return sum(counts) / len(counts) if counts else None


def _build_session_json(session: SessionReport) -> dict[str, object]:
    detail = session.detail
    document = {
        "session_id": detail.session_id,
        "transcript": session.has_transcript,
        **build_totals_json(session.totals),
        **build_tool_statistics_json(session.tools),
        "agents": list(map(_build_agent_json, session.agents)),
        "todos": [
            {"content": todo.content, "status": todo.status} for todo in detail.todos.values()
        ],
        "files": [
            {"path": access.path, "operation": access.operation, "count": count}
            for access, count in detail.file_access_counts.items()
        ],
        "commands": [shell_command.command for shell_command in detail.commands],
        "failed_commands": [command.command for command in detail.commands if command.failed],
        "searches": detail.searches,
    }
    if detail.requests is not None:
        document["requests"] = [
            {"id": request.id, "agent": request.agent_id} for request in detail.requests
        ]
        document["repeat_factor"] = _compute_repeat_factor(detail)
        document["tool_uses"] = [
            {
                "id": tool_use.id,
                "name": tool_use.name,
                "first_request": tool_use.first_request_id,
                "sightings": tool_use.sighting_count,
            }
            for tool_use in detail.tool_uses.values()
        ]
    return document


def _build_agent_json(usage: AgentUsage) -> dict[str, object]:
    return {
        "id": usage.agent.id,
        "parent": usage.agent.parent_id,
        "type": usage.agent.type,
        "spawned_by": usage.agent.spawning_tool_id,
        "prompt": usage.agent.prompt,
        "models": usage.models,
        **build_totals_json(usage.totals),
        **build_tool_statistics_json(usage.tools),
    }
