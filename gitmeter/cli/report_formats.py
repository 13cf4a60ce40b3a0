"""The --format option, and printing a report in that format."""

import os
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from typer import Option

from gitmeter.cli.terminal import detect_terminal_style, print_with_pager, write_output
from gitmeter.core.errors import UsageError
from gitmeter.output.report import ReportFormat, render_report
from gitmeter.output.text_layout import TerminalStyle
from gitmeter.reports.usage import Report

_FORMAT_NAMES = ", ".join(ReportFormat)
_FORMATS_BY_EXTENSION = {
    ".json": ReportFormat.JSON,
    ".csv": ReportFormat.CSV,
    ".md": ReportFormat.MARKDOWN,
    ".html": ReportFormat.HTML,
    ".htm": ReportFormat.HTML,
}
# Text under one of these names is a file that its application cannot open.
_SPREADSHEET_REMEDY = "Write a .csv file, and open that in the spreadsheet"
_DOCUMENT_REMEDY = "Write a .html file, and print that from a browser"
_REMEDIES_BY_UNSUPPORTED_EXTENSION = {
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt"), _DOCUMENT_REMEDY),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), _SPREADSHEET_REMEDY),
}

FormatOption = Annotated[
    str | None, Option("--format", metavar="FORMAT", help=f"One of: {_FORMAT_NAMES}.")
]


class FormatSetting(NamedTuple):
    key: str
    format_name: str | None


def parse_report_format(
    format_name: str | None,
    as_json: bool,
    output_path: str | None = None,
    default: FormatSetting | None = None,
) -> ReportFormat:
    """Return the format of --format or --json, else of -o's extension, else `default`."""
    extension = os.path.splitext(output_path or "")[1].lower()
    if remedy := _REMEDIES_BY_UNSUPPORTED_EXTENSION.get(extension):
        raise UsageError(
            f'Invalid --output "{output_path}": gitmeter cannot write {extension} files. {remedy}.'
        )
    parameter = "--format"
    if format_name is None:
        implied_format = ReportFormat.JSON if as_json else _FORMATS_BY_EXTENSION.get(extension)
        format_name = implied_format or ReportFormat.TABLE
        if not implied_format and default and default.format_name:
            parameter, format_name = default.key, default.format_name
    if format_name not in ReportFormat:
        raise UsageError(f'Invalid {parameter} "{format_name}": expected one of {_FORMAT_NAMES}.')
    if as_json and format_name != ReportFormat.JSON:
        raise UsageError(
            f"--json and --format {format_name} are mutually exclusive. Give one of them."
        )
    return ReportFormat(format_name)


def print_report(
    report: Report,
    report_format: ReportFormat,
    settings: Mapping[str, str],
    output_path: str | None = None,
) -> None:
    """Print a table through the pager, and a file or any other format as UTF-8."""
    if report_format is ReportFormat.TABLE and output_path is None:
        style = detect_terminal_style(settings)
        print_with_pager(render_report(report, report_format, style), settings)
    else:
        text = render_report(report, report_format, TerminalStyle(wraps_messages=False))
        write_output(text.encode(errors="replace"), output_path)
