"""`task --amend`, and declaring the current task again."""

import pytest

from tests.support.transcripts import SESSION_1, SESSION_2


@pytest.fixture
def declared_task(sandbox, append_branch_call):
    """Declare "login" with ticket A-1 on main, and append the call "first"."""
    sandbox.run_cli("task", "login", "--ticket", "A-1")
    append_branch_call("first", "main")


def test_amend_without_declaration_is_rejected(sandbox, repository):
    assert "No declaration" in sandbox.run_cli_expecting_error("task", "x", "--amend")


def test_repeated_task_name_reuses_declaration(sandbox, declared_task, append_branch_call):
    stdout = sandbox.run_cli("task", "login")
    assert stdout == 'Declared "login" (A-1) for branch main, as before.\n'
    append_branch_call("second", "main")
    sandbox.run_cli("task", "--amend", "--ticket", "A-2")
    assert sandbox.get_calls_by("ticket") == {"A-2": {"first", "second"}}


def test_amended_ticket_applies_to_past_calls_and_config(sandbox, declared_task):
    stdout = sandbox.run_cli("task", "--amend", "--ticket", "A-2")
    assert stdout.startswith('Amended "login" (A-1) to "login" (A-2), for all its calls.\n')
    assert sandbox.get_calls_by("ticket") == {"A-2": {"first"}}
    assert sandbox.run_git("config", "branch.main.meterTicket") == "A-2"


def test_amended_name_removes_ticket(sandbox, declared_task):
    assert "no ticket" in sandbox.run_cli("task", "other", "--amend")
    assert sandbox.get_calls_by("ticket") == {None: {"first"}}


def test_amend_to_none_makes_calls_unattributed(sandbox, declared_task):
    sandbox.run_cli("task", "--none", "--amend")
    assert sandbox.run_json("report")["rows"][0]["reason"] == "declared-none"
    assert sandbox.run_cli("task").endswith("no task: branch main\n")


def test_amended_ticket_needs_task(sandbox, repository):
    sandbox.run_cli("task", "--none")
    assert "needs a task" in sandbox.run_cli_expecting_error("task", "--amend", "--ticket", "A-3")


def test_amend_in_session_changes_only_session_declaration(sandbox, append_branch_call):
    in_session = {"CLAUDE_CODE_SESSION_ID": SESSION_1}
    sandbox.run_cli("task", "branch task", "--branch", "refs/heads/main")
    sandbox.run_cli("task", "mine", env=in_session)
    append_branch_call("own_session", "main")
    append_branch_call("other_session", "main", session=SESSION_2)
    stdout = sandbox.run_cli("task", "ours", "--amend", env=in_session)
    assert stdout.startswith('Amended "mine" to "ours", for all its calls.\n')
    expected = {"ours": {"own_session"}, "branch task": {"other_session"}}
    assert sandbox.get_calls_by("task") == expected
