"""Bringing a ledger to the current format in one transaction."""

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.mounts import is_network_path
from gitmeter.core.paths import get_data_directory
from gitmeter.ledger.connection import FORMAT_VERSION, Ledger, Transaction, get_format_version
from gitmeter.ledger.migrations.credentials import remove_stored_credentials
from gitmeter.ledger.migrations.to_format_3 import create_format_3, migrate_to_format_3


def _migrate_to_format_2(ledger: Ledger) -> None:
    """Format 2 also reordered the table of checkpoints, which format 3 discards."""
    ledger.execute("ALTER TABLE keys RENAME COLUMN shard TO id")


MIGRATIONS = {2: _migrate_to_format_2, 3: migrate_to_format_3}  # by the format that each produces


def _set_journal_mode(ledger: Ledger) -> None:
    """A write-ahead log needs shared memory, which a network file system does not provide."""
    (is_on_disk,) = ledger.execute("SELECT length(file) FROM pragma_database_list").fetchone()
    if is_on_disk:
        journal_mode = "DELETE" if is_network_path(get_data_directory()) else "WAL"
        ledger.execute(f"PRAGMA journal_mode = {journal_mode}")


def migrate_ledger(ledger: Ledger) -> None:
    """Create the tables of an empty ledger, or migrate an older one. A failure changes nothing."""
    # The order matters: another process may create the tables between these two reads.
    has_tables = bool(ledger.execute("SELECT 1 FROM sqlite_master").fetchall())
    if has_tables and get_format_version(ledger) < 1:
        raise CorruptLedgerError
    ledger.execute("PRAGMA page_size = 16384")
    _set_journal_mode(ledger)
    ledger.execute("PRAGMA secure_delete = ON")  # the old tables may hold credentials
    with Transaction(ledger):
        format_version = get_format_version(ledger)
        if format_version == 0:
            create_format_3(ledger)
            format_version = 3
        elif format_version < 3:
            remove_stored_credentials(ledger)
        for next_version in range(format_version + 1, FORMAT_VERSION + 1):
            MIGRATIONS[next_version](ledger)
        ledger.execute(f"PRAGMA user_version = {max(format_version, FORMAT_VERSION)}")
    if has_tables:
        ledger.execute("PRAGMA wal_checkpoint(TRUNCATE)")
