"""The hooks of the clients that only some users have, and those of linked worktrees."""

import json
import os
import shutil

import pytest

from tests.support.clones import add_worktree
from tests.support.hook_commands import list_commands, read_settings, snapshot_files
from tests.support.hooks import SETTINGS_PATH
from tests.support.transcripts import append_to_file

CODEX_PATH = ".codex/hooks.json"
GEMINI_PATH = ".gemini/settings.json"
USER_GROUP = {"hooks": [{"type": "command", "command": "mine"}]}


@pytest.fixture(autouse=True)
def path_without_clients(sandbox):
    (sandbox.root / "bin").mkdir()
    os.symlink(shutil.which("git"), sandbox.root / "bin/git")
    sandbox.monkeypatch.setenv("PATH", str(sandbox.root / "bin"))


@pytest.fixture
def all_clients(sandbox):
    for name in (".codex", ".gemini", ".copilot", ".local/share/opencode"):
        (sandbox.home / name).mkdir(parents=True)


def test_absent_clients_get_no_files(sandbox, repository):
    assert sandbox.run_json("on")["hook_clients"] == ["claude-code"]
    assert {path.name for path in repository.iterdir()} == {".git", ".claude"}


def test_client_that_was_never_run_is_found_on_path(sandbox, repository):
    (sandbox.root / "bin/codex").touch(0o755)
    assert sandbox.run_json("on")["hook_clients"] == ["claude-code", "codex"]


def test_on_reports_each_client_and_off_restores_every_byte(sandbox, repository, all_clients):
    append_to_file(repository / GEMINI_PATH, '{"ui": {"theme": "x"}}')
    append_to_file(repository / CODEX_PATH, json.dumps({"hooks": {"Stop": [USER_GROUP]}}, indent=4))
    expected = snapshot_files(repository)
    output = " ".join(sandbox.run_cli("on").split())
    assert f"Codex: hooks in {CODEX_PATH}. They run once you type /hooks in Codex" in output
    assert f"Gemini CLI: hooks in {GEMINI_PATH}." in output
    assert f"Copilot CLI: hooks in {SETTINGS_PATH}." in output
    assert "OpenCode: no hooks" in output
    assert list_commands(repository / CODEX_PATH, "Stop")[0] == "mine"
    assert len(list_commands(repository / SETTINGS_PATH, "Stop")) == 1
    assert sandbox.run_git("status", "--porcelain", "--untracked-files") == ""
    sandbox.run_cli("off")
    assert snapshot_files(repository) == expected


def test_repeated_on_keeps_definition_and_position_that_codex_trusts(
    sandbox, repository, all_clients
):
    path = repository / CODEX_PATH
    sandbox.run_cli("on")
    settings = read_settings(path)
    settings["hooks"]["Stop"].append(USER_GROUP)
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 20
    path.write_text(json.dumps(settings))
    for command in ("on", "on --statusline", "budget 5 --period day --stop", "ingest"):
        sandbox.run_cli(*command.split())
    assert path.read_text() == json.dumps(settings)


def test_tracked_gemini_settings_are_skipped_with_the_retention(sandbox, repository, all_clients):
    append_to_file(repository / GEMINI_PATH, "{}")
    sandbox.run_git("add", GEMINI_PATH)
    sandbox.run_git("commit", "-m", "Add settings")
    result = sandbox.run_cli_unchecked("on", "--json")
    assert "gemini-cli" not in json.loads(result.stdout)["hook_clients"]
    assert "is tracked by git. It deletes sessions after 30 days" in " ".join(result.stderr.split())
    assert "Gemini" not in sandbox.run_cli("status")
    assert sandbox.run_git("status", "--porcelain") == ""


def test_file_that_gitignore_includes_is_skipped(sandbox, repository, all_clients):
    append_to_file(repository / ".gitignore", ".gitignore\n!hooks.json\n")
    assert "codex" not in sandbox.run_json("on")["hook_clients"]
    sandbox.run_cli("ingest")
    assert sandbox.run_git("status", "--porcelain") == ""


