"""The files that `on` installs for the client, and that `off` and `forget` remove."""

import json
import stat

import pytest

from tests.support.clones import add_worktree
from tests.support.hooks import COMMAND_PATH, EVENT_NAMES, SETTINGS_PATH
from tests.support.transcripts import append_to_file

USER_SETTINGS = {
    "permissions": {"allow": ["Bash(é)"]},
    "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]},
}


def assert_settings_are_skipped(sandbox, settings_path):
    content = settings_path.read_text()
    result = sandbox.run_cli_unchecked("on")
    assert result.exit_code == 0
    assert result.stderr.startswith("No hooks were installed")
    assert "hooks are missing" in sandbox.run_cli("status")
    sandbox.run_cli("off")
    assert settings_path.read_text() == content


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(USER_SETTINGS),
        "\ufeff" + json.dumps(USER_SETTINGS, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    ],
    ids=["one_line", "bom_and_crlf"],
)
def test_on_and_off_preserve_user_settings_and_mode(sandbox, repository, content):
    path = repository / SETTINGS_PATH
    append_to_file(path, content)
    path.chmod(0o600)
    sandbox.run_cli("on")
    sandbox.run_cli("on")
    settings = json.loads(path.read_text())
    assert settings["permissions"] == USER_SETTINGS["permissions"]
    group_counts = {name: len(groups) for name, groups in settings["hooks"].items()}
    assert group_counts == dict.fromkeys(EVENT_NAMES, 1) | {"Stop": 2}
    sandbox.run_cli("off")
    assert path.read_bytes() == content.encode()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_hooks_are_installed_in_main_worktree_and_ignored_by_git(sandbox, repository):
    sandbox.run_cli("on", cwd=add_worktree(sandbox, repository))
    assert (repository / COMMAND_PATH).exists()
    assert sandbox.run_git("status", "--porcelain", "--untracked-files") == ""


@pytest.mark.parametrize("command", ["off", "on --no-hooks", "forget --yes"])
def test_command_removes_hook_files_and_exclude_patterns(sandbox, repository, command):
    exclude_path = repository / ".git/info/exclude"
    exclude_patterns = exclude_path.read_text()
    worktree = add_worktree(sandbox, repository)
    sandbox.run_cli("on", cwd=worktree)
    sandbox.run_cli(*command.split(), cwd=worktree)
    sandbox.run_cli("ingest")  # would restore hooks that were still recorded
    assert not (repository / ".claude").exists()
    assert exclude_path.read_text() == exclude_patterns


@pytest.mark.parametrize("content", ["{broken", "[]", '{"hooks": []}'])
def test_malformed_settings_file_is_not_modified(sandbox, repository, content):
    append_to_file(repository / SETTINGS_PATH, content)
    assert_settings_are_skipped(sandbox, repository / SETTINGS_PATH)


def test_tracked_settings_file_is_not_modified(sandbox, repository):
    append_to_file(repository / SETTINGS_PATH, "{}")
    sandbox.run_git("add", SETTINGS_PATH)
    assert_settings_are_skipped(sandbox, repository / SETTINGS_PATH)


def test_settings_file_linked_outside_clone_is_not_modified(sandbox, repository):
    (sandbox.root / "shared").mkdir()
    (repository / ".claude").symlink_to(sandbox.root / "shared")
    append_to_file(repository / SETTINGS_PATH, "{}")
    assert_settings_are_skipped(sandbox, repository / SETTINGS_PATH)


def test_command_file_of_user_is_not_modified(sandbox, repository):
    append_to_file(repository / COMMAND_PATH, "mine")
    assert "/meter was not installed" in sandbox.run_cli_unchecked("on").stderr
    sandbox.run_cli("off")
    assert (repository / COMMAND_PATH).read_text() == "mine"
