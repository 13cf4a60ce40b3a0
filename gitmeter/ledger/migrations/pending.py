"""Detection of a ledger that needs a migration, without starting one."""

import sqlite3
from contextlib import closing

from gitmeter.core.paths import get_ledger_path
from gitmeter.ledger.connection import FORMAT_VERSION, get_format_version, has_ledger


def is_migration_pending(timeout_seconds: float) -> bool:
    """Return True if the ledger has an earlier format. A running migration counts as pending."""
    if not has_ledger():
        return False
    with closing(sqlite3.connect(get_ledger_path(), timeout=timeout_seconds)) as ledger:
        return get_format_version(ledger) < FORMAT_VERSION
