"""`reassign`: moving the calls that a report shows."""

from collections import Counter
from typing import NamedTuple

from gitmeter.attribution.branch_sync import write_keys_of_clones
from gitmeter.attribution.reassignments import (
    rename_declarations,
    select_declarations,
    store_reassignment,
)
from gitmeter.billing.marks import count_invoiced_calls
from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.core.names import validate_name
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.connection import Ledger, ReadTransaction, Transaction, open_ledger
from gitmeter.ledger.declarations import list_bindings
from gitmeter.model.attributions import Attribution
from gitmeter.model.declarations import Binding, BindingSource, get_head_name, normalize_ticket
from gitmeter.model.reassignments import AttributionChange, CallSelector, CallWindow, Target
from gitmeter.model.records import UsageRecord
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.ingest import refresh_backup
from gitmeter.operations.queries import QueryContext, prepare_query
from gitmeter.reports.changes import group_changes
from gitmeter.reports.periods import Period
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from gitmeter.reports.scope import list_clones_in_scope


class ReassignmentResult(NamedTuple):
    context: QueryContext
    target: Target
    is_dry_run: bool
    records: list[UsageRecord]  # the moved calls, as they were attributed before
    changes: tuple[AttributionChange, ...]
    renamed_declaration_count: int
    candidate_tickets: list[str]  # the tickets of the task of --to, if --to-ticket was not given
    pattern_branches: list[str]  # whose later calls keep a ticket that could not be renamed
    invoiced_call_counts: Counter[str]  # of the moved calls, by invoice number


def parse_target(task: str | None, ticket: str | None, is_none: bool) -> Target:
    """Validate --to, --to-ticket and --to-none."""
    if is_none and (task is not None or ticket is not None):
        raise UsageError("--to-none takes no --to and no --to-ticket. Give one or the other.")
    if not is_none and task is None and ticket is None:
        raise UsageError("The target is missing. Add --to NAME, --to-ticket REF or --to-none.")
    return Target(
        None if task is None else validate_name(task, "--to"),
        None if ticket is None else validate_name(ticket, "--to-ticket"),
    )


def reassign_calls(
    filters: FilterOptions, target: Target, is_dry_run: bool, listener: ProgressListener
) -> ReassignmentResult:
    """Ingest, then move the calls that match `filters`. Raise GitmeterError if there are none."""
    if not filters.has_filter:
        raise UsageError(
            "A filter is required to select the calls to move, and --all is not a filter. "
            "Add one, such as --task NAME, --session ID, --since DAY or --unattributed."
        )
    context = prepare_query(filters, discover_repository(), listener)
    query = context.query
    ledger = context.ledger if is_dry_run else open_ledger()
    with ReadTransaction(ledger) if is_dry_run else Transaction(ledger):
        records = load_usage_records(ledger, query)
        if not records:
            raise GitmeterError(
                "No stored call matches these filters, so nothing was moved. "
                "Run `git meter report --by task,ticket,branch` to see what is stored."
            )
        invoiced_call_counts = count_invoiced_calls(ledger, records)
        bindings = list_bindings(ledger, query.repository_id)
        tickets = []
        if target.task is not None and target.ticket is None:
            tickets = _list_task_tickets(ledger, query, bindings, target.task)
            target = target._replace(ticket=tickets[0] if len(tickets) == 1 else None)
        selector = _build_selector(query, records)
        is_rename = not filters._replace(task=(), ticket=()).has_filter
        declarations = select_declarations(bindings, selector) if is_rename else []
        if not is_dry_run:
            action_id = store_reassignment(
                ledger,
                _list_selected_clone_ids(ledger, query),
                selector,
                target,
                _list_commit_windows(ledger, query),
                affected_clone_ids={r.clone_id for r in records}
                | {b.clone_id for b in declarations},
            )
            rename_declarations(ledger, action_id, declarations, target)
            renamed_ids = {declaration.declaration_id for declaration in declarations}
            clone_ids = {b.clone_id for b in bindings if b.declaration_id in renamed_ids}
            write_keys_of_clones(ledger, clone_ids, get_current_time_ms())
    if not is_dry_run:
        refresh_backup(ledger)
    pattern_branches = {
        r.branch for r in records if is_rename and r.source == BindingSource.PATTERN
    }
    return ReassignmentResult(
        context=context,
        target=target,
        is_dry_run=is_dry_run,
        records=records,
        changes=group_changes(_build_change(record, target) for record in records),
        renamed_declaration_count=len(declarations),
        candidate_tickets=tickets,
        pattern_branches=sorted(filter(None, pattern_branches)),
        invoiced_call_counts=invoiced_call_counts,
    )


def _build_change(record: UsageRecord, target: Target) -> AttributionChange:
    previous = Attribution(record.task, record.ticket, record.reason, record.source)
    return AttributionChange(previous, target.apply_to(previous), record.totals)


def _list_task_tickets(
    ledger: Ledger, query: Query, bindings: list[Binding], task: str
) -> list[str]:
    """Return the distinct tickets of the task's calls, or if they have none, its declarations'."""
    task_query = Query(
        query.calendar, query.repository_id, Period(), (AxisFilter("task", (task,)),)
    )
    tickets = [record.ticket for record in load_usage_records(ledger, task_query) if record.ticket]
    tickets = tickets or [b.ticket for b in bindings if b.task == task and b.ticket]
    return sorted({normalize_ticket(ticket): ticket for ticket in tickets}.values())


def _build_selector(query: Query, records: list[UsageRecord]) -> CallSelector:
    values = {axis_filter.axis: axis_filter.values for axis_filter in query.filters}
    # A client's clock can be ahead of this one.
    last_ms = max(get_current_time_ms(), *(record.last_ms for record in records))
    return CallSelector(
        tasks=values.get("task", ()),
        tickets=tuple(map(normalize_ticket, values.get("ticket", ()))),
        unattributed=query.unattributed,
        session_ids=values.get("session", ()),
        branches=values.get("branch", ()),
        models=values.get("model", ()),
        agents=values.get("agent", ()),
        clients=values.get("client", ()),
        start_ms=query.period.start_ms,
        end_ms=min(query.period.end_ms, last_ms + 1),
        has_windows=query.commits is not None,
    )


def _list_selected_clone_ids(ledger: Ledger, query: Query) -> set[str]:
    """Resolve --person, which names clones, so that a later change of name moves nothing."""
    person_filters = [axis_filter for axis_filter in query.filters if axis_filter.axis == "person"]
    return {
        clone.clone_id
        for clone in list_clones_in_scope(ledger, query.repository_id)
        if all(person_filter.matches_value(clone.person) for person_filter in person_filters)
    }


def _list_commit_windows(ledger: Ledger, query: Query) -> list[CallWindow]:
    if query.commits is None:
        return []
    from gitmeter.reports.commits import list_commit_intervals

    return [
        CallWindow(
            group.clone_id,
            get_head_name(group.branch, group.worktree_id),
            group.session_id,
            intervals,
        )
        for group, intervals in list_commit_intervals(ledger, query).items()
    ]
