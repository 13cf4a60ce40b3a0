"""Two repositories at one path, one clone in two homes, and clones restored from a backup."""

import os
import shutil

import pytest

from gitmeter.consent import path_conflicts
from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_1, SESSION_2, parse_timestamp


class MountPoint:
    """A path at which one of the repositories `first` and `second` is at a time."""

    def __init__(self, sandbox):
        self.sandbox, self.path, self.name = sandbox, sandbox.root / "workspace", None
        for name in ("first", "second"):
            directory = sandbox.create_repository(name)
            sandbox.run_git("remote", "add", "origin", f"host.example:{name}", cwd=directory)

    def mount_repository(self, name):
        self.sandbox.wait_for_later_birth_time()
        if self.name:
            self.path.rename(self.sandbox.root / self.name)
        (self.sandbox.root / name).rename(self.path)
        self.name = name
        self.sandbox.wait_for_later_birth_time()

    def enable_both(self, *options):
        for name in ("first", "second"):
            self.mount_repository(name)
            self.sandbox.run_cli("on", *options, cwd=self.path)

    def get_calls(self):
        calls = self.sandbox.get_calls_by("repository", "--all")
        return {name.removeprefix("host.example/"): names for name, names in calls.items()}


@pytest.fixture
def mount_point(sandbox, monkeypatch):
    monkeypatch.setattr(path_conflicts, "is_mount_root", lambda path: True)
    return MountPoint(sandbox)


def test_hooks_decide_between_repositories_mounted_in_turn(sandbox, mount_point):
    mount_point.enable_both()
    client = HookClient(sandbox, mount_point.path)
    for index, name in enumerate(["first", "second", "first", "second"]):
        mount_point.mount_repository(name)
        client.send_event("SessionStart", source="resume")
        sandbox.append_call(mount_point.path, str(index))
        sandbox.append_call(mount_point.path, f"no evidence {index}", session=SESSION_2)
    assert mount_point.get_calls() == {"first": {"0", "2"}, "second": {"1", "3"}}
    for name in ("first", "second"):
        mount_point.mount_repository(name)
        assert sandbox.run_json("status", cwd=mount_point.path)["measured"]
        assert mount_point.get_calls() == {"first": {"0", "2"}, "second": {"1", "3"}}


def test_reflog_decides_once_the_repository_is_mounted_again(sandbox, mount_point):
    sandbox.run_git("switch", "-c", "develop", cwd=sandbox.root / "second")
    sandbox.advance_clock()
    mount_point.enable_both("--no-hooks")
    for name, branch in (("first", "main"), ("second", "develop")):
        sandbox.append_call(mount_point.path, name, session=name, branch=branch)
    assert mount_point.get_calls() == {"second": {"second"}}
    mount_point.path.rename(sandbox.root / "second")
    (sandbox.root / "first").rename(mount_point.path)
    assert mount_point.get_calls() == {"first": {"first"}, "second": {"second"}}


def test_session_resumed_in_an_unmeasured_repository_stores_nothing(sandbox, mount_point):
    mount_point.mount_repository("first")
    sandbox.run_cli("on", cwd=mount_point.path)
    HookClient(sandbox, mount_point.path).send_event("SessionStart", source="startup")
    sandbox.append_call(mount_point.path, "measured")
    mount_point.mount_repository("second")
    sandbox.run_cli("ingest")
    sandbox.append_call(mount_point.path, "resumed")
    sandbox.append_call(mount_point.path, "new session", session=SESSION_2)
    mount_point.mount_repository("first")
    assert mount_point.get_calls() == {"first": {"measured"}}


@pytest.mark.parametrize("is_mounted", [False, True])
def test_newer_repository_does_not_take_the_calls_of_one_that_returned_unseen(
    sandbox, monkeypatch, is_mounted
):
    monkeypatch.setattr(path_conflicts, "is_mount_root", lambda path: is_mounted)
    mount_point = MountPoint(sandbox)
    mount_point.mount_repository("first")
    sandbox.run_cli("on", "--no-hooks", cwd=mount_point.path)
    sandbox.wait_for_later_birth_time()
    sandbox.create_repository("newer")
    mount_point.mount_repository("newer")
    sandbox.run_cli("on", "--no-hooks", cwd=mount_point.path)
    mount_point.mount_repository("first")
    sandbox.append_call(mount_point.path, "in first")
    mount_point.mount_repository("newer")
    assert sandbox.get_stored_calls() == set()


