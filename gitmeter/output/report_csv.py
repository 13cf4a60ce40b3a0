"""A report as CSV, with the same fields as its JSON rows."""

import csv
import io

from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.money import format_exact_dollars
from gitmeter.output.json_documents import build_totals_json, get_axis_field_name
from gitmeter.reports.axes import get_row_keys
from gitmeter.reports.usage import Report

_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def render_report_csv(report: Report) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    axis_fields = map(get_axis_field_name, get_row_keys(report.axes))
    writer.writerow([*axis_fields, *build_totals_json(report.totals)])
    for row in report.rows:
        cost = row.totals.cost
        totals = {
            **build_totals_json(row.totals),
            "cost_usd": None if cost is None else format_exact_dollars(cost),
        }
        writer.writerow([*map(escape_csv_text, row.values.values()), *totals.values()])
    return buffer.getvalue()


def escape_csv_text(text: str | None) -> str:
    """Escape control characters, and quote text that a spreadsheet would run as a formula."""
    cell = escape_control_characters(text or "")
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_PREFIXES) else cell
