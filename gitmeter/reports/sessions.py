"""`log`: a summary of each session."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segment_summaries import find_recent_start_ms
from gitmeter.model.records import UsageRecord, group_records, sum_records
from gitmeter.model.usage import UsageTotals
from gitmeter.reports.periods import Period
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from gitmeter.reports.tools import ToolStatistics, compute_tool_statistics

FIRST_PAGE_SEGMENT_COUNT = 300
_get_last_ms = attrgetter("last_ms")


class TaskLabel(NamedTuple):
    task: str
    ticket: str | None


class SessionSummary(NamedTuple):
    session_id: str
    client: str
    first_ms: int
    last_ms: int
    tasks: list[TaskLabel]  # this and the next two are in order of first use
    branches: list[str]
    models: list[str]
    totals: UsageTotals
    tools: ToolStatistics


def summarize_sessions(records: list[UsageRecord]) -> list[SessionSummary]:
    return list(_generate_summaries(records))


def load_session_summaries(
    ledger: Ledger, query: Query, tool_name: str | None
) -> Iterator[SessionSummary]:
    """Yield the sessions of `query`, newest first. With `tool_name`, only those that used it.

    The newest are yielded before the rest of the history is read.
    """
    recent_ids = _list_recent_session_ids(ledger, query)
    if recent_ids:
        recent_query = query._replace(filters=(AxisFilter("session", tuple(recent_ids)),))
        records = load_usage_records(ledger, recent_query, include_tools=True)
        yield from _generate_summaries(records, tool_name)
    records = load_usage_records(ledger, query, include_tools=True)
    yield from _generate_summaries(
        [r for r in records if r.session_id not in recent_ids], tool_name
    )


def _list_recent_session_ids(ledger: Ledger, query: Query) -> set[str]:
    """Return the sessions with a call after some recent time. A filtered query has none."""
    if query != Query(query.calendar, query.repository_id):
        return set()
    start_ms = find_recent_start_ms(ledger, FIRST_PAGE_SEGMENT_COUNT)
    if start_ms is None:
        return set()
    records = load_usage_records(ledger, query._replace(period=Period(start_ms=start_ms)))
    return {record.session_id for record in records}


def _generate_summaries(
    records: list[UsageRecord], tool_name: str | None = None
) -> Iterator[SessionSummary]:
    groups = sorted(
        group_records(records, ["session"]).values(),
        key=lambda group: (-max(map(_get_last_ms, group)), group[0].session_id),
    )
    for session in map(_summarize_session, groups):
        tool_names = map(str.casefold, session.tools.use_counts)
        if tool_name is None or tool_name.casefold() in tool_names:
            yield session


def _summarize_session(records: list[UsageRecord]) -> SessionSummary:
    records.sort(key=attrgetter("first_ms"))
    tasks = dict.fromkeys([(record.task, record.ticket) for record in records])
    return SessionSummary(
        records[0].session_id,
        records[0].client,
        records[0].first_ms,
        max(map(_get_last_ms, records)),
        [TaskLabel(task, ticket) for task, ticket in tasks if task],
        list(dict.fromkeys([record.branch for record in records if record.branch])),
        list(dict.fromkeys([record.model for record in records if record.model])),
        sum_records(records),
        compute_tool_statistics(records),
    )
