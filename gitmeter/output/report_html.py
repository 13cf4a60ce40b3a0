"""A report as one self-contained HTML page."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.model.explanations import Explanation
from gitmeter.model.usage import UsageTotals
from gitmeter.output import explanation_tables
from gitmeter.output.charts import CostChart, build_cost_chart
from gitmeter.output.explanation_tables import ContextChart
from gitmeter.output.report_notes import list_report_notes
from gitmeter.output.report_text import build_label_columns, format_report_title
from gitmeter.output.rounding import build_dollar_column
from gitmeter.output.summed_table import (
    LabelColumns,
    SummedTable,
    build_summed_table,
    build_usage_table,
)
from gitmeter.output.templating import render_template
from gitmeter.reports.usage import Report, build_rows

MAX_CONTEXT_BARS = 120


class Section(NamedTuple):
    title: str
    table: SummedTable | None = None
    row_classes: Sequence[str] = ()  # the chart's colour for each row, if it has that axis
    note: str = ""
    context_chart: ContextChart | None = None


def render_report_html(report: Report) -> str:
    """Render `report`, whose records must have been split at local midnights."""
    cost_chart = build_cost_chart(report) if report.totals.cost else None
    sections = [_build_usage_section(report, axes, cost_chart) for axes in _select_axes(report)]
    if report.rows and report.explanation:
        sections += _build_explanation_sections(report, report.explanation)
    elif report.totals.cost:  # statements have no calls to explain
        sections.append(Section("What the cost is made of", _build_counter_table(report.totals)))
    return render_template(
        "report.html",
        title=format_report_title(report),
        totals=report.totals,
        cost_chart=cost_chart,
        sections=sections,
        notes=list_report_notes(report, include_remedies=False),
    )


def _select_axes(report: Report) -> list[tuple[str, ...]]:
    """Return the axes of each table: the report's own, then the standard ones."""
    if not report.rows:
        return []
    standard_axes = [] if report.is_scan else [("task",)]
    if any(record.ticket for record in report.records):
        standard_axes.append(("ticket",))
    return list(dict.fromkeys([report.axes, *standard_axes, ("model",)]))


def _build_usage_section(report: Report, axes: tuple[str, ...], chart: CostChart | None) -> Section:
    report = report._replace(axes=axes, rows=build_rows(report.records, axes))
    table = build_usage_table(build_label_columns(report), [row.totals for row in report.rows])
    row_classes = []
    if chart and chart.axis in axes:
        row_classes = [chart.series_by_value[r.values[chart.axis]].css_class for r in report.rows]
    return Section(f"By {', '.join(axes).replace('-', ' ')}", table, row_classes)


def _build_explanation_sections(report: Report, explanation: Explanation) -> list[Section]:
    calendar, misses = report.query.calendar, explanation.cache_misses
    sections = [
        Section(
            "What the cost is made of", explanation_tables.build_parts_table(explanation.parts)
        ),
        Section(
            "Cache misses",
            explanation_tables.build_misses_table(misses) if misses else None,
            note=explanation_tables.describe_misses(misses, calendar),
        ),
        Section(
            "Context",
            note=explanation_tables.describe_peak_context(explanation),
            context_chart=explanation_tables.build_context_chart(
                explanation, calendar, MAX_CONTEXT_BARS
            ),
        ),
    ]
    if explanation.tools:
        is_priced = report.totals.cost is not None
        table = explanation_tables.build_tools_table(explanation.tools, is_priced)
        sections.append(Section("Tools", table, note=explanation_tables.TOOLS_NOTE))
    for axis in ("session", "agent-type"):
        if report.axes != (axis,):
            table = explanation_tables.build_ranking_table(report, axis)
            sections.append(Section(f"Costliest {axis.replace('-', ' ')}s", table))
    return sections


def _build_counter_table(totals: UsageTotals) -> SummedTable:
    costs_by_name = {
        "Input": totals.input_cost or 0,
        "Output": totals.output_cost or 0,
        "Cache read": totals.cache_read_cost or 0,
        "Cache write": totals.cache_write_cost or 0,
        "Web searches": totals.search_cost or 0,
    }
    labels = LabelColumns(["Part"], [[name] for name in costs_by_name])
    costs = list(costs_by_name.values())
    return build_summed_table(labels, [build_dollar_column("Cost", costs)], costs)
