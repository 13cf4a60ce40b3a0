"""The time of the last ingest, and the intervals for which the ledger may lack calls."""

from enum import StrEnum
from typing import NamedTuple

from gitmeter.core.intervals import Interval
from gitmeter.ledger.connection import Ledger


class GapCause(StrEnum):
    LEDGER_RESTORED = "ledger-restored"  # from the backup, which lacks what came after it
    LEDGER_LOST = "ledger-lost"  # and there was no backup
    SOURCES_EXPIRED = "sources-expired"  # no ingest ran for longer than a client keeps its files


class CoverageGap(NamedTuple):
    cause: GapCause
    interval: Interval


def get_last_ingest_ms(ledger: Ledger) -> int | None:
    row = ledger.execute("SELECT time_ms FROM last_ingest").fetchone()
    return row[0] if row else None


def set_last_ingest_ms(ledger: Ledger, time_ms: int) -> None:
    ledger.execute("INSERT OR REPLACE INTO last_ingest (row_id, time_ms) VALUES (1, ?)", (time_ms,))


def add_coverage_gap(ledger: Ledger, gap: CoverageGap) -> None:
    ledger.execute(
        "INSERT INTO coverage_gaps (cause, start_ms, end_ms) VALUES (?, ?, ?)",
        (gap.cause, gap.interval.start_ms, gap.interval.end_ms),
    )


def list_coverage_gaps(ledger: Ledger, only_unannounced: bool = False) -> list[CoverageGap]:
    rows = ledger.execute(
        "SELECT cause, start_ms, end_ms FROM coverage_gaps WHERE NOT (is_announced AND ?)",
        (only_unannounced,),
    )
    return [
        CoverageGap(GapCause(cause), Interval(start_ms, end_ms)) for cause, start_ms, end_ms in rows
    ]


def mark_gaps_announced(ledger: Ledger) -> None:
    ledger.execute("UPDATE coverage_gaps SET is_announced = 1")
