"""`log -n` and `log --oneline`."""

import pytest

from gitmeter.reports import sessions
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3, parse_timestamp


@pytest.fixture(autouse=True)
def three_sessions(sandbox, repository):
    for hour, session in enumerate([SESSION_1, SESSION_3, SESSION_2]):
        time_ms = parse_timestamp(f"2099-01-01T0{hour}:00Z")
        tools = [] if session == SESSION_2 else ["Read"]
        sandbox.append_call(repository, session=session, time_ms=time_ms, output=4000, tools=tools)
    sandbox.run_cli("task", "login", "--ticket", "ABC-1", "--session", SESSION_2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-n 2", [SESSION_2, SESSION_3]),
        ("-n1 --tool Read", [SESSION_3]),
        ("-n 0", []),
        (f"--max-count {10**30}", [SESSION_2, SESSION_3, SESSION_1]),
    ],
)
def test_count_limits_the_newest_matching_sessions(sandbox, arguments, expected):
    document = sandbox.run_json("log", *arguments.split())
    assert [session["session_id"] for session in document["sessions"]] == expected


def test_only_the_listed_sessions_are_summarized(sandbox, monkeypatch):
    summarized, summarize_session = [], sessions._summarize_session
    monkeypatch.setattr(
        sessions, "_summarize_session", lambda r: summarized.append(r) or summarize_session(r)
    )
    sandbox.run_cli("log", "-n", "1")
    assert len(summarized) == 1


@pytest.mark.parametrize("segment_count", [1, 2, 3])
def test_first_page_has_whole_sessions_in_order(sandbox, repository, monkeypatch, segment_count):
    sandbox.append_call(repository, session=SESSION_1, time_ms=parse_timestamp("2099-01-02T00:00Z"))
    expected = sandbox.run_cli("log")
    monkeypatch.setattr(sessions, "FIRST_PAGE_SEGMENT_COUNT", segment_count)
    assert sandbox.run_cli("log") == expected


def test_oneline_has_a_line_per_session(sandbox):
    assert sandbox.run_cli("log", "--oneline", "-n", "2").splitlines() == [
        '22222222  2099-01-01 02:00     $0.10       1 call  "login" (ABC-1)',
        "33333333  2099-01-01 01:00     $0.10       1 call  (unattributed)",
    ]


@pytest.mark.parametrize("arguments", ["-n -1", "-n x", "--oneline --json"])
def test_invalid_options_are_usage_errors(sandbox, arguments):
    error = sandbox.run_cli_expecting_error("log", *arguments.split(), exit_code=2)
    assert arguments.split()[0] in error
