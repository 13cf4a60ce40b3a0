"""The output of `tools`, and the summaries of tool use that other commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitmeter.core.escaping import escape_control_characters
from gitmeter.output.formatting import format_count, format_percentage
from gitmeter.output.json_documents import build_axes_json, build_tool_statistics_json
from gitmeter.output.labels import format_axis_value
from gitmeter.output.rounding import build_count_column
from gitmeter.output.summed_table import LabelColumns, build_summed_table
from gitmeter.output.table import render_summed_table
from gitmeter.output.text_layout import (
    TerminalStyle,
    TextAttribute,
    join_lines,
    render_fields,
    render_paragraph,
)
from gitmeter.reports.tools import Activity, ToolRow, ToolStatistics

if TYPE_CHECKING:
    from gitmeter.operations.activity import ToolsResult

_DESCRIPTIONS_BY_ACTIVITY = {
    Activity.IMPLEMENT: "editing files",
    Activity.RESEARCH: "reading and searching",
    Activity.OPERATE: "running commands",
    Activity.MIXED: "varied",
}


def format_tool_uses(statistics: ToolStatistics, max_tools: int | None = None) -> str:
    """Format `statistics` as in "7 tool calls (Read 4, …), of which 1 failed", unescaped."""
    if not statistics.total_count:
        return "no tool calls"
    uses = [f"{name} {count:,}" for name, count in statistics.use_counts.items()]
    if max_tools is not None and len(uses) > max_tools:
        uses[max_tools:] = ["…"]
    text = f"{format_count(statistics.total_count, 'tool call')} ({', '.join(uses)})"
    return text + _format_failures(statistics)


def _format_failures(statistics: ToolStatistics) -> str:
    return f", of which {statistics.error_count:,} failed" if statistics.error_count else ""


def format_activity(statistics: ToolStatistics) -> str:
    """Describe the activity with the shares that it comes from, or return "" without tools."""
    if statistics.activity is None:
        return ""
    edit_share = format_percentage(statistics.edit_ratio or 0)
    search_share = format_percentage(statistics.search_ratio or 0)
    description = _DESCRIPTIONS_BY_ACTIVITY[statistics.activity]
    return f"{description} ({edit_share} of tool calls edit, {search_share} read or search)"


def render_tools(result: ToolsResult, style: TerminalStyle) -> str:
    def format_row_label(row: ToolRow) -> str:
        labels = [format_axis_value(a, row.values, result.commit_subjects) for a in result.axes]
        return ", ".join(labels) or "All sessions"

    return "\n".join(
        _render_statistics(format_row_label(row), row.statistics, style) for row in result.rows
    )


def build_tools_document(
    axes: Sequence[str], rows: list[ToolRow], totals: ToolStatistics
) -> dict[str, object]:
    return {
        "by": list(axes),
        "rows": [
            build_axes_json(row.values) | build_tool_statistics_json(row.statistics) for row in rows
        ],
        "totals": build_tool_statistics_json(totals),
    }


def _render_statistics(label: str, statistics: ToolStatistics, style: TerminalStyle) -> str:
    tool_calls = format_count(statistics.total_count, "tool call")
    title = f"{label}: {tool_calls}{_format_failures(statistics)}"
    lines = render_paragraph(title, style, TextAttribute.CYAN, indent="  ")
    lines += render_fields({"Activity": format_activity(statistics)}, style)
    if counts := list(statistics.use_counts.values()):
        names = [[escape_control_characters(name)] for name in statistics.use_counts]
        columns = [build_count_column("Calls", counts)]
        table = build_summed_table(LabelColumns(["Tool"], names), columns, counts)
        lines += render_summed_table(table, style)
    return join_lines(lines)
