"""Files that another process has open, which Windows neither deletes nor replaces."""

import os
import sqlite3
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest

from gitmeter.core import filesystem
from gitmeter.core.locking import INGEST_LOCK, QUEUE_LOCK, acquire_lock, wait_silently
from gitmeter.operations.diagnosis import LedgerState, check_ledger
from tests.platforms.processes import windows_only
from tests.support.hooks import SETTINGS_PATH
from tests.support.rollouts import TURN_ID, Rollout
from tests.support.transcripts import SESSION_1, SESSION_2

MSVCRT_LOCK_TIMEOUT_SECONDS = 10


@pytest.fixture
def hold_file(monkeypatch):
    """Return a context manager that keeps a file open, with the effect that has on Windows."""
    held_paths = set()

    def refuse_held_paths(function):
        def call_function(*paths, **options):
            for path in held_paths.intersection(map(str, paths)):
                raise PermissionError(13, "Permission denied", path)
            return function(*paths, **options)

        return call_function

    if sys.platform != "win32":
        monkeypatch.setattr(filesystem, "HAS_SHARING_VIOLATIONS", True)
        monkeypatch.setattr("gitmeter.git.config.HAS_SHARING_VIOLATIONS", True)
        for name in ("replace", "unlink"):
            monkeypatch.setattr(os, name, refuse_held_paths(getattr(os, name)))
    monkeypatch.setattr(filesystem, "SHARING_TIMEOUT_SECONDS", 0.3)

    @contextmanager
    def hold_file(path, until_first_retry=False):
        with open(path, "ab") as file, monkeypatch.context() as patch:

            def close_file(*_):
                file.close()
                held_paths.discard(str(path))

            held_paths.add(str(path))
            if until_first_retry:
                patch.setattr(time, "sleep", close_file)
            yield
            assert file.closed == until_first_retry
            close_file()

    return hold_file


def test_task_retries_while_the_git_config_is_open(sandbox, repository, hold_file):
    with hold_file(repository / ".git/config", until_first_retry=True):
        sandbox.run_cli("task", "login")
    assert "login" in (repository / ".git/config").read_text(encoding="utf-8")


def test_on_retries_while_the_settings_file_is_open(sandbox, repository, hold_file):
    path = repository / SETTINGS_PATH
    path.parent.mkdir()
    path.write_text("{}")
    with hold_file(path, until_first_retry=True):
        sandbox.run_cli("on")
    assert b"UserPromptSubmit" in path.read_bytes()


def test_forget_all_keeps_the_key_while_the_ledger_is_open(sandbox, repository, hold_file):
    sandbox.append_call(repository, "stored")
    sandbox.run_cli("ingest")
    filenames = {"key", "ledger.sqlite", "backup.sqlite"}
    with hold_file(sandbox.ledger_path):
        error = sandbox.run_cli_expecting_error("forget", "--all", "--yes")
    assert f"{sandbox.ledger_path}" in error and "open in another program" in error
    assert filenames <= set(os.listdir(sandbox.data_directory))
    sandbox.run_cli("forget", "--all", "--yes")
    assert os.listdir(sandbox.data_directory) == []


def test_forget_all_waits_for_a_short_read_of_the_ledger(sandbox, repository, hold_file):
    with hold_file(sandbox.ledger_path, until_first_retry=True):
        sandbox.run_cli("forget", "--all", "--yes")
    assert os.listdir(sandbox.data_directory) == []


@pytest.mark.parametrize("lock_name", [INGEST_LOCK, QUEUE_LOCK])
def test_forget_all_succeeds_while_an_ingest_waits(sandbox, repository, hold_file, lock_name):
    with hold_file(sandbox.data_directory / lock_name):
        sandbox.run_cli("forget", "--all", "--yes")
    assert os.listdir(sandbox.data_directory) == [lock_name]


@windows_only
def test_forget_all_keeps_the_key_while_sqlite_has_the_ledger_open(sandbox, repository):
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        ledger.execute("SELECT * FROM clones").fetchall()
        assert "another program" in sandbox.run_cli_expecting_error("forget", "--all", "--yes")
    assert sandbox.key_path.exists()


def test_repair_moves_nothing_while_the_ledger_is_open(sandbox, repository, hold_file):
    sandbox.ledger_path.write_bytes(b"corrupt" * 1000)
    with hold_file(sandbox.ledger_path):
        assert "another program" in sandbox.run_cli_expecting_error("doctor", "--repair")
    assert list(sandbox.data_directory.glob("corrupt-*")) == []
    sandbox.run_cli("doctor", "--repair")


def test_check_of_corrupt_calls_leaves_the_ledger_closed(sandbox, repository):
    for session in (SESSION_1, SESSION_2):
        sandbox.append_call(repository, session=session)
    sandbox.run_cli("ingest")
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger, ledger:
        ledger.execute("UPDATE segment_calls SET encoded_calls = x'00'")
    assert check_ledger() is LedgerState.CORRUPT
    assert list(sandbox.data_directory.glob("*-wal")) == []  # the last connection deletes it
    sandbox.run_cli("doctor", "--repair")


def test_report_succeeds_while_a_due_backup_is_open(sandbox, repository, hold_file):
    sandbox.append_call(repository, "first")
    sandbox.run_cli("ingest")
    sandbox.advance_clock(2 * 86_400)
    sandbox.append_call(repository, "second")
    with hold_file(sandbox.data_directory / "backup.sqlite"):
        assert sandbox.get_stored_calls() == {"first", "second"}


@windows_only
def test_lock_is_awaited_for_longer_than_msvcrt_waits(repository):
    results = []

    def wait_for_lock():
        with acquire_lock(INGEST_LOCK, wait_silently) as is_acquired:
            results.append(is_acquired)

    waiter = threading.Thread(target=wait_for_lock)
    with acquire_lock(INGEST_LOCK):
        waiter.start()
        waiter.join(MSVCRT_LOCK_TIMEOUT_SECONDS + 2)
        assert waiter.is_alive()
    waiter.join()
    assert results == [True]


@windows_only
def test_open_rollout_is_read_although_its_modification_time_is_old(sandbox, repository):
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)
    expected = set()
    with open(rollout.path, "ab"):
        for name in ("first", "second"):
            rollout.append_call(name)
            os.utime(rollout.path, (1_600_000_000, 1_600_000_000))
            expected.add(name)
            assert sandbox.get_stored_calls() == expected
