"""The state of the config files from which each clone's `meter.ticketPattern` was read."""

import os
from typing import NamedTuple

from gitmeter.ledger.connection import Ledger


class StoredPattern(NamedTuple):
    pattern: str | None
    config_paths: list[str]  # of the config files that are not at a default path
    config_fingerprint: int


def find_stored_pattern(ledger: Ledger, clone_id: str) -> StoredPattern | None:
    query = """SELECT pattern, config_paths, config_fingerprint FROM ticket_patterns
        WHERE clone_id = ?"""
    for pattern, paths, fingerprint in ledger.execute(query, (clone_id,)).fetchall():
        config_paths = [os.fsdecode(path) for path in paths.split(b"\0") if path]
        return StoredPattern(pattern, config_paths, fingerprint)
    return None


def save_stored_pattern(ledger: Ledger, clone_id: str, stored: StoredPattern) -> None:
    """Do nothing if the clone has been erased meanwhile."""
    paths = b"\0".join(map(os.fsencode, stored.config_paths))
    ledger.execute(
        """INSERT OR REPLACE INTO ticket_patterns
            (clone_id, pattern, config_paths, config_fingerprint)
        SELECT clone_id, ?, ?, ? FROM clones WHERE clone_id = ?""",
        (stored.pattern, paths, stored.config_fingerprint, clone_id),
    )
