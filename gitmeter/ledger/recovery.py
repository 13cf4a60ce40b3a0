"""Replacing a ledger that is missing, and checking one that may be corrupt."""

import os
import shutil
import sqlite3
from contextlib import closing

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.filesystem import open_private_file, replace_file
from gitmeter.core.intervals import Interval
from gitmeter.core.locking import RECOVERY_LOCK, acquire_lock, wait_silently
from gitmeter.core.paths import BACKUP_FILENAME, get_data_path, get_ledger_path
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger import backup
from gitmeter.ledger.connection import FORMAT_VERSION, Ledger, get_format_version, has_ledger
from gitmeter.ledger.coverage import CoverageGap, GapCause, add_coverage_gap, set_last_ingest_ms
from gitmeter.ledger.migrations.runner import migrate_ledger
from gitmeter.model.segments import decode_calls


def recover_missing_ledger() -> None:
    """Create the ledger from the backup, or else empty, and record what it may lack."""
    path = get_ledger_path()
    draft_path = path + backup.DRAFT_SUFFIX
    with acquire_lock(RECOVERY_LOCK, wait_silently):
        if has_ledger():
            return
        backup.remove_database_files(draft_path)
        os.close(open_private_file(draft_path, os.O_CREAT | os.O_WRONLY))
        backup_ms = _copy_backup(draft_path)
        with closing(sqlite3.connect(draft_path, isolation_level=None)) as draft:
            if get_format_version(draft) <= FORMAT_VERSION:  # `open_ledger` refuses a newer one
                migrate_ledger(draft)
                cause = GapCause.LEDGER_LOST if backup_ms is None else GapCause.LEDGER_RESTORED
                now_ms = get_current_time_ms()
                add_coverage_gap(draft, CoverageGap(cause, Interval(backup_ms or 0, now_ms)))
                set_last_ingest_ms(draft, now_ms)  # the gap above includes expired sources
        backup.remove_database_files(path)  # SQLite would apply the lost ledger's log to this one
        replace_file(draft_path, path)


def _copy_backup(destination_path: str) -> int | None:
    """Copy the backup, and return its time. Return None if there is no intact backup."""
    backup_path, backup_ms = get_data_path(BACKUP_FILENAME), backup.get_backup_time_ms()
    if backup_ms is None:
        return None
    if not backup.is_database_intact(backup_path):
        backup.set_aside_database(BACKUP_FILENAME)
        return None
    shutil.copyfile(backup_path, destination_path)
    return backup_ms


def verify_ledger(ledger: Ledger) -> None:
    """Raise CorruptLedgerError or `sqlite3.Error` unless every page and every call is intact."""
    if ledger.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise CorruptLedgerError
    rows = ledger.execute(
        """SELECT record_count, ifnull(output, 0), encoded_calls
        FROM segments LEFT JOIN segment_calls USING (segment_id)"""
    )
    # An unfinished cursor keeps the file open after `close`, and Windows then cannot move it.
    with closing(rows):
        for record_count, output, encoded_calls in rows:
            calls = decode_calls(encoded_calls)
            if len(calls) != record_count or sum([call.output or 0 for call in calls]) != output:
                raise CorruptLedgerError
