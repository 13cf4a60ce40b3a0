"""A session that replaces another in the same client process carries its task."""

import psutil
import pytest

from tests.support.hooks import ATTENDED_ENVIRONMENT
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3

CARRY_NOTICE = 'gitmeter: This session goes on with "login".'


@pytest.mark.parametrize(("reason", "source"), [("clear", "clear"), ("resume", "fork")])
def test_clear_and_fork_carry_task_transitively(sandbox, repository, client, reason, source):
    sandbox.run_git("switch", "main")
    client.submit_command("/meter task login")
    assert client.switch_session(SESSION_1, SESSION_2, reason, source) == CARRY_NOTICE
    assert client.switch_session(SESSION_2, SESSION_3, reason, source) == CARRY_NOTICE
    sandbox.append_call(repository, "second", session=SESSION_2)
    sandbox.append_call(repository, "third", session=SESSION_3)
    assert sandbox.get_calls_by("source") == {"carry": {"second", "third"}}


def test_only_first_declaration_replaces_carry_retroactively(sandbox, repository, client):
    sandbox.run_git("switch", "main")
    client.submit_command("/meter task login")
    client.switch_session(SESSION_1, SESSION_2)
    client.switch_session(SESSION_2, SESSION_3)
    sandbox.append_call(repository, "carried", session=SESSION_2)
    sandbox.append_call(repository, "before", session=SESSION_3)
    reply = client.submit_command("/meter task next", session=SESSION_3)
    assert "the whole of this session" in reply
    sandbox.append_call(repository, "after", session=SESSION_3)
    assert "from now on" in client.submit_command("/meter task last", session=SESSION_3)
    assert sandbox.get_calls_by("task") == {"login": {"carried"}, "next": {"before", "after"}}
    assert sandbox.get_calls_by("source") == {"carry": {"carried"}, "session": {"before", "after"}}


def test_session_without_task_carries_nothing(client):
    assert client.switch_session(SESSION_1, SESSION_2) is None


@pytest.mark.parametrize(
    ("reason", "source"), [("resume", "resume"), ("prompt_input_exit", "fork")]
)
def test_resume_and_exit_carry_nothing(client, reason, source):
    client.submit_command("/meter task login")
    assert client.switch_session(SESSION_1, SESSION_2, reason, source) is None


def test_task_is_not_carried_to_other_process(client):
    client.submit_command("/meter task login")
    other_process = ATTENDED_ENVIRONMENT | {"CLAUDE_PID": "1"}
    assert client.switch_session(SESSION_1, SESSION_2, env=other_process) is None


def test_task_is_not_carried_to_process_with_reused_pid(client, monkeypatch):
    client.submit_command("/meter task login")
    client.send_event("SessionEnd", reason="clear")
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: 1.0)
    assert client.send_event("SessionStart", session=SESSION_2, source="clear") == {}


def test_task_is_not_carried_to_session_with_own_declaration(client):
    client.submit_command("/meter task login")
    client.submit_command("/meter task own", session=SESSION_3)
    assert client.switch_session(SESSION_1, SESSION_3) is None
