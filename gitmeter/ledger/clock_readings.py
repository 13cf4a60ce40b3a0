"""The state of the system clock at a location's latest `on` or `off`."""

from typing import NamedTuple

from gitmeter.ledger.connection import Ledger


class ClockReading(NamedTuple):
    clock_id: str  # offsets are comparable only if this is equal
    offset_ms: int  # of the system clock from the monotonic clock


def get_clock_reading(ledger: Ledger, location_id: str) -> ClockReading | None:
    query = """SELECT clock_id, clock_offset_ms FROM clone_locations
        WHERE location_id = ? AND clock_id NOT NULL"""
    row = ledger.execute(query, (location_id,)).fetchone()
    return ClockReading(*row) if row else None


def set_clock_reading(ledger: Ledger, location_id: str, reading: ClockReading | None) -> None:
    statement = "UPDATE clone_locations SET clock_id = ?, clock_offset_ms = ? WHERE location_id = ?"
    ledger.execute(statement, (*(reading or (None, None)), location_id))
