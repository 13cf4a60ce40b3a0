"""The filter options of `report` and `log`."""

import pytest

from tests.support.datasets import LOGIN_OUTPUT_COUNT, UNATTRIBUTED_OUTPUT_COUNT, append_login_usage


@pytest.mark.parametrize(
    ("arguments", "expected_output"),
    [
        ("--task login", LOGIN_OUTPUT_COUNT),
        ("--ticket ABC-1", LOGIN_OUTPUT_COUNT),
        ("--session 22", UNATTRIBUTED_OUTPUT_COUNT),
        ("--model claude-haiku-4-5", UNATTRIBUTED_OUTPUT_COUNT),
        ("--branch main --agent main --client claude-code", UNATTRIBUTED_OUTPUT_COUNT),
        ("--unattributed", UNATTRIBUTED_OUTPUT_COUNT),
        ("--client codex", 0),
        ("--person nobody", 0),
    ],
)
def test_filter_selects_the_same_calls_in_report_and_log(
    sandbox, repository, arguments, expected_output
):
    append_login_usage(sandbox, repository)
    assert sandbox.run_json("report", *arguments.split())["totals"]["output"] == expected_output
    sessions = sandbox.run_json("log", *arguments.split())["sessions"]
    assert sum(session["output"] for session in sessions) == expected_output
