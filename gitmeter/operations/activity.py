"""`log` and `tools`."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from gitmeter.git.repository import discover_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.model.records import TIME_AXES
from gitmeter.operations.commits import load_commit_subjects
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.queries import (
    EmptyReason,
    QueryContext,
    find_empty_reason,
    prepare_query,
)
from gitmeter.reports.query import load_usage_records
from gitmeter.reports.sessions import SessionSummary, load_session_summaries
from gitmeter.reports.tools import ToolRow, ToolStatistics, build_tool_rows, compute_tool_statistics


class SessionsResult(NamedTuple):
    context: QueryContext
    sessions: Iterator[SessionSummary]  # each is summarized when it is needed
    empty_reason: EmptyReason | None


class ToolsResult(NamedTuple):
    context: QueryContext
    axes: tuple[str, ...]
    rows: list[ToolRow]
    totals: ToolStatistics
    commit_subjects: dict[str, str]
    empty_reason: EmptyReason | None


def query_sessions(
    filters: FilterOptions, tool_name: str | None, max_count: int | None, listener: ProgressListener
) -> SessionsResult:
    """Ingest, then list the newest `max_count` sessions, or all if it is None."""
    context = prepare_query(filters, discover_repository(), listener)
    sessions = load_session_summaries(context.ledger, context.query, tool_name)
    newest_session = next(sessions, None)
    if newest_session is None:
        return SessionsResult(context, sessions, find_empty_reason(context, tool_name is not None))
    stop_index = None if max_count is None else min(max_count, sys.maxsize)
    return SessionsResult(context, islice(chain([newest_session], sessions), stop_index), None)


def query_tools(
    filters: FilterOptions, axes: tuple[str, ...], listener: ProgressListener
) -> ToolsResult:
    context = prepare_query(filters, discover_repository(), listener)
    records = load_usage_records(
        context.ledger,
        context.query,
        split_days=any(axis in TIME_AXES for axis in axes),
        include_tools=True,
        split_commits="commit" in axes,
        only_axes=axes,
    )
    rows = build_tool_rows(records, axes)
    totals = rows[0].statistics if len(rows) == 1 else compute_tool_statistics(records)
    subjects = load_commit_subjects(context, records) if "commit" in axes else {}
    empty_reason = None if rows else find_empty_reason(context)
    return ToolsResult(context, axes, rows, totals, subjects, empty_reason)
