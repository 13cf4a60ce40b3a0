"""Cached list prices, and the rates with which each clone's unpriced calls were last tried."""

import sqlite3
from contextlib import suppress

from gitmeter.ledger.connection import Ledger, open_read_only_ledger


def get_cached_schedule(ledger: Ledger, cache_key: str, price_version: str) -> bytes | None:
    """Return the encoded schedule, or None if it is missing or of another `price_version`."""
    row = ledger.execute(
        "SELECT value FROM price_cache WHERE cache_key = ? AND price_version = ?",
        (cache_key, price_version),
    ).fetchone()
    return row[0] if row else None


def set_cached_schedule(
    ledger: Ledger, cache_key: str, price_version: str, encoded_schedule: bytes
) -> None:
    ledger.execute(
        "INSERT OR REPLACE INTO price_cache (cache_key, price_version, value) VALUES (?, ?, ?)",
        (cache_key, price_version, encoded_schedule),
    )


def copy_cached_schedules(memory_ledger: Ledger) -> None:
    """Give `memory_ledger` the schedules in the user's ledger, if that can be read at once."""
    with suppress(sqlite3.Error):
        if ledger := open_read_only_ledger(timeout_seconds=0):
            query = "SELECT cache_key, price_version, value FROM price_cache"
            for cache_key, price_version, encoded_schedule in ledger.execute(query):
                set_cached_schedule(memory_ledger, cache_key, price_version, encoded_schedule)
            ledger.close()


def get_attempted_rates_version(ledger: Ledger, clone_id: str) -> int | None:
    row = ledger.execute(
        "SELECT rates_version FROM pricing_attempts WHERE clone_id = ?", (clone_id,)
    ).fetchone()
    return row[0] if row else None


def set_attempted_rates_version(ledger: Ledger, clone_id: str, version: int) -> None:
    ledger.execute(
        "INSERT OR REPLACE INTO pricing_attempts (clone_id, rates_version) VALUES (?, ?)",
        (clone_id, version),
    )
