"""What `task` says, and that each command it suggests works."""

import pytest

from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from gitmeter.operations import tasks
from tests.support.hints import run_hint
from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_1, SESSION_2

IN_SESSION_1 = {"CLAUDE_CODE_SESSION_ID": SESSION_1}


def test_first_declaration_after_clear_says_what_it_moves(sandbox, repository):
    client = HookClient(sandbox, repository)
    client.submit_command("/meter task login")
    client.switch_session(SESSION_1, SESSION_2)
    for _ in range(2):
        sandbox.append_call(repository, session=SESSION_2)
    reply = client.submit_command("/meter task next", session=SESSION_2)
    assert reply.endswith('This moved 2 calls (<$0.01) from "login".')


def test_declaration_lists_each_previous_task(sandbox, append_branch_call):
    append_branch_call("first", "main")
    sandbox.run_cli("task", "login")
    append_branch_call("second", "main")
    append_branch_call("third", "main")
    stdout = sandbox.run_cli("task", "spike", "--session", SESSION_1)
    assert 'moved 3 calls ($0.04): 2 from "login", 1 from unattributed.' in stdout


def test_declaration_does_not_wait_for_running_ingest(sandbox, append_branch_call):
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("stored", "feat")
    sandbox.run_cli("ingest")
    append_branch_call("unread", "feat")
    with acquire_lock(INGEST_LOCK, None):
        assert "moved at least 1 call" in sandbox.run_cli("task", "login")
    assert sandbox.get_calls_by("task") == {"login": {"stored", "unread"}}


def test_prompt_does_not_wait_for_large_ingest(
    sandbox, repository, append_branch_call, monkeypatch
):
    monkeypatch.setattr(tasks, "MAX_PROMPT_INGEST_BYTES", 1)
    sandbox.run_git("switch", "-c", "feat")
    append_branch_call("unread", "feat", session=SESSION_2)
    reply = HookClient(sandbox, repository).submit_command("/meter task login")
    assert reply.endswith("Its earlier calls could not be counted now.")
    assert sandbox.get_calls_by("task") == {"login": {"unread"}}


def test_redundant_amendment_says_so(sandbox, repository):
    sandbox.run_cli("task", "login", "--ticket", "A-1")
    assert sandbox.run_cli("task", "login", "--amend").startswith("Nothing changed")


def test_session_option_keeps_ticket_of_name(sandbox, append_branch_call):
    sandbox.run_git("branch", "feat")
    sandbox.run_cli("task", "login", "--ticket", "A-1", "--branch", "feat")
    append_branch_call("call", "main")
    sandbox.run_cli("task", "login", "--session", "1111")
    assert sandbox.get_calls_by("ticket") == {"A-1": {"call"}}


def test_list_is_a_name_only_after_separator(sandbox, repository):
    assert sandbox.run_cli("task", "list").startswith("No task has been declared")
    sandbox.run_cli("task", "--", "list")
    assert sandbox.run_cli("task", "list") == sandbox.run_cli("task")
    assert [d["task"] for d in sandbox.run_json("task", "list")["declarations"]] == ["list"]


@pytest.mark.parametrize(
    ("words", "expected_task"),
    [(["login", "form"], "login form"), (["it's", "$HOME"], "it's $HOME"), (["list"], "list")],
)
def test_hint_for_misread_name_declares_it(sandbox, repository, words, expected_task):
    run_hint(sandbox, sandbox.run_cli_expecting_error("task", *words, "--ticket=-1", exit_code=2))
    status = sandbox.run_json("status")
    assert (status["task"], status["ticket"]) == (expected_task, "-1")


@pytest.mark.parametrize(
    ("args", "expected_task"),
    [(["new name"], "new name"), (["--none"], None), (["--branch", "feat", "--", "-x"], "-x")],
)
def test_hint_for_earlier_calls_corrects_them(sandbox, append_branch_call, args, expected_task):
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "typo")
    append_branch_call("call", "feat")
    run_hint(sandbox, sandbox.run_cli("task", *args))
    assert sandbox.get_calls_by("task") == {expected_task: {"call"}}


@pytest.mark.parametrize("target", [[], ["--branch", "main"], ["--session", SESSION_1]])
def test_hint_for_lost_ticket_restores_it(sandbox, append_branch_call, target):
    sandbox.run_cli("task", "logn", "--ticket", "A 1", *target)
    append_branch_call("call", "main")
    run_hint(sandbox, sandbox.run_cli("task", "login", "--amend", *target))
    assert sandbox.get_calls_by("ticket", "--task", "login") == {"A 1": {"call"}}


@pytest.mark.parametrize("terminal_task", ["new", "branch task"])
def test_terminal_ends_session_declaration_at_next_prompt(
    sandbox, repository, append_branch_call, terminal_task
):
    client = HookClient(sandbox, repository)
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "branch task")
    client.submit_command("/meter task mine")
    assert "ends at its next prompt" in sandbox.run_cli("task", terminal_task)
    append_branch_call("before_prompt", "feat")
    assert f'"{terminal_task}"' in client.submit_prompt()
    assert client.submit_prompt() is None
    append_branch_call("after_prompt", "feat")
    expected = {"mine": {"before_prompt"}, terminal_task: {"after_prompt"}}
    assert sandbox.get_calls_by("task") == expected
    sandbox.run_cli("undo")
    assert client.submit_prompt() is None
    assert sandbox.get_calls_by("task") == {"mine": {"before_prompt", "after_prompt"}}


def test_session_that_declares_after_terminal_keeps_its_task(sandbox, repository):
    client = HookClient(sandbox, repository)
    sandbox.run_git("switch", "-c", "feat")
    client.submit_command("/meter task mine")
    sandbox.run_cli("task", "new")
    client.submit_command("/meter task mine")
    assert client.submit_prompt() is None


def test_session_keeps_task_on_shared_branch(sandbox, repository, append_branch_call):
    sandbox.run_cli("task", "mine", env=IN_SESSION_1)
    assert 'Session 11111111 keeps "mine"' in sandbox.run_cli("task", "new")
    assert HookClient(sandbox, repository).submit_prompt() is None
    append_branch_call("call", "main")
    assert sandbox.get_calls_by("task") == {"mine": {"call"}}
