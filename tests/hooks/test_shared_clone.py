"""One clone that a host and a container measure with separate data directories."""

import os
import shutil
import sys

import pytest

from gitmeter.clients.hook_markers import OWNERS_FILENAME
from gitmeter.operations import hook_owners
from tests.support.hook_commands import (
    collect_replies,
    list_commands,
    read_settings,
    snapshot_files,
)
from tests.support.hooks import ATTENDED_ENVIRONMENT, COMMAND_PATH, PROMPT_EVENT, SETTINGS_PATH
from tests.support.transcripts import SESSION_1

pytestmark = pytest.mark.processes


@pytest.fixture
def container(sandbox):
    return {"GITMETER_HOME": sandbox.root / "container-store"}


def submit_prompt(worktree, prompt, environment, directory=None):
    payload = {
        "hook_event_name": PROMPT_EVENT,
        "session_id": SESSION_1,
        "cwd": str(directory or worktree),
        "prompt": prompt,
    }
    return collect_replies(worktree / SETTINGS_PATH, payload, ATTENDED_ENVIRONMENT | environment)


def turn_on_with_foreign_python(sandbox, repository, container):
    """Install the container's hooks with an interpreter that does not exist on the host."""
    sandbox.run_cli("on", env=container)
    for path in (repository / SETTINGS_PATH, repository / ".git" / OWNERS_FILENAME):
        path.write_text(path.read_text().replace(sys.executable, "/container/python"))


@pytest.mark.parametrize("command", ["off", "forget --yes", "forget --all --yes", "on --no-hooks"])
def test_one_side_never_changes_the_others_hooks(sandbox, repository, container, command):
    initial_files = snapshot_files(repository)
    sandbox.run_cli("on")
    host_files = snapshot_files(repository)
    [host_command] = list_commands(repository / SETTINGS_PATH, "Stop")
    sandbox.run_cli("on", env=container)
    shared_files = snapshot_files(repository)
    assert list_commands(repository / SETTINGS_PATH, "Stop")[:-1] == [host_command]
    for environment in ({}, container):
        sandbox.run_cli("on", env=environment)
        sandbox.run_cli("ingest", env=environment)
    assert snapshot_files(repository) == shared_files

    sandbox.run_cli(*command.split(), env=container)
    assert snapshot_files(repository) == host_files
    sandbox.run_cli("off")
    assert snapshot_files(repository) == initial_files


def test_off_of_first_owner_keeps_the_second_working(sandbox, repository, container):
    sandbox.run_cli("on")
    sandbox.run_cli("on", env=container)
    assert "container-store" in sandbox.run_cli_unchecked("off").stderr
    assert (repository / COMMAND_PATH).exists()
    assert sandbox.run_git("status", "--porcelain") == ""
    [reply] = submit_prompt(repository, "/meter task login", container)
    assert 'Declared "login"' in reply["reason"]
    assert submit_prompt(repository, "hello", {}) == []


def test_two_runnable_hooks_answer_once(sandbox, repository, container):
    sandbox.run_cli("on")
    sandbox.run_cli("on", env=container)
    sandbox.run_git("switch", "-c", "feat")
    for environment, task in (({}, "host"), (container, "container")):
        [reply] = submit_prompt(repository, f"/meter task {task}", environment)
        assert f'Declared "{task}"' in reply["reason"]
    third_side = {"GITMETER_HOME": sandbox.root / "third-store"}
    [reply] = submit_prompt(repository, "/meter task third", third_side)
    assert "not measured" in reply["reason"]
    nested_repository = sandbox.create_repository("acme/vendor")
    assert len(submit_prompt(repository, "/meter status", {}, nested_repository)) == 1


@pytest.mark.parametrize("has_executable", [True, False])
def test_hook_that_cannot_run_here_is_silent_and_kept(
    sandbox, repository, container, has_executable
):
    turn_on_with_foreign_python(sandbox, repository, container)
    sandbox.run_cli("on")
    expected = snapshot_files(repository)
    (sandbox.root / "bin").mkdir()
    os.symlink(shutil.which("git"), sandbox.root / "bin/git")
    environment = {} if has_executable else {"PATH": sandbox.root / "bin"}
    assert len(submit_prompt(repository, "/meter task login", environment)) == 1
    sandbox.run_cli("ingest")
    assert snapshot_files(repository) == expected


def test_containers_with_equal_paths_share_entries_until_both_are_off(sandbox, repository):
    def switch_container(old_name, new_name):
        sandbox.data_directory.rename(sandbox.root / old_name)
        if (sandbox.root / new_name).exists():
            (sandbox.root / new_name).rename(sandbox.data_directory)
        sandbox.monkeypatch.setattr(hook_owners, "get_host_name", lambda: new_name)

    sandbox.run_cli("on")
    expected = (repository / SETTINGS_PATH).read_text()
    switch_container("first", "second")
    for command in ("on", "off"):
        sandbox.run_cli(command)
        assert (repository / SETTINGS_PATH).read_text() == expected
    switch_container("second", "first")
    sandbox.run_cli("off")
    assert not (repository / SETTINGS_PATH).exists()


def test_status_line_stays_until_its_last_owner_removes_it(sandbox, repository, container):
    for environment in ({}, container):
        sandbox.run_cli("on", "--statusline", env=environment)
    sandbox.run_cli("off")
    assert "statusLine" in read_settings(repository / SETTINGS_PATH)
    sandbox.run_cli("on", "--no-statusline", env=container)
    assert "statusLine" not in read_settings(repository / SETTINGS_PATH)


@pytest.mark.parametrize("loss", ["key", "owners_file", "owners_content"])
def test_lost_state_does_not_duplicate_or_strand_hooks(sandbox, repository, loss):
    expected = snapshot_files(repository)
    sandbox.run_cli("on")
    owners_path = repository / ".git" / OWNERS_FILENAME
    if loss == "owners_content":
        owners_path.write_text('{"owners": [{"slot": "x"}, 1]}')
    else:
        (sandbox.key_path if loss == "key" else owners_path).unlink()
    sandbox.run_cli("on")
    assert len(list_commands(repository / SETTINGS_PATH, "Stop")) == 1
    sandbox.run_cli("off")
    assert snapshot_files(repository) == expected
