"""`load_workspace` writes neither the ledger nor the git config."""

from contextlib import closing

import pytest

from gitmeter.git.repository import discover_repository
from gitmeter.ledger.connection import open_ledger, open_read_only_ledger
from gitmeter.workspace import load_workspace, sync_workspace
from tests.support.clones import add_submodule, add_worktree, read_interval_setting


def load_workspace_without_writes(directory, config_path):
    """Load the workspace of `directory`, and assert that no row or config byte changes."""
    config = config_path.read_bytes()
    with closing(open_ledger()) as ledger:
        rows = list(ledger.iterdump())
        workspace = load_workspace(ledger, discover_repository(str(directory)))
        assert ledger.total_changes == 0
        assert list(ledger.iterdump()) == rows
    assert config_path.read_bytes() == config
    return workspace


@pytest.fixture
def config_path(repository):
    return repository / ".git/config"


def test_load_returns_start_of_open_interval(sandbox, repository, config_path):
    workspace = load_workspace_without_writes(repository, config_path)
    assert workspace.measured_since_ms == int(read_interval_setting(sandbox).start)


def test_load_does_not_sync_renamed_branch(sandbox, repository, config_path):
    sandbox.run_cli("task", "login")
    sandbox.advance_clock()
    sandbox.run_git("branch", "-m", "renamed")
    assert load_workspace_without_writes(repository, config_path).measured_since_ms is not None


def test_load_detects_removed_interval_without_closing_it(sandbox, repository, config_path):
    sandbox.run_git("config", "--unset", read_interval_setting(sandbox).key)
    workspace = load_workspace_without_writes(repository, config_path)
    assert workspace.clone is not None
    assert workspace.measured_since_ms is None


@pytest.mark.parametrize("add_directory", [add_worktree, add_submodule])
def test_load_does_not_record_new_directory(sandbox, repository, config_path, add_directory):
    workspace = load_workspace_without_writes(add_directory(sandbox, repository), config_path)
    assert workspace.clone.path == str(repository / ".git")
    assert workspace.measured_since_ms is not None


def test_load_does_not_recover_clone_into_new_ledger(sandbox, repository, config_path):
    sandbox.delete_ledger_and_backup()
    assert load_workspace_without_writes(repository, config_path).clone is None


@pytest.mark.parametrize(
    ("change", "is_measured"),
    [(None, True), ("edit_config", True), ("delete_consent", False), ("delete_key", False)],
)
def test_read_only_load_agrees_with_sync(sandbox, repository, change, is_measured):
    match change:
        case "edit_config":
            sandbox.run_git("config", "core.abbrev", "9")
        case "delete_consent":
            sandbox.run_git("config", "--unset", read_interval_setting(sandbox).key)
        case "delete_key":
            sandbox.key_path.unlink()
    with closing(open_read_only_ledger()) as ledger:
        since_ms = load_workspace(ledger, discover_repository()).measured_since_ms
    assert (since_ms is not None) == is_measured
    with closing(open_ledger()) as ledger:
        assert sync_workspace(ledger, discover_repository()).measured_since_ms == since_ms
