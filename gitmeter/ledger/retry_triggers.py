"""The changes of evidence for which a deferred source is read again.

A trigger is a checksum, since a collision costs only one read.
"""

from enum import StrEnum
from zlib import crc32

from gitmeter.ledger.connection import Ledger


class TriggerKind(StrEnum):
    SESSION = "session"  # the session is seen in a measured clone
    LOCATION = "location"  # a missing clone is at its path again
    OWNER = "owner"  # a directory, or one above it, is seen in a clone
    CREATION = "creation"  # a missing directory exists again


def compute_checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "surrogatepass"))


def compute_trigger_id(kind: TriggerKind, subject: str) -> int:
    return compute_checksum(f"{kind} {subject}")


def fire_trigger(ledger: Ledger, kind: TriggerKind, subject: str) -> None:
    """Fire it even if no source has it: a running ingest may be about to defer one."""
    statement = "INSERT OR IGNORE INTO fired_triggers (trigger_id) VALUES (?)"
    ledger.execute(statement, (compute_trigger_id(kind, subject),))


def is_trigger_awaited(ledger: Ledger, kind: TriggerKind, subject: str) -> bool:
    query = "SELECT 1 FROM retry_triggers WHERE trigger_id = ?"
    return ledger.execute(query, (compute_trigger_id(kind, subject),)).fetchone() is not None
