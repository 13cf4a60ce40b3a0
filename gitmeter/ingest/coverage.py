"""Recording when the sources were read, and whether a client may have deleted some before that."""

import os

from gitmeter.clients.registry import get_client
from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import DAY_MS, get_current_time_ms
from gitmeter.ingest.planner import list_known_directories
from gitmeter.ledger.clones import get_first_consent_ms
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.coverage import (
    CoverageGap,
    GapCause,
    add_coverage_gap,
    get_last_ingest_ms,
    set_last_ingest_ms,
)

# An ingest that finds nothing new writes its time at most this often.
IDLE_RECORDING_INTERVAL_MS = DAY_MS // 24


def get_shortest_retention_ms(ledger: Ledger) -> int | None:
    """Return how long the user's clients keep their sources at least, or None for no limit."""
    retention_days = [
        days
        for client_name, path in list_known_directories(ledger)
        if os.path.isdir(path) and (days := get_client(client_name).read_retention_days(path))
    ]
    return min(retention_days) * DAY_MS if retention_days else None


def is_ingest_time_outdated(ledger: Ledger) -> bool:
    last_ms = get_last_ingest_ms(ledger)
    return last_ms is None or abs(get_current_time_ms() - last_ms) > IDLE_RECORDING_INTERVAL_MS


def record_ingest(ledger: Ledger) -> None:
    """Record that the sources are read now, and the interval whose sources may have expired."""
    with Transaction(ledger):
        now_ms = get_current_time_ms()
        last_ms = get_last_ingest_ms(ledger) or get_first_consent_ms(ledger) or now_ms
        retention_ms = get_shortest_retention_ms(ledger) if now_ms - last_ms > DAY_MS else None
        if retention_ms and last_ms < now_ms - retention_ms:
            interval = Interval(last_ms, now_ms - retention_ms)
            add_coverage_gap(ledger, CoverageGap(GapCause.SOURCES_EXPIRED, interval))
        set_last_ingest_ms(ledger, now_ms)