def test_file_in_place_of_the_directory_is_skipped(sandbox, repository, all_clients):
    (repository / ".codex").touch()
    assert sandbox.run_json("on")["hook_clients"] == ["claude-code", "gemini-cli", "copilot-cli"]
    sandbox.run_cli("off")
    assert (repository / ".codex").is_file()


def test_user_level_settings_of_a_home_repository_are_skipped(sandbox, all_clients):
    sandbox.run_cli("on", cwd=sandbox.create_repository("home"))
    assert not (sandbox.home / CODEX_PATH).exists()
    assert not (sandbox.home / GEMINI_PATH).exists()


def test_ingest_adds_hooks_for_new_client_and_new_worktree(sandbox, repository):
    sandbox.run_cli("on")
    worktree = add_worktree(sandbox, repository)
    (sandbox.home / ".gemini").mkdir()
    sandbox.run_cli("ingest")
    assert (repository / GEMINI_PATH).read_text() == (worktree / GEMINI_PATH).read_text()
    assert not (worktree / SETTINGS_PATH).exists()  # the main worktree's file applies there
    assert sandbox.run_git("status", "--porcelain", cwd=worktree) == ""
    sandbox.run_cli("off")
    assert [path.name for path in worktree.iterdir()] == [".git"]


@pytest.mark.parametrize("cause", ["windows", "other_owner", "copilot"])
def test_linked_worktree_gets_own_local_settings(sandbox, repository, cause):
    worktree = add_worktree(sandbox, repository)
    if cause == "windows":
        platform = type("Sys", (), {"platform": "win32"})
        sandbox.monkeypatch.setattr("gitmeter.clients.claude_code.hooks_setup.sys", platform)
    elif cause == "other_owner":
        sandbox.monkeypatch.setattr(os, "geteuid", lambda: repository.stat().st_uid + 1)
    else:
        (sandbox.home / ".copilot").mkdir()
    assert "of 2 worktrees" in " ".join(sandbox.run_cli("on").split())
    assert (worktree / SETTINGS_PATH).read_text() == (repository / SETTINGS_PATH).read_text()


def test_copy_of_clone_leaves_worktrees_of_original_alone(sandbox, repository, all_clients):
    worktree = add_worktree(sandbox, repository)
    sandbox.run_cli("on")
    copy = shutil.copytree(repository, sandbox.root / "copy")
    sandbox.run_cli("on", "--statusline", cwd=copy)
    assert "statusLine" not in read_settings(worktree / SETTINGS_PATH)
    sandbox.run_cli("off", cwd=copy)
    assert (worktree / CODEX_PATH).exists()


def test_tool_hook_exists_only_while_a_stop_budget_does(sandbox, repository):
    path = repository / SETTINGS_PATH
    sandbox.run_cli("on")
    expected = path.read_text()
    sandbox.run_cli("budget", "5", "--period", "day")
    assert path.read_text() == expected
    sandbox.run_cli("budget", "5", "--period", "day", "--stop")
    sandbox.run_git("clean", "-fdx")
    sandbox.run_cli("ingest")
    assert list_commands(path, "PostToolBatch") == list_commands(path, "Stop") != []
    sandbox.run_cli("budget", "--remove", "--period", "day")
    assert path.read_text() == expected


def test_off_removes_hooks_and_exclude_block_of_version_0_2(sandbox, repository):
    expected = snapshot_files(repository)
    command = "/old/python -EPS /old/gitmeter/hooks/launch.py 2>/dev/null || true # gitmeter hook"
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    append_to_file(repository / SETTINGS_PATH, json.dumps(settings, indent=2) + "\n")
    block = "# gitmeter\n/.claude/settings.local.json\n/.claude/commands/meter.md\n"
    append_to_file(repository / ".git/info/exclude", block)
    sandbox.run_cli("off")
    assert snapshot_files(repository) == expected
