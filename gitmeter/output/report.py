"""The formats of a report."""

from enum import StrEnum

from gitmeter.output.json_documents import build_report_document, encode_json_document
from gitmeter.output.report_csv import render_report_csv
from gitmeter.output.report_markdown import render_report_markdown
from gitmeter.output.report_table import render_report_table
from gitmeter.output.text_layout import TerminalStyle
from gitmeter.reports.usage import Report


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    HTML = "html"

    @property
    def has_daily_chart(self) -> bool:
        """Whether the records must be split at local midnights, whatever the axes."""
        return self is ReportFormat.HTML

    @property
    def has_explanation(self) -> bool:
        return self is ReportFormat.HTML


def render_report(report: Report, report_format: ReportFormat, style: TerminalStyle) -> str:
    """Render `report`. Only the table uses `style`."""
    match report_format:
        case ReportFormat.TABLE:
            return render_report_table(report, style)
        case ReportFormat.JSON:
            return encode_json_document(build_report_document(report))
        case ReportFormat.CSV:
            return render_report_csv(report)
        case ReportFormat.MARKDOWN:
            return render_report_markdown(report)
        case ReportFormat.HTML:
            from gitmeter.output.report_html import render_report_html

            return render_report_html(report)
