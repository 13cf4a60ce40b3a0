"""`explain`."""

from typing import NamedTuple

from gitmeter.clients.registry import get_current_session_id
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.connection import Ledger, ReadTransaction
from gitmeter.operations.current_work import find_workspace_work
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.queries import EmptyReason, QueryContext, find_empty_reason, prepare_query
from gitmeter.reports.explanation import explain_records
from gitmeter.reports.periods import Calendar
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from gitmeter.reports.scope import (
    find_unmeasured_intervals,
    get_repository_names,
    list_clones_in_scope,
)
from gitmeter.reports.usage import Report, build_report
from gitmeter.workspace import NotMeasuredError, Workspace, get_repository_id, get_unmeasured_reason


class ExplainResult(NamedTuple):
    context: QueryContext
    report: Report  # by model, with an explanation
    is_default_scope: bool  # no filter was given in a repository
    empty_reason: EmptyReason | None


def query_explanation(filters: FilterOptions, listener: ProgressListener) -> ExplainResult:
    """Ingest, then explain. Without a filter or --all, explain the current task if there is one."""
    context = prepare_query(filters, discover_repository(), listener)
    ledger, workspace, query = context.ledger, context.workspace, context.query
    is_default_scope = not filters.has_filter and query.repository_id is not None
    if is_default_scope and workspace:
        work = find_workspace_work(ledger, workspace, get_current_session_id())
        if work and work.binding and work.binding.task:
            query = query._replace(filters=(AxisFilter("task", (work.binding.task,)),))
    report = _build_explained_report(ledger, query)
    empty_reason = None if report.records else find_empty_reason(context)
    return ExplainResult(context, report, is_default_scope, empty_reason)


def explain_session_work(
    ledger: Ledger, workspace: Workspace, session_id: str | None, calendar: Calendar
) -> Report:
    """Explain the task of `session_id`, or the session itself if it has none."""
    work = find_workspace_work(ledger, workspace, session_id)
    if work is None:
        raise NotMeasuredError(get_unmeasured_reason(ledger, workspace))
    axis_filter = AxisFilter("session", (session_id or "",))
    if work.binding and work.binding.task:
        axis_filter = AxisFilter("task", (work.binding.task,))
    query = Query(calendar, get_repository_id(workspace), filters=(axis_filter,))
    return _build_explained_report(ledger, query)


def _build_explained_report(ledger: Ledger, query: Query) -> Report:
    with ReadTransaction(ledger):  # an ingest may replace the segments of the records
        records = load_usage_records(ledger, query)
        explanation = explain_records(ledger, records)
    names = get_repository_names(list_clones_in_scope(ledger, query.repository_id))
    return build_report(query, ("model",), records)._replace(
        repository_name=names.get(query.repository_id or ""),
        unmeasured_intervals=find_unmeasured_intervals(ledger, query.repository_id, query.period),
        explanation=explanation,
    )
