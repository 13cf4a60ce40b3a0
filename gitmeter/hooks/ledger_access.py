"""Opening the ledger from a hook, which must not wait for a long migration after an upgrade."""

import os
import time

from gitmeter.core.paths import get_ledger_path
from gitmeter.hooks import background
from gitmeter.ledger.connection import Ledger, has_ledger, open_ledger
from gitmeter.ledger.migrations.pending import is_migration_pending

MAX_INLINE_MIGRATION_BYTES = 1024 * 1024
POLL_INTERVAL_SECONDS = 0.1


def open_hook_ledger(
    directory: str, lock_timeout_seconds: float, migration_timeout_seconds: float
) -> Ledger | None:
    """Open the ledger, or return None if it is still being migrated after the timeout.

    A small ledger is migrated in this process. A large one is left to a background ingest of
    `directory`, since the client would kill a hook that takes too long, on every event.
    """
    is_large = has_ledger() and os.path.getsize(get_ledger_path()) > MAX_INLINE_MIGRATION_BYTES
    if is_large and is_migration_pending(lock_timeout_seconds):
        background.start_background_ingest(0, directory)
        if not _wait_for_migration(migration_timeout_seconds):
            return None
    return open_ledger(timeout_seconds=lock_timeout_seconds)


def _wait_for_migration(timeout_seconds: float) -> bool:
    """Return True if the migration ends within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL_SECONDS)
        if not is_migration_pending(timeout_seconds):
            return True
    return False
