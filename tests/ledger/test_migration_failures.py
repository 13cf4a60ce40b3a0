"""A migration that is killed or meets a full disk leaves the old ledger intact."""

import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing
from typing import NamedTuple

import pytest

from gitmeter.ledger.connection import FORMAT_VERSION, get_format_version
from tests.support.interruption import iterate_interrupted_runs, run_with_file_size_limit
from tests.support.ledgers import assert_release_reports, install_release_files


class LedgerDump(NamedTuple):
    format_version: int
    statements: list[str]


def dump_ledger(sandbox):
    """Dump a copy of the ledger, so that gitmeter is the one to recover the write-ahead log."""
    with tempfile.TemporaryDirectory(dir=sandbox.root) as directory:
        shutil.copytree(sandbox.data_directory, directory, dirs_exist_ok=True)
        with closing(sqlite3.connect(f"{directory}/{sandbox.ledger_path.name}")) as ledger:
            assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return LedgerDump(get_format_version(ledger), list(ledger.iterdump()))


@pytest.fixture(params=["v1", "v2"])
def release_name(request, sandbox):
    install_release_files(sandbox, request.param)
    return request.param


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT], ids=lambda s: s.name)
def test_interrupted_migration_is_complete_or_changes_nothing(sandbox, release_name, signal_number):
    original_dump = dump_ledger(sandbox)
    rollback_count = 0
    for _ in iterate_interrupted_runs(sandbox, "ingest", signal_number=signal_number):
        dump = dump_ledger(sandbox)
        if dump.format_version != FORMAT_VERSION:
            assert dump == original_dump
            rollback_count += 1
        assert_release_reports(sandbox, release_name)
    assert rollback_count > 0


@pytest.mark.parametrize("limit_bytes", [0, 40_000, 200_000])
def test_migration_on_a_full_disk_changes_nothing(sandbox, release_name, limit_bytes):
    original_dump = dump_ledger(sandbox)
    exit_code, stderr = run_with_file_size_limit(sandbox, limit_bytes, "report")
    assert (exit_code, stderr.count("\n")) == (1, 1), stderr
    assert "full" in stderr.replace(str(sandbox.root), "")
    assert dump_ledger(sandbox) == original_dump
    assert_release_reports(sandbox, release_name)


def test_concurrent_commands_migrate_once(sandbox, release_name):
    processes = [sandbox.spawn_cli("ingest") for _ in range(3)]
    error_outputs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 3, error_outputs
    assert_release_reports(sandbox, release_name)
