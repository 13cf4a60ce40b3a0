"""A report as Markdown, for a pull request or a ticket."""

import re
from collections.abc import Iterable, Sequence

from gitmeter.output.report_notes import list_report_notes
from gitmeter.output.report_text import build_label_columns, format_report_title
from gitmeter.output.rounding import build_cost_column, build_count_column
from gitmeter.output.summed_table import build_summed_table
from gitmeter.reports.usage import Report

# A word has no character that would end a code span or a table cell.
_WORD = r"([^\s`|\\]+)"
# What a forge turns into a mention, a link, an emoji or a reference that can close an issue.
_ACTIVE_TEXT = r"(?i)@|://|www\.|\w:[\w+-]+:|^:[\w+-]+:|[#!]\d|\bGH-\d"
_INVISIBLE_CHARACTER = (
    "[\xad\u061c\u180e\u200b\u200e\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
)


def render_report_markdown(report: Report) -> str:
    totals = [row.totals for row in report.rows]
    columns = [
        build_count_column("Calls", [row.call_count for row in totals]),
        build_count_column("Input", [row.input for row in totals]),
        build_count_column("Output", [row.output for row in totals]),
        build_count_column("Cache read", [row.cache_read for row in totals]),
        build_count_column("Cache write", [row.cache_write for row in totals]),
        build_cost_column(totals),
    ]
    labels = build_label_columns(report)
    labels = labels._replace(rows=[list(map(escape_markdown, row)) for row in labels.rows])
    table = build_summed_table(labels, columns)
    paragraphs = [
        f"**AI usage: {escape_markdown(format_report_title(report))}**",
        render_markdown_table(table.header, table.rows, len(labels.headings), [table.total_row]),
        *map(escape_markdown, list_report_notes(report, include_remedies=False)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def render_markdown_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    label_count: int,
    summary_rows: Iterable[Sequence[str]],
) -> str:
    """Render escaped cells. The first `label_count` columns align left, and summaries are bold."""
    alignments = [":--"] * label_count + ["--:"] * (len(headings) - label_count)
    bold_rows = [[f"**{cell}**" if cell else "" for cell in row] for row in summary_rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, alignments, *rows, *bold_rows])


def escape_markdown(text: str) -> str:
    """Escape markup in one line of `text`, and put what a forge would link in code spans."""
    text = re.sub(_INVISIBLE_CHARACTER, lambda match: ascii(match[0])[1:-1], text)
    return "".join(map(_escape_word, re.split(_WORD, text)))


def _escape_word(word: str) -> str:
    if not re.search(_ACTIVE_TEXT, word):
        return _escape_markup(word)
    start_index, end_index = len(word) - len(word.lstrip("(")), len(word.rstrip(".,;)"))
    return f"{word[:start_index]}`{word[start_index:end_index]}`{word[end_index:]}"


def _escape_markup(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
