"""The title and row labels of a report, which the table, Markdown and HTML forms share."""

from gitmeter.core.escaping import escape_control_characters
from gitmeter.output.formatting import format_name_list
from gitmeter.output.labels import (
    format_agent_kinds,
    format_axis_heading,
    format_axis_value,
    format_exact_period,
)
from gitmeter.output.summed_table import LabelColumns
from gitmeter.reports.usage import Report, ReportRow


def build_label_columns(report: Report) -> LabelColumns:
    """Return a column for each axis. A report by task alone also gets a column of tickets."""
    headings = [format_axis_heading(axis) for axis in report.axes]
    rows = [[format_row_label(report, axis, row) for axis in report.axes] for row in report.rows]
    if report.axes == ("task",):
        headings.append("Ticket")
        for labels, row in zip(rows, report.rows, strict=True):
            tickets = {record.ticket for record in row.records if record.ticket}
            labels.append(format_name_list(sorted(tickets)))
    return LabelColumns(headings, rows)


def format_row_label(report: Report, axis: str, row: ReportRow) -> str:
    if axis == "agent-type" and row.values[axis] is None:
        return format_agent_kinds({record.agent for record in row.records})
    return format_axis_value(axis, row.values, report.commit_subjects)


def format_report_title(report: Report) -> str:
    """Return the scope, filters and period of `report`, escaped."""
    query = report.query
    parts = [_describe_scope(report)]
    for axis_filter in query.filters:
        parts.append(f"{axis_filter.axis} {' or '.join(map(str, axis_filter.values))}")
    if query.commits:
        parts.append(f"commits {' or '.join(query.commits.revision_ranges)}")
    if query.unattributed:
        parts.append("unattributed")
    parts.append(f"{format_exact_period(query.period)} ({query.calendar.zone_name})")
    return escape_control_characters(", ".join(parts))


def _describe_scope(report: Report) -> str:
    if report.is_scan:
        return "Scanned logs"
    if report.query.repository_id is None:
        return "All repositories"
    return report.repository_name or "This repository"
