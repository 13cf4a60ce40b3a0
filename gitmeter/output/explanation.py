"""The text of `explain` and of `/meter explain`."""

from gitmeter.model.explanations import Explanation
from gitmeter.model.usage import sum_known
from gitmeter.operations.explain import ExplainResult
from gitmeter.operations.queries import EmptyCause
from gitmeter.output import explanation_tables as tables
from gitmeter.output.formatting import format_cost, format_count, format_dollars, format_usage
from gitmeter.output.queries import describe_empty_reason
from gitmeter.output.report_notes import list_billing_notes, list_report_notes
from gitmeter.output.report_text import format_report_title
from gitmeter.output.rounding import build_dollar_column
from gitmeter.output.table import render_summed_table
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, join_lines, render_paragraph
from gitmeter.reports.usage import Report

CHART_ROW_COUNT = 4
MAX_CHART_WIDTH = 60
_AXIS_LABEL_WIDTH = len("1.23M")
_COLUMN_CHARACTERS = " ▁▂▃▄▅▆▇█"  # indexed by eighths of a cell


def render_explanation(report: Report, style: TerminalStyle) -> str:
    explanation = report.explanation
    assert explanation is not None
    heading = render_paragraph(format_report_title(report), style, TextAttribute.CYAN)
    blocks = [heading]
    if report.records:
        heading.append(format_usage(report.totals))
        blocks += _render_sections(report, explanation, style)
    notes = list_report_notes(report, include_remedies=True)
    blocks.append([line for note in notes for line in _render_note(note, style)])
    return "\n".join(join_lines(block) for block in blocks if block)


def list_explain_notices(result: ExplainResult) -> list[str]:
    filters = result.report.query.filters
    if result.empty_reason:
        has_other_calls = result.empty_reason.cause is EmptyCause.NO_PERIOD_MATCH
        if result.is_default_scope and filters and has_other_calls:
            return ["The current task has no calls yet. `git meter report` lists those that have."]
        return [describe_empty_reason(result.empty_reason)]
    if result.is_default_scope and not filters:
        return ["There is no current task, so this covers the whole repository."]
    return []


def describe_explanation_briefly(report: Report) -> str:
    """Describe `report`, whose only filter is a task or a session, in one unescaped line."""
    explanation, (axis_filter,) = report.explanation, report.query.filters
    assert explanation is not None
    subject = f'"{axis_filter.values[0]}"' if axis_filter.axis == "task" else "This session"
    if not report.records:
        return f"{subject} has no calls yet."
    sentences = [f"{subject} has no priced calls."]
    if report.totals.cost is not None:
        parts = explanation.parts
        cells = build_dollar_column("", parts).cells
        amounts = [
            f"{name.replace('_', ' ')} {cell}"
            for name, cost, cell in zip(parts._fields, parts, cells, strict=True)
            if cost
        ]
        sentences = [
            f"{subject} cost {format_cost(report.totals)}: {', '.join(amounts) or 'free'}."
        ]
    if misses := explanation.cache_misses:
        extra_cost = sum_known([miss.extra_cost for miss in misses])
        count = "1 cache miss" if len(misses) == 1 else f"{len(misses):,} cache misses"
        extra = "" if extra_cost is None else f", {format_dollars(extra_cost)} extra"
        sentences.append(f"{count}{extra}.")
    sentences.append(tables.describe_peak_context(explanation))
    if explanation.tools and (tool := explanation.tools[0]).carry_cost >= 1:
        sentences.append(
            f"Costliest tool: {tool.name} ({format_count(tool.call_count, 'call')}, "
            f"an estimated {format_dollars(round(tool.carry_cost))})."
        )
    return " ".join([*sentences, *list_billing_notes(report.records)])


def _render_sections(
    report: Report, explanation: Explanation, style: TerminalStyle
) -> list[list[str]]:
    calendar, misses = report.query.calendar, explanation.cache_misses
    miss_lines = render_summed_table(tables.build_misses_table(misses), style) if misses else []
    context_lines = [tables.describe_peak_context(explanation)]
    chart_width = max(1, min(MAX_CHART_WIDTH, style.width - _AXIS_LABEL_WIDTH - 2))
    if chart := tables.build_context_chart(explanation, calendar, chart_width):
        context_lines += _render_context_chart(chart, chart_width, style)
    sections = [
        render_summed_table(tables.build_parts_table(explanation.parts), style),
        miss_lines + _render_note(tables.describe_misses(misses, calendar), style),
        context_lines,
    ]
    if explanation.tools:
        table = tables.build_tools_table(explanation.tools, report.totals.cost is not None)
        sections.append(render_summed_table(table, style) + _render_note(tables.TOOLS_NOTE, style))
    for axis in ("session", "agent-type", "model"):
        sections.append(render_summed_table(tables.build_ranking_table(report, axis), style))
    return sections


def _render_note(note: str, style: TerminalStyle) -> list[str]:
    return render_paragraph(note, style, TextAttribute.DIM, indent="  ")


def _render_context_chart(
    chart: tables.ContextChart, chart_width: int, style: TerminalStyle
) -> list[str]:
    bar_width = chart_width // len(chart.heights)
    eighths = [max(1, round(height * CHART_ROW_COUNT * 8)) for height in chart.heights]
    lines = render_paragraph(chart.caption, style, TextAttribute.BOLD)
    for row_index in reversed(range(CHART_ROW_COUNT)):
        label = {CHART_ROW_COUNT - 1: chart.max_label, 0: "0"}.get(row_index, "")
        cells = [_COLUMN_CHARACTERS[min(8, max(0, count - 8 * row_index))] for count in eighths]
        bars = "".join(cell * bar_width for cell in cells).rstrip()
        lines.append(f"{label:>{_AXIS_LABEL_WIDTH}} │{bars}")
    end_width = bar_width * len(eighths) - len(chart.start_label) - 1
    indent = " " * (_AXIS_LABEL_WIDTH + 2)
    return [*lines, f"{indent}{chart.start_label} {chart.end_label.rjust(end_width)}"]
