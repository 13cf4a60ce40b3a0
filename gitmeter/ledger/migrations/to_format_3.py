"""Format 3: typed totals, a table for each kind of data, and cascading deletes.

The scripts in format_3/ create the tables, and their INSERT statements copy the rows of format 2.
This module imports no model type, so that it keeps writing format 3 when those types change.
"""

import os
import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.connection import Ledger

_SCRIPT_DIRECTORY = os.path.join(os.path.dirname(__file__), "format_3")
_FORMAT_2_TABLES = (
    *("clones", "intervals", "erased", "notes", "declarations", "bindings", "runs", "calls"),
    *("keys", "tallies", "unsettled", "cursors", "places", "visits"),
)
# The names of the positions in format 2's JSON arrays.
_COUNTER_NAMES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "searches")
_CALL_COLUMNS = ("key", "time_ms", *_COUNTER_NAMES, "message_id", "tool_names", "failed_tool_ids")
_TOTAL_NAMES = ("call_count", *_COUNTER_NAMES, "incomplete_count")


def create_format_3(ledger: Ledger) -> None:
    for statement in _read_statements():
        if not statement.startswith("INSERT"):
            ledger.execute(statement)


def migrate_to_format_3(ledger: Ledger) -> None:
    ledger.execute("DROP INDEX bindings_by_name")
    for table in _FORMAT_2_TABLES:
        ledger.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in _read_statements():
        ledger.execute(statement)
    try:
        _copy_segments(ledger)
        _copy_cumulative_usages(ledger)
    except ValueError, TypeError, LookupError, msgspec.DecodeError:
        raise CorruptLedgerError from None
    for table in _FORMAT_2_TABLES:
        ledger.execute(f"DROP TABLE old_{table}")


def _read_statements() -> Iterator[str]:
    """Yield the statements of the scripts one by one, since `executescript` would commit."""
    for filename in sorted(os.listdir(_SCRIPT_DIRECTORY)):
        with open(os.path.join(_SCRIPT_DIRECTORY, filename), encoding="utf-8") as script:
            statement = ""
            for line in script:
                if not line.startswith("--"):
                    statement += line
                if ";" in line and sqlite3.complete_statement(statement):
                    yield statement.strip()
                    statement = ""


def _copy_segments(ledger: Ledger) -> None:
    rate_ids: dict[str | None, int | None] = {None: None}
    for (rate,) in ledger.execute("SELECT DISTINCT rate FROM old_runs WHERE rate NOT NULL"):
        rate_ids[rate] = ledger.execute(
            "INSERT INTO rates VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", msgspec.json.decode(rate)
        ).lastrowid
    rows = ledger.execute(
        """SELECT id, rate, figures, tools, records FROM old_runs LEFT JOIN old_calls ON run = id
        ORDER BY id"""
    )
    for segment_id, rate, totals, tools, records in rows:
        calls: list[list[Any]] = sorted(msgspec.json.decode(records), key=lambda call: call[1])
        use_counts, error_count = msgspec.json.decode(tools)
        ledger.execute(
            """INSERT INTO segments (
                segment_id, clone_id, client, session_id, branch, model, requested_model, agent,
                agent_type, speed, inference_region, is_provisional, first_ms, last_ms,
                rate_id, record_count, incomplete_count, input, output, cache_read, cache_write,
                cache_write_1h, searches, tool_error_count, tool_use_counts)
            SELECT id, clone, client, session, branch, model, requested, agent,
                agent_type, speed, geo, echo, first, last,
                :rate_id, :record_count, :incomplete_count, :input, :output, :cache_read,
                :cache_write, :cache_write_1h, :searches, :tool_error_count, :tool_use_counts
            FROM old_runs WHERE id = :segment_id""",
            {
                **dict(zip(_TOTAL_NAMES, msgspec.json.decode(totals), strict=False)),
                "segment_id": segment_id,
                "rate_id": rate_ids[rate],
                "record_count": len(calls),
                "tool_error_count": error_count,
                "tool_use_counts": msgspec.json.encode(use_counts),
            },
        )
        columns = dict(zip(_CALL_COLUMNS, zip(*calls, strict=True), strict=True))
        ledger.execute(
            "INSERT INTO segment_calls VALUES (?, ?)", (segment_id, msgspec.msgpack.encode(columns))
        )


def _copy_cumulative_usages(ledger: Ledger) -> None:
    rows = ledger.execute("SELECT session, start, models, until, clone FROM old_tallies")
    for session_id, start_ms, models, end_ms, clone_id in rows:
        counts_by_model = {
            model: {name: n for name, n in zip(_COUNTER_NAMES, counts, strict=True) if n}
            for model, counts in msgspec.json.decode(models).items()
        }
        encoded_counts = msgspec.json.encode(counts_by_model, order="sorted")
        ledger.execute(
            "INSERT INTO cumulative_usages VALUES (?, ?, ?, ?, ?)",
            (session_id, start_ms, encoded_counts, end_ms, clone_id),
        )
