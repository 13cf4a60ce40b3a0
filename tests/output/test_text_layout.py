"""Wrapping of messages and table cells, and Markdown escaping."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gitmeter.output.report_markdown import escape_markdown
from gitmeter.output.rounding import build_count_column
from gitmeter.output.summed_table import LabelColumns, build_summed_table
from gitmeter.output.table import render_summed_table
from gitmeter.output.text_layout import TerminalStyle, wrap_message

MARKDOWN_FRAGMENTS = ("@a", "http://b.c", "www.d", "#1", *"`|\\ *_<>[]()&.x", "&amp;")


@pytest.mark.parametrize(
    ("message", "expected_lines"),
    [
        ("Run `git meter task NAME`. Then go", ["Run", "`git meter task NAME`.", "Then go"]),
        ("  git push --force origin refs/meter/a", ["  git push --force origin refs/meter/a"]),
        ("Task:  one two three four", ["Task:  one two three", "       four"]),
        ("  one two three four five", ["  one two three four", "  five"]),
        ("長い名前 長い名前 長い名前", ["長い名前 長い名前", "長い名前"]),
    ],
)
def test_message_wraps_between_words_and_outside_commands(message, expected_lines):
    assert wrap_message(message, 20) == expected_lines


def render_task_table(width):
    labels = LabelColumns(["Task", "Ticket"], [["fix the login form", "PLATFORM-12345"]])
    table = build_summed_table(labels, [build_count_column("Calls", [1])], [1])
    return render_summed_table(table, TerminalStyle(width))[1:-2]


def test_narrow_table_drops_the_bar_then_wraps_words_then_cuts_them():
    assert render_task_table(62) == [
        "fix the login form  PLATFORM-12345      1   100%  " + "█" * 12
    ]
    assert render_task_table(61) == ["fix the login form  PLATFORM-12345      1   100%"]
    assert render_task_table(37) == ["fix the  PLATFORM-12345      1   100%", "  login", "  form"]
    assert max(map(len, render_task_table(33))) == 33


@given(st.lists(st.sampled_from(MARKDOWN_FRAGMENTS), max_size=8).map("".join))
def test_markdown_cell_renders_as_its_text_with_references_in_code(text):
    source = f"| h |\n| - |\n| a {escape_markdown(text)} z |\n"
    tokens = MarkdownIt("commonmark").enable("table").parse(source)
    spans = [token for token in tokens if token.type == "inline"][-1].children
    assert {span.type for span in spans} <= {"text", "code_inline"}
    assert "".join(span.content for span in spans) == f"a {text} z"
    plain_text = " ".join(span.content for span in spans if span.type == "text")
    assert not [marker for marker in ("@", "://", "www.", "#1") if marker in plain_text]


def test_markdown_makes_invisible_characters_visible():
    assert escape_markdown("a\u200bb") == r"a\\u200bb"
