"""Names from users and clients are data in every output format, never markup or control codes."""

import csv
import io
import re
from html.parser import HTMLParser

import pytest

from tests.support.transcripts import SESSION_1

UNSAFE_NAME = '=1+1 \x1b[31m\x9b\u202e <script>|[a](b) *x* "q", @you'
CONTROL_CHARACTER_PATTERN = re.compile("[\x1b\x9b\u202e]")
REPORT_ARGUMENTS = ("report", "--by", "task,ticket,person,model,branch")


class MarkupCollector(HTMLParser):
    """Collects the names of all elements and attributes."""

    def __init__(self):
        super().__init__()
        self.names = set()

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *dict(attrs)}


@pytest.fixture(autouse=True)
def unsafe_names(sandbox, repository):
    sandbox.run_cli("on", "--as", UNSAFE_NAME)
    sandbox.run_cli("task", UNSAFE_NAME, "--ticket", UNSAFE_NAME)
    sandbox.append_call(repository, model=UNSAFE_NAME, tools=[UNSAFE_NAME])
    sandbox.append_call(repository, branch=UNSAFE_NAME)


def test_no_report_format_prints_control_characters(sandbox):
    for format_name in ("table", "json", "csv", "markdown", "html"):
        output = sandbox.run_cli(*REPORT_ARGUMENTS, "--format", format_name)
        assert not CONTROL_CHARACTER_PATTERN.search(output), format_name


def test_no_other_command_prints_control_characters(sandbox):
    for command in ("status", "log", "tools", "task", f"show {SESSION_1}", "export", "share"):
        assert not CONTROL_CHARACTER_PATTERN.search(sandbox.run_cli(*command.split())), command


def test_json_preserves_the_name(sandbox):
    assert UNSAFE_NAME in {row["task"] for row in sandbox.run_json(*REPORT_ARGUMENTS)["rows"]}


def test_no_csv_cell_is_a_formula(sandbox):
    rows = csv.reader(io.StringIO(sandbox.run_cli(*REPORT_ARGUMENTS, "--format", "csv")))
    assert not [cell for row in rows for cell in row if cell.startswith("=")]


def test_markdown_escapes_markup_and_mentions(sandbox):
    markdown = sandbox.run_cli(*REPORT_ARGUMENTS, "--format", "markdown")
    assert r"&lt;script&gt;\|\[a\](b) \*x\*" in markdown
    assert markdown.count("@you") == markdown.count("`@you`") > 0


def test_html_has_a_chart_but_no_script_or_external_resource(sandbox):
    collector = MarkupCollector()
    collector.feed(sandbox.run_cli(*REPORT_ARGUMENTS, "--format", "html"))
    assert "svg" in collector.names
    assert not collector.names & {"script", "src", "href", "link"}
