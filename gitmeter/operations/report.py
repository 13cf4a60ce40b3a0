"""`report`, for one user or for a team."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitmeter.core.errors import GitmeterError
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.connection import ReadTransaction
from gitmeter.model.records import TIME_AXES, normalize_ticket_spellings
from gitmeter.operations.commits import load_commit_subjects
from gitmeter.operations.filters import FILTER_AXES, FilterOptions
from gitmeter.operations.queries import (
    EmptyReason,
    QueryContext,
    find_empty_reason,
    prepare_query,
)
from gitmeter.reports.query import Query, load_usage_records
from gitmeter.reports.scope import (
    find_unmeasured_intervals,
    get_repository_names,
    list_clones_in_scope,
)
from gitmeter.reports.usage import Report, build_report

if TYPE_CHECKING:
    from gitmeter.statements.team_usage import TeamUsage


class ReportResult(NamedTuple):
    context: QueryContext
    report: Report
    team_usage: TeamUsage | None
    empty_reason: EmptyReason | None


def query_report(
    filters: FilterOptions,
    axes: tuple[str, ...],
    listener: ProgressListener,
    split_days: bool = False,
    include_team: bool = False,
    statement_paths: Sequence[str] = (),
    repository_paths: Sequence[str] = (),
    include_explanation: bool = False,
) -> ReportResult:
    """Ingest, then report. `split_days` makes each record's day exact without a time axis."""
    if repository_paths:
        include_team, filters = True, filters._replace(all_repositories=True)
    repository = discover_repository()
    uses_statements = include_team or bool(statement_paths)
    if uses_statements:
        from gitmeter.operations.team_report import load_team_usage
        from gitmeter.statements.team_usage import check_team_axes

        check_team_axes([*axes, *(axis for axis in FILTER_AXES if getattr(filters, axis))])
    context = prepare_query(filters, repository, listener)
    ledger, query = context.ledger, context.query
    if uses_statements:
        _check_statement_resolution(query, axes)
    split_days = split_days or any(axis in TIME_AXES for axis in axes)
    only_axes = None if uses_statements else (*axes, "task", "model")  # the notes name these two
    explanation = None
    with ReadTransaction(ledger):
        records = load_usage_records(
            ledger,
            query,
            split_days,
            split_commits="commit" in axes,
            only_axes=None if include_explanation else only_axes,
        )
        if include_explanation and not uses_statements:
            from gitmeter.reports.explanation import explain_records

            explanation = explain_records(ledger, records)
    team_usage = None
    if uses_statements:
        exact_axes = (*axes, "day") if split_days else axes
        team_usage = load_team_usage(
            context, exact_axes, records, include_team, statement_paths, repository_paths
        )
        records = team_usage.records
        normalize_ticket_spellings(records)
    repository_names = get_repository_names(list_clones_in_scope(ledger, query.repository_id))
    report = build_report(query, axes, records)._replace(
        explanation=explanation,
        repository_name=repository_names.get(query.repository_id or ""),
        commit_subjects=load_commit_subjects(context, records) if "commit" in axes else None,
    )
    if team_usage:
        report = report._replace(contributors=team_usage.contributors, coverage=team_usage.coverage)
        return ReportResult(context, report, team_usage, None)
    unmeasured_intervals = find_unmeasured_intervals(ledger, query.repository_id, query.period)
    report = report._replace(unmeasured_intervals=unmeasured_intervals)
    return ReportResult(context, report, None, None if records else find_empty_reason(context))


def _check_statement_resolution(query: Query, axes: tuple[str, ...]) -> None:
    """Raise GitmeterError if a team report would have to divide a statement's day."""
    if query.period.has_time_of_day:
        raise GitmeterError(
            "Statements hold whole days, so a team report cannot start or end at a time of day. "
            "Give --since and --until as YYYY-MM-DD, or remove --team and --with."
        )
    if query.commits or "commit" in axes:
        raise GitmeterError(
            "Statements hold no commits, so a team report cannot group or filter by them. "
            "Remove --commits and the commit axis, or remove --team and --with."
        )
