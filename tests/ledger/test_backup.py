"""The daily backup, and what happens when the ledger is lost."""

import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from gitmeter.core.timestamps import format_iso_timestamp
from tests.support.transcripts import SESSION_2

DAY_SECONDS = 86_400


@pytest.fixture
def backup_path(sandbox):
    return sandbox.data_directory / "backup.sqlite"


def count_backup_calls(backup_path):
    with closing(sqlite3.connect(backup_path)) as backup:
        return backup.execute("SELECT total(record_count) FROM segments").fetchone()[0]


def list_unmeasured(sandbox):
    return sandbox.run_json("report")["period"]["unmeasured"]


def test_ingest_without_new_calls_makes_no_backup(sandbox, repository, backup_path):
    sandbox.run_cli("ingest")
    assert not backup_path.exists()


def test_backup_is_made_at_most_once_a_day(sandbox, repository, backup_path):
    counts = []
    for seconds in (0, DAY_SECONDS - 600, 600):
        sandbox.advance_clock(seconds)
        sandbox.append_call(repository)
        sandbox.run_cli("ingest")
        counts.append(count_backup_calls(backup_path))
    assert counts == [1, 1, 3]
    assert backup_path.stat().st_mode & 0o077 == 0


def test_calls_of_the_last_day_before_a_pause_reach_the_backup(sandbox, repository, backup_path):
    for _ in range(2):
        sandbox.append_call(repository)
        sandbox.run_cli("ingest")
    sandbox.advance_clock(DAY_SECONDS + 1)
    sandbox.run_cli("report")
    assert count_backup_calls(backup_path) == 2
    backup_time = backup_path.stat().st_mtime
    sandbox.advance_clock(DAY_SECONDS + 1)
    sandbox.run_cli("report")
    assert backup_path.stat().st_mtime == backup_time


@pytest.mark.parametrize(("days", "idle_days", "gap_count"), [(7, 20, 1), (365, 40, 0), (0, 9, 0)])
def test_ingest_gap_follows_the_configured_retention(
    sandbox, repository, days, idle_days, gap_count
):
    sandbox.append_call(repository)
    settings_path = sandbox.get_transcript_path().parents[2] / "settings.json"
    settings_path.write_text(f'{{"cleanupPeriodDays": {days}}}')
    sandbox.run_cli("ingest")
    sandbox.advance_clock(idle_days * DAY_SECONDS)
    assert len(list_unmeasured(sandbox)) == gap_count


def test_budget_survives_the_loss_of_the_ledger(sandbox, repository):
    sandbox.run_cli("budget", "5", "--period", "day", "--stop")
    sandbox.ledger_path.unlink()
    assert [budget["stop"] for budget in sandbox.run_json("budget")["budgets"]] == [True]


def test_empty_ledger_is_refused_and_left_unchanged(sandbox, repository):
    sandbox.ledger_path.write_bytes(b"")
    for command in ("report", "status", "ingest", "on"):
        assert "is empty. Run `git meter doctor --repair`" in sandbox.run_cli_expecting_error(
            command
        )
    assert sandbox.ledger_path.read_bytes() == b""


def test_missing_ledger_is_restored_from_the_backup_with_one_notice(sandbox, repository):
    sandbox.append_call(repository, "expired")
    sandbox.run_cli("ingest")
    sandbox.get_transcript_path().unlink()
    sandbox.append_call(repository, "after_backup", session=SESSION_2)
    sandbox.run_cli("ingest")
    sandbox.ledger_path.unlink()
    assert "restored from the backup" in sandbox.run_cli_unchecked("report").stderr
    assert sandbox.run_cli_unchecked("report").stderr == ""
    assert sandbox.get_stored_calls() == {"expired", "after_backup"}


def test_restored_backup_does_not_reopen_consent(sandbox, repository):
    sandbox.append_call(repository, "measured")
    sandbox.run_cli("ingest")
    sandbox.run_cli("off")
    sandbox.append_call(repository, "after_off")
    sandbox.ledger_path.unlink()
    assert sandbox.get_stored_calls() == {"measured"}


