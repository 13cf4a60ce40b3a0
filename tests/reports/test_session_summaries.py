"""Tool statistics in `log`, `tools` and `status`."""

import pytest

from gitmeter.reports.tools import classify_activity
from tests.support.transcripts import SESSION_1, SESSION_2

USE_COUNTS = {"Read": 15, "Edit": 8, "Bash": 12, "Grep": 6, "Glob": 3, "Write": 2, "Agent": 4}
EXPECTED_STATISTICS = {
    "tool_calls": USE_COUNTS,
    "tool_total": 50,
    "tool_errors": 1,
    "activity": "mixed",
    "edit_ratio": 0.2,
    "search_ratio": 0.48,
}


@pytest.fixture
def sessions(sandbox, repository):
    """Append a session with USE_COUNTS and one repeated failure, then a session without tools."""
    sandbox.run_cli("task", "login")
    tool_names = [name for name, use_count in USE_COUNTS.items() for _ in range(use_count)]
    sandbox.append_call(repository, tools=tool_names[:20], message_number=1)
    sandbox.append_call(
        repository, tools=tool_names[20:], isSidechain=True, model="claude-haiku-4-5"
    )
    failure = {"type": "tool_result", "tool_use_id": "toolu_1_0", "is_error": True}
    for _ in range(2):
        sandbox.append_record({"type": "user", "message": {"content": [failure]}})
    sandbox.append_call(repository, session=SESSION_2)


def test_log_lists_the_newest_session_first_with_tool_statistics(sandbox, sessions):
    newer, older = sandbox.run_json("log")["sessions"]
    assert (newer["session_id"], newer["edit_ratio"]) == (SESSION_2, None)
    assert newer["search_ratio"] is None
    assert older.items() >= (EXPECTED_STATISTICS | {"tasks": ["login"], "calls": 2}).items()


def test_log_text_shows_the_activity_and_its_ratios(sandbox, sessions):
    expected = "Activity: varied (20% of tool calls edit, 48% read or search)"
    assert expected in sandbox.run_cli("log")
    assert expected in sandbox.run_cli("tools")


def test_log_tool_filter_ignores_case(sandbox, sessions):
    matches = sandbox.run_json("log", "--tool", "rEAD")["sessions"]
    assert [session["session_id"] for session in matches] == [SESSION_1]


def test_tools_groups_by_an_axis_with_the_largest_row_first(sandbox, sessions):
    document = sandbox.run_json("tools", "--by", "model")
    assert document["totals"] == EXPECTED_STATISTICS
    rows = [(row["model"], row["tool_total"]) for row in document["rows"]]
    assert rows == [("claude-haiku-4-5", 30), ("claude-opus-4-8", 20)]


def test_status_summarizes_the_session_before_the_current_one(sandbox, sessions):
    expected = "Previous session: 50 tool calls (Read 15, Bash 12, Edit 8, …), of which 1 failed"
    assert expected in sandbox.run_cli("status", env={"CLAUDE_CODE_SESSION_ID": SESSION_2})


@pytest.mark.parametrize(
    ("edit_count", "search_count", "expected_activity"),
    [
        (30, 70, "implement"),
        (29, 70, "mixed"),
        (9, 50, "research"),
        (9, 49, "mixed"),
        (10, 50, "mixed"),
        (10, 9, "operate"),
        (10, 10, "mixed"),
    ],
)
def test_activity_changes_at_the_documented_thresholds(edit_count, search_count, expected_activity):
    assert classify_activity(edit_count, search_count, total_count=100) == expected_activity
