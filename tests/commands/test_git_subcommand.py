"""gitmeter as a subcommand of git."""

import json

import pytest

from tests.support.clones import DISTRUSTING_GIT


@pytest.mark.parametrize(
    ("option", "relative_path"), [("--git-dir", ".git"), ("-C", ""), ("-C", "src"), ("-C", ".git")]
)
def test_git_option_selects_repository(sandbox, repository, option, relative_path):
    (repository / "src").mkdir()
    other = sandbox.create_repository("other")
    sandbox.append_call(repository, "measured")
    sandbox.append_call(other, "unmeasured")  # is resolved while GIT_DIR names the measured clone
    args = [option, repository / relative_path, "meter", "report", "--json"]
    report = json.loads(sandbox.run_git(*args, cwd=other))
    assert sandbox.calls.decode_names(report["totals"]) == {"measured"}


def test_git_config_option_overrides_setting(sandbox, repository):
    stdout = sandbox.run_git("-c", "meter.timezone=Asia/Tokyo", "meter", "report", "--json")
    assert json.loads(stdout)["period"]["timezone"] == "Asia/Tokyo"


def test_git_dir_does_not_make_current_directory_a_worktree(sandbox, repository):
    directory = sandbox.root / "elsewhere"
    directory.mkdir()
    sandbox.run_cli("on", cwd=directory, env={"GIT_DIR": repository / ".git"})
    assert (repository / ".claude").exists()
    assert list(directory.iterdir()) == []
    sandbox.append_call(directory)
    directory.rmdir()
    assert sandbox.get_stored_calls() == set()


@pytest.mark.parametrize("command", ["on", "off", "task", "status", "export", "share", "forget"])
def test_command_fails_outside_repository(sandbox, command):
    assert "not a git repository" in sandbox.run_cli_expecting_error(command)


@pytest.mark.parametrize("command", ["on", "status", "report"])
def test_command_in_distrusted_repository_suggests_safe_directory(sandbox, repository, command):
    error = sandbox.run_cli_expecting_error(command, env=DISTRUSTING_GIT)
    assert f"safe.directory {repository}`" in error


def test_distrusted_repository_is_read_once_listed_in_safe_directory(sandbox, repository):
    sandbox.append_call(repository, "call")
    assert sandbox.get_calls_by("agent", cwd=sandbox.root, env=DISTRUSTING_GIT) == {}
    sandbox.run_git("config", "--global", "safe.directory", repository)
    assert sandbox.get_calls_by("agent", env=DISTRUSTING_GIT) == {"main": {"call"}}
