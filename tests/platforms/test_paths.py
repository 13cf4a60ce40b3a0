"""Spellings of one directory, and the programs that a directory supplies."""

import os
import shutil
import sys

import pytest

from gitmeter.core.mounts import is_network_path
from tests.platforms.processes import run_executable, windows_only
from tests.support.hook_commands import list_commands
from tests.support.hooks import SETTINGS_PATH, HookClient


@pytest.fixture
def spellings(repository):
    """Return the paths of the clone that the file system accepts."""
    paths = [str(repository), repository.as_posix(), f"{repository}{os.sep}"]
    paths += [str(repository).swapcase(), str(repository.with_name("áCME 项目"))]
    return [path for path in paths if os.path.isdir(path)]


def test_calls_count_under_every_spelling_of_the_clone(sandbox, repository, spellings):
    sandbox.run_cli("task", "login")
    for index, path in enumerate(spellings):
        sandbox.append_call(path, str(index), branch="feat")
    sandbox.append_call(sandbox.create_repository(f"{repository.name}2"), "unmeasured")
    expected = set(map(str, range(len(spellings))))
    assert sandbox.get_calls_by("task", cwd=spellings[-1]) == {"login": expected}
    assert sandbox.get_stored_calls() == expected
    assert sandbox.run_json("scan", "--here")["totals"]["calls"] == len(spellings)


def test_hook_declares_under_another_spelling_of_the_clone(sandbox, repository, spellings):
    assert "login" in HookClient(sandbox, spellings[-1]).submit_command("/meter task login")
    sandbox.append_call(repository, "call", branch="feat")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}


def test_forget_accepts_another_spelling_of_the_clone(sandbox, repository, spellings):
    sandbox.append_call(repository, "call")
    assert sandbox.get_stored_calls() == {"call"}
    sandbox.run_cli("forget", spellings[-1], "--yes", cwd=sandbox.root)
    assert sandbox.get_stored_calls() == set()


def test_linked_worktree_is_measured(sandbox, repository):
    worktree = sandbox.root / "linked"
    sandbox.run_git("worktree", "add", "-b", "linked", worktree)
    sandbox.run_cli("on")
    sandbox.run_cli("task", "login", cwd=worktree)
    sandbox.append_call(worktree, "call", branch="linked")
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    assert (worktree / SETTINGS_PATH).exists() == (sys.platform == "win32")


def test_moved_clone_needs_on_and_keeps_its_task(sandbox, repository):
    sandbox.run_cli("task", "login")
    os.chdir(sandbox.root)  # Windows cannot rename a process's working directory
    moved = repository.rename(sandbox.root / "moved")
    sandbox.append_call(moved, "before_on", branch="feat")
    sandbox.run_cli("on", "--no-hooks", cwd=moved)
    sandbox.append_call(moved, "after_on", branch="feat")
    assert sandbox.get_calls_by("task", cwd=moved) == {"login": {"after_on"}}


def test_copy_of_a_clone_has_no_consent(sandbox, repository):
    copy = shutil.copytree(repository, sandbox.root / "copy", copy_function=shutil.copyfile)
    sandbox.append_call(copy, "copy")
    sandbox.append_call(repository, "original")
    assert sandbox.get_stored_calls() == {"original"}


@windows_only
def test_hook_command_has_a_powershell_part_and_no_backslash(sandbox, repository):
    sandbox.run_cli("on")
    (command,) = list_commands(repository / SETTINGS_PATH, "Stop")
    assert f"& '{sys.executable.replace(os.sep, '/')}'" in command
    assert "\\" not in command


@windows_only
def test_git_in_the_working_directory_is_not_run(sandbox, repository):
    shutil.copy(os.environ["COMSPEC"], repository / "git.exe")
    run_executable("task", "login")
    assert "login" in (repository / ".git/config").read_text(encoding="utf-8")


@windows_only
def test_data_directory_defaults_to_local_app_data(sandbox, monkeypatch):
    monkeypatch.delenv("GITMETER_HOME")
    monkeypatch.setenv("LOCALAPPDATA", str(sandbox.home / "local"))
    sandbox.run_cli("on", "--no-hooks", cwd=sandbox.create_repository("acme"))
    assert (sandbox.home / "local/gitmeter/ledger.sqlite").exists()
    sandbox.run_cli("forget", "--all", "--yes")
    assert os.listdir(sandbox.home / "local") == []


@windows_only
def test_only_a_unc_path_is_a_network_path(sandbox):
    assert is_network_path(r"\\localhost\share\gitmeter")
    assert not is_network_path(str(sandbox.root))
    assert not is_network_path(rf"\\?\{sandbox.root}")
