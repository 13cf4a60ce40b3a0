"""What `on`, `status` and `diagnose_hooks` say about hooks that would not run."""

import json
import sys

import pytest

from gitmeter.clients.claude_code import hooks_setup
from gitmeter.git.repository import require_repository
from gitmeter.ledger.connection import open_ledger
from gitmeter.operations.hook_diagnosis import diagnose_hooks
from gitmeter.operations.hook_setup import reinstall_hooks
from gitmeter.output.hook_problems import describe_hook_problem
from gitmeter.workspace import load_workspace
from tests.support.hook_commands import read_settings, snapshot_files
from tests.support.hooks import COMMAND_PATH, SETTINGS_PATH
from tests.support.transcripts import append_to_file

DISABLING_JSON = '{"disableAllHooks": true}'


def list_problems():
    ledger = open_ledger()
    return diagnose_hooks(ledger, load_workspace(ledger, require_repository()))


def test_working_or_declined_hooks_have_no_problem(sandbox, repository):
    append_to_file(sandbox.claude_directory / "settings.json", DISABLING_JSON)
    assert list_problems() == []
    append_to_file(repository / SETTINGS_PATH, '{"disableAllHooks": false}')
    append_to_file(repository / COMMAND_PATH, "the user's own command")
    sandbox.run_cli("on", "--statusline")
    sandbox.codex_directory.mkdir()
    assert list_problems() == []


@pytest.mark.parametrize(
    ("relative_path", "content"),
    [
        ("home/.claude/settings.json", DISABLING_JSON),
        ("acme/.claude/settings.json", DISABLING_JSON),
        ("acme/.claude/settings.local.json", DISABLING_JSON),
        ("managed/managed-settings.json", DISABLING_JSON),
        ("managed/managed-settings.d/10.json", '{"allowManagedHooksOnly": true}'),
        ("home/.codex/config.toml", "[features]\nhooks = false\n"),
        ("home/.gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("home/.gemini/settings.json", '{"hooksConfig": {"disabled": ["gitmeter"]}}'),
    ],
)
def test_on_and_status_name_the_disabling_file(sandbox, repository, relative_path, content):
    sandbox.monkeypatch.setattr(hooks_setup, "MANAGED_DIRECTORY", str(sandbox.root / "managed"))
    path = sandbox.root / relative_path
    append_to_file(path, content)
    for command in ("on", "status"):
        result = sandbox.run_cli_unchecked(command)
        output = " ".join((result.stdout + result.stderr).split())
        assert "hooks are disabled" in output
        assert str(path) in output
    assert [problem.kind for problem in list_problems()] == ["hooks-disabled"]


@pytest.mark.parametrize(
    ("fault", "expected_kind"),
    [
        ("settings", "hooks-missing"),
        ("command_file", "hooks-missing"),
        ("status_line", "hooks-missing"),
        ("interpreter", "hooks-broken"),
    ],
)
def test_diagnosis_only_reads_and_reinstalling_repairs(sandbox, repository, fault, expected_kind):
    sandbox.run_cli("on", "--statusline")
    expected = snapshot_files(repository)
    path = repository / SETTINGS_PATH
    if fault == "interpreter":
        path.write_text(path.read_text().replace(sys.executable, "/missing/python"))
    elif fault == "status_line":
        path.write_text(json.dumps({"hooks": read_settings(path)["hooks"]}, indent=2) + "\n")
    else:
        (path if fault == "settings" else repository / COMMAND_PATH).unlink()
    faulty_files = snapshot_files(repository)

    [problem] = list_problems()
    assert problem.kind == expected_kind
    assert describe_hook_problem(problem).endswith("Run `git meter doctor --repair`.")
    assert snapshot_files(repository) == faulty_files

    ledger = open_ledger()
    assert reinstall_hooks(ledger, load_workspace(ledger, require_repository())) == []
    assert snapshot_files(repository) == expected
