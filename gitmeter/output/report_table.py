"""A report as a table for the terminal."""

from gitmeter.model.usage import UsageTotals, sum_known
from gitmeter.output.formatting import format_compact_number
from gitmeter.output.report_notes import list_report_notes
from gitmeter.output.report_text import build_label_columns, format_report_title
from gitmeter.output.rounding import Column, build_token_column
from gitmeter.output.summed_table import build_usage_table
from gitmeter.output.table import render_summed_table
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, join_lines, render_paragraph
from gitmeter.reports.usage import Report

# The columns depend on the terminal's width and the axes, and never on the figures or labels.
_NUMBER_COLUMNS_WIDTH = 64  # with the counters
_LABEL_COLUMN_WIDTH = 18


def render_report_table(report: Report, style: TerminalStyle) -> str:
    lines = render_paragraph(format_report_title(report), style, TextAttribute.CYAN)
    notes = list_report_notes(report, include_remedies=True)
    if report.rows:
        lines += ["", *_render_rows(report, style), ""]
        notes.insert(0, _describe_counters(report.totals))
    for note in notes:
        lines += render_paragraph(note, style, TextAttribute.DIM, indent="  ")
    return join_lines(lines)


def _render_rows(report: Report, style: TerminalStyle) -> list[str]:
    labels, rows = build_label_columns(report), [row.totals for row in report.rows]
    is_wide = style.width >= _NUMBER_COLUMNS_WIDTH + _LABEL_COLUMN_WIDTH * len(labels.headings)
    counter_columns = _build_counter_columns(rows) if is_wide else []
    return render_summed_table(build_usage_table(labels, rows, counter_columns), style)


def _build_counter_columns(rows: list[UsageTotals]) -> list[Column]:
    return [
        build_token_column("Input", [totals.input for totals in rows]),
        build_token_column("Output", [totals.output for totals in rows]),
        build_token_column("Cache", [sum_known((t.cache_read, t.cache_write)) for t in rows]),
    ]


def _describe_counters(totals: UsageTotals) -> str:
    counts_by_name = {
        "input": totals.input,
        "output": totals.output,
        "cache read": totals.cache_read,
        "cache write": totals.cache_write,
    }
    counts = [
        f"{'unknown' if count is None else format_compact_number(count)} {name}"
        for name, count in counts_by_name.items()
    ]
    return f"Tokens: {', '.join(counts)}."
