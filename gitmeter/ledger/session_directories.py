"""The directories of measured clones in which each session ran. The prompt hook imports this."""

import os
from typing import NamedTuple
from zlib import crc32

from gitmeter.ledger.connection import Ledger, Transaction


class SessionDirectory(NamedTuple):
    time_ms: int
    clone_id: str
    directory_checksum: int


def compute_directory_checksum(session_id: str, real_path: str) -> int:
    return crc32(f"{session_id} {real_path}".encode("utf-8", "surrogatepass"))


def list_session_directories(ledger: Ledger, session_id: str) -> list[SessionDirectory]:
    """Return the session's records, oldest first."""
    query = """SELECT time_ms, clone_id, directory_checksum FROM session_directories
        WHERE session_id = ? ORDER BY time_ms"""
    return list(map(SessionDirectory._make, ledger.execute(query, (session_id,))))


def is_session_directory_recorded(
    ledger: Ledger, clone_id: str, session_id: str, directory: str
) -> bool:
    """Return True if `record_session_directory` would write nothing."""
    checksum = compute_directory_checksum(session_id, os.path.realpath(directory))
    for record in reversed(list_session_directories(ledger, session_id)):
        if record.clone_id != clone_id or record.directory_checksum == checksum:
            return record.clone_id == clone_id
    return False


def record_session_directory(
    ledger: Ledger, clone_id: str, session_id: str, directory: str, time_ms: int
) -> None:
    """Store that the session ran in `directory`, unless it has not left the clone since it did."""
    if is_session_directory_recorded(ledger, clone_id, session_id, directory):
        return
    from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger

    checksum = compute_directory_checksum(session_id, os.path.realpath(directory))
    with Transaction(ledger):
        ledger.execute(
            """INSERT OR IGNORE INTO session_directories
                (session_id, directory_checksum, time_ms, clone_id) VALUES (?, ?, ?, ?)""",
            (session_id, checksum, time_ms, clone_id),
        )
        fire_trigger(ledger, TriggerKind.SESSION, session_id)