@pytest.mark.parametrize("backup_fault", ["missing", "corrupt"])
def test_report_lists_the_time_before_a_lost_ledger(sandbox, repository, backup_path, backup_fault):
    since = sandbox.run_json("status")["since"]
    sandbox.append_call(repository)
    sandbox.run_cli("ingest")
    sandbox.advance_clock(3600)
    lost_at = format_iso_timestamp(sandbox.get_time_ms())
    sandbox.ledger_path.unlink()
    backup_path.unlink() if backup_fault == "missing" else backup_path.write_bytes(b"junk" * 999)
    assert "there is no backup" in sandbox.run_cli_unchecked("report").stderr
    (gap,) = list_unmeasured(sandbox)
    assert (gap["since"], gap["until"] > lost_at) == (since, True)


def test_corrupt_ledger_does_not_replace_the_backup(sandbox, repository, backup_path):
    sandbox.append_call(repository)
    sandbox.run_cli("ingest")
    good_backup = backup_path.read_bytes()
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        statement = "SELECT rootpage FROM sqlite_master WHERE name = 'shared_refs'"
        (page_number,) = ledger.execute(statement).fetchone()
        (page_size,) = ledger.execute("PRAGMA page_size").fetchone()
    with open(sandbox.ledger_path, "r+b") as file:
        file.seek((page_number - 1) * page_size)
        file.write(b"\xff" * page_size)
    sandbox.advance_clock(2 * DAY_SECONDS)
    sandbox.append_call(repository)
    assert "corrupt" in sandbox.run_cli_expecting_error("ingest")
    assert backup_path.read_bytes() == good_backup


@pytest.mark.parametrize(("idle_days", "gap_count"), [(29, 0), (40, 1)])
def test_report_lists_an_ingest_gap_longer_than_the_retention(
    sandbox, repository, idle_days, gap_count
):
    sandbox.append_call(repository)
    sandbox.run_cli("ingest")
    last_ingest_ms = sandbox.get_time_ms()
    sandbox.advance_clock(idle_days * DAY_SECONDS)
    gaps = list_unmeasured(sandbox)
    assert len(gaps) == gap_count
    for gap in gaps:
        assert gap["since"][:10] == format_iso_timestamp(last_ingest_ms)[:10]
        assert gap["until"][:10] == format_iso_timestamp(last_ingest_ms + 10 * 86_400_000)[:10]


def test_reports_without_new_calls_keep_the_ledger_covered(sandbox, repository):
    sandbox.append_call(repository)
    for _ in range(3):
        assert list_unmeasured(sandbox) == []
        sandbox.advance_clock(20 * DAY_SECONDS)


def test_forget_erases_from_the_backup_and_from_kept_files(sandbox, repository, backup_path):
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other)
    sandbox.append_call(other, branch="SECRET")
    sandbox.append_call(repository, session=SESSION_2)
    sandbox.run_cli("ingest")
    shutil.copy(backup_path, sandbox.data_directory / "corrupt-1-ledger.sqlite")
    sandbox.run_cli("forget", other, "--yes")
    assert b"SECRET" not in sandbox.read_data_directory_bytes()
    assert count_backup_calls(backup_path) == 1
    sandbox.run_cli("forget", "--yes")
    assert os.listdir(sandbox.data_directory) == []


@pytest.mark.parametrize(("file_system", "journal_mode"), [("nfs4", "delete"), ("ext4", "wal")])
def test_ledger_on_a_network_file_system_has_no_write_ahead_log(
    sandbox, monkeypatch, file_system, journal_mode
):
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=str(sandbox.root), fstype=file_system),
        SimpleNamespace(mountpoint=str(sandbox.data_directory)[:-1], fstype="cifs"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    repository = sandbox.create_repository("acme")
    sandbox.run_cli("on", cwd=repository)
    sandbox.append_call(repository, "call")
    assert sandbox.get_stored_calls() == {"call"}
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        assert ledger.execute("PRAGMA journal_mode").fetchone() == (journal_mode,)