def test_change_time_decides_between_directories_renamed_in_turn(sandbox):
    mount_point = MountPoint(sandbox)
    mount_point.enable_both("--no-hooks")
    mount_point.mount_repository("first")
    sandbox.append_call(mount_point.path, "unseen")
    mount_point.mount_repository("second")
    sandbox.append_call(mount_point.path, "seen")
    assert mount_point.get_calls() == {"second": {"seen"}}


@pytest.mark.parametrize("is_backup_renamed", [False, True])
def test_restored_clone_takes_over_history_tasks_and_name(sandbox, repository, is_backup_renamed):
    sandbox.run_cli("on", "--as", "Zoë", "--no-hooks")
    sandbox.run_git("switch", "-c", "login")
    sandbox.run_cli("task", "login")
    backup = shutil.copytree(repository, sandbox.root / "backup")
    sandbox.append_call(repository, "before", branch="login")
    sandbox.run_cli("ingest")
    os.chdir(sandbox.root)
    shutil.rmtree(repository)
    sandbox.wait_for_later_birth_time()
    (os.rename if is_backup_renamed else shutil.copytree)(backup, repository)
    os.chdir(repository)
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(repository, "without consent", branch="login")
    assert sandbox.run_json("status")["cause"] == "copied"
    sandbox.run_cli("on")
    sandbox.append_call(repository, "after", branch="login")
    assert sandbox.get_calls_by("task") == {"login": {"before", "after"}}
    assert sandbox.get_calls_by("person") == {"Zoë": {"before", "after"}}


def test_different_repository_at_the_path_takes_over_nothing(sandbox, repository):
    sandbox.run_cli("on", "--as", "Zoë", "--no-hooks")
    sandbox.run_cli("task", "login")
    os.chdir(sandbox.root)
    shutil.rmtree(repository)
    sandbox.create_repository("other").rename(repository)
    sandbox.run_cli("on", cwd=repository)
    status = sandbox.run_json("status", cwd=repository)
    assert (status["person"], status["task"]) == (None, None)


@pytest.mark.parametrize("is_ingested_in_between", [False, True])
def test_time_between_a_move_and_on_is_unmeasured(sandbox, repository, is_ingested_in_between):
    before = sandbox.append_call(repository, "before")
    moved = repository.rename(sandbox.root / "moved")
    sandbox.advance_clock(3600)
    between = sandbox.append_call(moved, "between")
    if is_ingested_in_between:
        sandbox.run_cli("ingest")
    sandbox.advance_clock(3600)
    since = sandbox.run_json("on", cwd=moved)["since"]
    (gap,) = sandbox.run_json("report", cwd=moved)["period"]["unmeasured"]
    assert before["timestamp"] < gap["since"] < between["timestamp"]
    assert parse_timestamp(gap["until"]) == parse_timestamp(since)
    assert sandbox.get_stored_calls() == {"before"}


@pytest.mark.parametrize("arguments", [("--yes",), ("--all", "--yes")])
def test_forget_keeps_the_consent_and_tasks_of_another_home(sandbox, repository, arguments):
    container = {"GITMETER_HOME": sandbox.root / "container"}
    sandbox.run_git("switch", "-c", "login")
    sandbox.run_cli("task", "login")
    sandbox.run_cli("on", "--no-hooks", env=container)
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "PRIVATE", env=container)
    sandbox.run_git("switch", "login")
    sandbox.run_cli("forget", *arguments, env=container)
    assert "PRIVATE" not in (repository / ".git/config").read_text()
    assert "Nothing is stored" in sandbox.run_cli_expecting_error("forget", env=container)
    sandbox.append_call(repository, "call", branch="login", session=SESSION_1)
    assert sandbox.get_calls_by("task") == {"login": {"call"}}
    sandbox.run_cli("forget", "--yes")
    assert "meter" not in (repository / ".git/config").read_text()


def test_forget_in_a_submodule_erases_its_superproject(sandbox, repository):
    sandbox.run_git("submodule", "add", sandbox.create_repository("library"), "lib")
    sandbox.append_call(repository / "lib", "call")
    assert sandbox.get_stored_calls() == {"call"}
    assert f"Would erase {repository}: 1 call" in sandbox.run_cli("forget", cwd=repository / "lib")
    sandbox.run_cli("forget", "--yes", cwd=repository / "lib")
    assert not sandbox.ledger_path.exists()
