"""`/meter` and `git meter task` typed as a prompt."""

import pytest


def test_task_command_binds_session_and_branch(sandbox, repository, client):
    sandbox.append_call(repository, "before", branch="feat")
    assert 'Declared "log in" (A-1)' in client.submit_command('/meter task "log in" --ticket=A-1')
    sandbox.append_call(repository, "after", branch="feat")
    assert sandbox.get_calls_by("source") == {"branch": {"before"}, "session": {"after"}}
    assert client.submit_prompt() is None


def test_status_command_shows_task_and_call_count(sandbox, repository, client):
    sandbox.append_call(repository, branch="feat")
    client.submit_command('/meter task "log in" --ticket=A-1')
    sandbox.append_call(repository, branch="feat")
    sandbox.run_cli("ingest")
    expected = '"log in" (A-1), declared in this session on branch feat: 2 calls'
    assert expected in client.submit_command("/meter status")


def test_git_meter_task_with_surrounding_whitespace_is_command(client):
    client.submit_command("/meter task typo")
    assert "Amended" in client.submit_command(" git meter task login --amend\n")


def test_error_is_returned_as_block_reason(client):
    assert "no branch" in client.submit_command("/meter task x --branch typo")


def test_shell_syntax_in_name_is_not_expanded(client):
    assert '"$(id)"' in client.submit_command("/meter task $(id)")


@pytest.mark.parametrize(
    "prompt",
    [
        "/meter",
        "/meter off",
        "/meter status now",
        "/meter task two words",
        "/meter task it's",
        "/meter task a --ticket",
        "/meter task a\nb",
        "/meter task a --all",
        "/meter task a --none",
    ],
)
def test_invalid_slash_command_returns_usage_and_changes_nothing(sandbox, client, prompt):
    assert "Usage: /meter task NAME" in client.submit_command(prompt)
    assert sandbox.run_json("task")["declarations"] == []
    assert sandbox.run_json("status")["measured"]


@pytest.mark.parametrize(
    "prompt",
    [
        "git meter task is broken, why?",
        "run git meter task x",
        "git meter task x;ls",
        "git meter task x\nthen go on",
        "/meters task x",
        "git status",
        "git meter task 'x",
        "git meter off",
    ],
)
def test_text_that_resembles_command_is_ordinary_prompt(sandbox, client, prompt):
    assert client.submit_prompt(prompt).startswith("gitmeter: Branch feat has no task.")
    assert sandbox.run_json("task")["declarations"] == []
