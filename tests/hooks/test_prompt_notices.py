"""The messages that hooks show for an undeclared branch and an unmeasured clone."""

import shutil

import pytest

from tests.support.transcripts import SESSION_2

NO_TASK_NOTICE = (
    "gitmeter: Branch feat has no task. Declare one with /meter task NAME [--ticket REF]"
)


def test_notice_is_shown_once_per_branch(client):
    assert client.submit_prompt() == NO_TASK_NOTICE
    assert client.submit_prompt() is None
    assert client.submit_prompt(session=SESSION_2) is None


def test_notice_is_deferred_in_unattended_session(client):
    assert client.submit_prompt(env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}) is None
    assert client.submit_prompt() == NO_TASK_NOTICE


def test_notice_is_deferred_on_generated_prompt(client):
    assert client.submit_prompt("<task-notification>\n<task-id>a</task-id>") is None
    assert client.submit_prompt() == NO_TASK_NOTICE


def test_notice_is_deferred_while_meter_ask_is_false(sandbox, client):
    sandbox.run_git("config", "--global", "meter.ask", "no")
    assert client.submit_prompt() is None
    sandbox.run_git("config", "--global", "--unset", "meter.ask")
    assert client.submit_prompt() == NO_TASK_NOTICE


def test_notice_is_repeated_for_recreated_branch(sandbox, client):
    assert client.submit_prompt() == NO_TASK_NOTICE
    sandbox.run_git("switch", "main")
    sandbox.run_git("branch", "-D", "feat")
    sandbox.advance_clock()
    sandbox.run_git("switch", "-c", "feat")
    assert client.submit_prompt() == NO_TASK_NOTICE


@pytest.mark.parametrize("branch", ["main", "stable"])
def test_prompt_hook_is_silent_on_shared_branch(sandbox, client, branch):
    sandbox.run_git("switch", "-C", branch)
    sandbox.run_git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
    assert client.submit_prompt() is None


def test_prompt_hook_is_silent_after_off(sandbox, client):
    sandbox.run_cli("off")
    assert client.submit_prompt() is None


def test_prompt_hook_is_silent_in_nested_repository(sandbox, client):
    client.cwd = sandbox.create_repository("acme/vendor")
    assert client.submit_prompt() is None


@pytest.mark.parametrize("fault", ["moved", "copied", "missing_key", "missing_data_directory"])
def test_unmeasured_clone_with_hooks_is_reported_once_per_session(
    sandbox, repository, client, fault
):
    match fault:
        case "moved":
            client.cwd = shutil.move(repository, sandbox.root / "new")
        case "copied":
            client.cwd = shutil.copytree(repository, sandbox.root / "new")
        case "missing_key":
            sandbox.key_path.unlink()
        case "missing_data_directory":
            shutil.rmtree(sandbox.data_directory)
    notice = client.send_event("SessionStart", source="startup")["systemMessage"]
    assert "not measured" in notice
    assert "git meter on" in notice
    assert client.submit_prompt() is None
    assert client.submit_prompt(session=SESSION_2) == notice
    assert "not measured" in client.submit_command("/meter task login")
