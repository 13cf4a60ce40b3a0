"""Commands that run at the same time as an ingest, or as git."""

import itertools

import pytest

from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from tests.support.datasets import BULK_CALL_COUNT, append_bulk_calls


def test_concurrent_ingests_store_each_call_once(sandbox, repository):
    append_bulk_calls(sandbox, repository)
    processes = [sandbox.spawn_cli("ingest") for _ in range(8)]
    processes.append(sandbox.spawn_cli("task", "login"))
    error_outputs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 9, error_outputs
    assert sandbox.get_stored_output() == BULK_CALL_COUNT


def test_task_and_status_do_not_wait_for_an_ingest(sandbox, repository):
    sandbox.append_call(repository)
    with acquire_lock(INGEST_LOCK) as is_acquired:
        assert is_acquired
        for command in (["task", "login"], ["status"]):
            stdout, _ = sandbox.spawn_cli(*command).communicate(timeout=60)
            assert "login" in stdout


@pytest.fixture
def config_lock_path(repository, monkeypatch):
    """Hold git's config lock, with a monotonic clock that advances a second for each reading."""
    monkeypatch.setattr("time.monotonic", itertools.count().__next__)
    path = repository / ".git/config.lock"
    path.write_text("held by git")
    return path


def test_task_declares_nothing_while_git_holds_the_config_lock(sandbox, config_lock_path):
    assert "config.lock" in sandbox.run_cli_expecting_error("task", "login")
    assert sandbox.run_json("task")["declarations"] == []
    assert config_lock_path.read_text() == "held by git"


def test_off_takes_effect_and_on_does_not_while_git_holds_the_config_lock(
    sandbox, repository, config_lock_path
):
    assert "config.lock" in sandbox.run_cli_expecting_error("off")
    assert "config.lock" in sandbox.run_cli_expecting_error("on")
    sandbox.append_call(repository, "after off")
    assert sandbox.get_stored_calls() == set()
    assert config_lock_path.read_text() == "held by git"
