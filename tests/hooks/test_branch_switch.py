"""A session's task ends when the session switches to a branch with a different declaration."""

import pytest

from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3


@pytest.fixture
def carried_task(client):
    """Declare "login" on feat and carry it to SESSION_2."""
    client.submit_command("/meter task login")
    client.switch_session(SESSION_1, SESSION_2)


def test_session_keeps_task_on_undeclared_branch(sandbox, repository, client, carried_task):
    sandbox.run_git("switch", "-c", "undeclared")
    assert "keeps" in client.submit_prompt(session=SESSION_2)
    assert client.submit_prompt(session=SESSION_2) is None
    sandbox.append_call(repository, "call", session=SESSION_2, branch="undeclared")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}


def test_switch_to_branch_with_same_task_is_silent(sandbox, client, carried_task):
    sandbox.run_git("switch", "-c", "same")
    sandbox.run_cli("task", "login")
    assert client.submit_prompt(session=SESSION_2) is None


def test_branch_task_applies_from_next_user_prompt(sandbox, repository, client, carried_task):
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "search")
    assert client.submit_prompt("<task-notification>", session=SESSION_2) is None
    sandbox.append_call(repository, "before_prompt", session=SESSION_2, branch="other")
    assert 'counts towards "search"' in client.submit_prompt(session=SESSION_2)
    assert client.submit_prompt(session=SESSION_2) is None
    sandbox.append_call(repository, "after_prompt", session=SESSION_2, branch="other")
    assert sandbox.get_calls_by("task") == {"login": {"before_prompt"}, "search": {"after_prompt"}}


def test_ended_carry_is_neither_carried_nor_replaced(sandbox, repository, client, carried_task):
    sandbox.append_call(repository, "carried", session=SESSION_2, branch="feat")
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "search")
    client.submit_prompt(session=SESSION_2)
    sandbox.append_call(repository, "after_switch", session=SESSION_2, branch="other")
    assert client.switch_session(SESSION_2, SESSION_3) is None
    assert "from now on" in client.submit_command("/meter task late", session=SESSION_2)
    assert sandbox.get_calls_by("task") == {"login": {"carried"}, "search": {"after_switch"}}


def test_session_keeps_task_on_its_declaring_branch_even_after_rename(sandbox, client):
    sandbox.run_cli("task", "branch task")
    client.submit_command("/meter task mine")
    assert client.submit_prompt() is None
    sandbox.advance_clock()
    sandbox.run_git("branch", "-m", "renamed")
    assert client.submit_prompt() is None


def test_session_bound_with_session_option_keeps_task(sandbox, client):
    sandbox.run_cli("task", "branch task")
    sandbox.run_cli("task", "whole session", "--session", SESSION_2)
    assert client.submit_prompt(session=SESSION_2) is None
