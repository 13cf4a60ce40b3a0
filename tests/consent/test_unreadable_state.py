"""Consent when the config, the key or the ledger cannot be read."""

import json

import pytest

from tests.support.clones import (
    DISTRUSTING_GIT,
    add_submodule,
    add_worktree,
    get_unmeasured_cause,
)
from tests.support.transcripts import SESSION_2


@pytest.mark.parametrize(
    ("filename", "fault"),
    [
        ("config", "malformed"),
        ("config", "directory"),
        ("config", "missing"),
        ("key", "malformed"),
        ("key", "missing"),
    ],
)
def test_calls_are_deferred_until_file_is_readable(sandbox, repository, filename, fault):
    path = sandbox.key_path if filename == "key" else repository / ".git/config"
    content = path.read_bytes()
    path.unlink()
    if fault == "directory":
        path.mkdir()
    elif fault == "malformed":
        path.write_text("[broken\n")
    sandbox.append_call(repository, "deferred")
    result = sandbox.run_cli_unchecked("report", "--json", cwd=sandbox.root)
    assert json.loads(result.stdout)["totals"]["calls"] == 0
    assert filename in result.stderr.replace(str(sandbox.root), "")
    if fault == "directory":
        path.rmdir()
    path.write_bytes(content)
    assert sandbox.get_stored_calls() == {"deferred"}


def test_status_reports_missing_config(sandbox, repository):
    (repository / ".git/config").unlink()
    assert get_unmeasured_cause(sandbox, repository) == "config"


def test_unrecorded_worktree_is_deferred_while_config_is_malformed(sandbox, repository):
    sandbox.append_call(add_worktree(sandbox, repository), "deferred")
    config_path = repository / ".git/config"
    config = config_path.read_bytes()
    config_path.write_text("[broken")
    assert sandbox.get_stored_calls() == set()
    config_path.write_bytes(config)
    assert sandbox.get_stored_calls() == {"deferred"}


def test_distrusted_unmeasured_clone_causes_no_warning(sandbox, repository):
    sandbox.append_call(sandbox.create_repository("other"))
    result = sandbox.run_cli_unchecked("ingest", "--json", cwd=sandbox.root, env=DISTRUSTING_GIT)
    assert (result.exit_code, result.stderr) == (0, "")


def test_only_calls_of_distrusted_measured_clone_are_deferred(sandbox, repository):
    sandbox.append_call(sandbox.create_repository("other"), "unmeasured", session=SESSION_2)
    sandbox.append_call(repository, "measured")
    assert sandbox.run_json("ingest", cwd=sandbox.root, env=DISTRUSTING_GIT)["postponed"] == 1
    assert sandbox.get_stored_calls() == {"measured"}


def test_status_and_ingest_report_missing_key(sandbox, repository):
    sandbox.key_path.unlink()
    assert get_unmeasured_cause(sandbox, repository) == "key"
    assert "key" in sandbox.run_cli_expecting_error("ingest").replace(str(sandbox.root), "")


def test_off_without_key_closes_interval_in_config(sandbox, repository):
    key = sandbox.key_path.read_bytes()
    sandbox.key_path.unlink()
    sandbox.run_cli("off")
    sandbox.key_path.write_bytes(key)
    sandbox.delete_ledger_and_backup()
    sandbox.append_call(repository, "after_off")
    assert not sandbox.run_json("status")["measured"]
    assert sandbox.get_stored_calls() == set()


@pytest.mark.parametrize("content", ["00" * 31, "é"])
def test_on_does_not_replace_malformed_key(sandbox, repository, content):
    sandbox.key_path.write_text(content)
    assert "cannot be read" in sandbox.run_cli_expecting_error("on")
    assert sandbox.key_path.read_text() == content


def test_deleted_ledger_is_rebuilt_from_configs(sandbox, repository):
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other)
    sandbox.run_cli("task", "login", "--ticket", "A-1")
    sandbox.append_call(repository, "current_clone")
    sandbox.append_call(other, "other_clone")
    assert sandbox.get_stored_calls() == {"current_clone", "other_clone"}
    sandbox.delete_ledger_and_backup()
    expected = {"A-1": {"current_clone"}, None: {"other_clone"}}
    assert sandbox.get_calls_by("ticket", "--all") == expected


def test_rebuilt_ledger_discovers_superproject_from_call_in_submodule(sandbox, repository):
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other)
    sandbox.append_call(add_submodule(sandbox, repository), "in_submodule")
    sandbox.delete_ledger_and_backup()
    assert sandbox.get_calls_by("agent", "--all", cwd=other) == {"main": {"in_submodule"}}
