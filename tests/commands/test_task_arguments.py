"""The names and option combinations that `task` accepts."""

import pytest

UNUSUAL_NAMES = [
    'a "b" \\ #c; [d]',
    "-x",
    "ログイン 🙂",
    "a\tb",
    "'; DROP TABLE segments; --",
    "$(id) \\n\\",
    "[include] headers",
    '[includeIf "x"] headers',
    "x" * 200,
]


@pytest.mark.parametrize("name", UNUSUAL_NAMES)
def test_name_is_stored_exactly_after_trimming(sandbox, repository, name):
    branch = 'wé"ird.na]me/#1'
    sandbox.run_git("switch", "-c", branch)
    sandbox.append_call(repository, "call", branch=branch)
    sandbox.run_cli("task", f"--ticket={name}", "--", f" {name} ")
    assert sandbox.run_git("config", f"branch.{branch}.meterTask") == name
    assert sandbox.get_calls_by("task") == sandbox.get_calls_by("ticket") == {name: {"call"}}


def test_name_like_include_section_is_restored_exactly_from_config(sandbox, repository):
    sandbox.run_cli("task", "[include] headers")
    sandbox.append_call(repository, "call")
    sandbox.delete_ledger_and_backup()
    assert sandbox.get_calls_by("task") == {"[include] headers": {"call"}}


@pytest.mark.parametrize(
    ("args", "expected_message"),
    [
        ([" "], "task name: expected 1 to 200 characters on one line, got 0."),
        (["a\nb"], "on one line, got 2 lines."),
        (["x" * 201], "200 characters on one line, got 201."),
        (["\udcff"], "UTF-8"),
        (["a", "--ticket", ""], "Invalid --ticket: expected 1 to 200 characters"),
        (["a", "--none"], "--none takes no NAME"),
        (["--none", "--ticket", "A"], "no --ticket"),
        (["--ticket", "A"], "name is missing"),
        (["--amend"], "name is missing"),
        (["a", "--branch", "b", "--session", "c"], "mutually exclusive"),
        (["a", "--branch", ""], "Invalid --branch: expected a non-empty"),
        (["a", "b"], "in quotes"),
    ],
)
def test_invalid_arguments_declare_nothing(sandbox, repository, args, expected_message):
    assert expected_message in sandbox.run_cli_expecting_error("task", *args, exit_code=2)
    assert sandbox.run_json("task")["declarations"] == []
