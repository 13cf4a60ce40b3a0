"""A query, and the usage records that answer it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gitmeter.ledger.connection import Ledger, ReadTransaction
from gitmeter.ledger.segment_summaries import (
    BranchKey,
    SegmentSelection,
    SegmentSlicer,
)
from gitmeter.ledger.segments import load_calls
from gitmeter.model.calls import Call
from gitmeter.model.commits import PendingCommit
from gitmeter.model.records import UsageRecord, build_axis_getter, normalize_ticket_spellings
from gitmeter.reports.aggregation import list_summaries
from gitmeter.reports.periods import Calendar, Period
from gitmeter.reports.record_slices import slice_record
from gitmeter.reports.scope import get_repository_names, list_clones_in_scope
from gitmeter.reports.timelines import AttributionIndex, load_attribution_index


class AxisFilter(NamedTuple):
    axis: str
    values: tuple[str | None, ...]  # a record must have one of these

    def matches_value(self, value: str | None) -> bool:
        """Tickets match without regard to letter case, and all other values exactly."""
        if self.axis == "ticket" and value is not None:
            return value.casefold() in [ticket.casefold() for ticket in self.values if ticket]
        return value in self.values


class CommitFilter(NamedTuple):
    revision_ranges: tuple[str, ...]  # as the user typed them
    hashes: frozenset[str]
    pending: PendingCommit | None = None


class Query(NamedTuple):
    calendar: Calendar
    repository_id: str | None = None  # None for all repositories
    period: Period = Period()
    filters: tuple[AxisFilter, ...] = ()
    unattributed: bool = False
    commits: CommitFilter | None = None


def load_usage_records(
    ledger: Ledger,
    query: Query,
    split_days: bool = False,
    include_tools: bool = False,
    split_commits: bool = False,
    only_axes: Collection[str] | None = None,
) -> list[UsageRecord]:
    """Return the records that match `query`.

    Without `split_days`, a record may span a local midnight, and has the day of its first call.
    Only `split_commits` or a commit filter sets a record's `commit`. With `only_axes`, a record
    may merge calls that differ on other axes, and then has no segment, session or exact times.
    """
    if split_days or split_commits or query.commits:
        only_axes = None
    elif only_axes is not None:
        only_axes = {*only_axes, *(axis_filter.axis for axis_filter in query.filters)}
        only_axes |= {"task"} if query.unattributed else set()
    with ReadTransaction(ledger):
        commits = None
        if split_commits or query.commits:
            from gitmeter.reports.commits import RepositoryCommits

            commits = RepositoryCommits(ledger, query)
            if query.commits:  # an indexed read of the branches that have those commits
                branch_filter = AxisFilter("branch", commits.list_selected_branches())
                query = query._replace(filters=(branch_filter, *query.filters))
        records = list(_generate_records(ledger, query, split_days, include_tools, only_axes))
        records = filter_records(records, query)
        if commits:
            records = commits.split_records(records, include_tools)
    normalize_ticket_spellings(records)
    return records


def _generate_records(
    ledger: Ledger,
    query: Query,
    split_days: bool,
    include_tools: bool,
    only_axes: Collection[str] | None,
) -> Iterator[UsageRecord]:
    clones = list_clones_in_scope(ledger, query.repository_id)
    names = get_repository_names(clones)
    people = {clone.clone_id: clone.person for clone in clones}
    repository_names = {clone.clone_id: names[clone.repository] for clone in clones}
    start_ms, end_ms = bounds = query.period.interval
    timelines = load_attribution_index(ledger, clones, bounds)
    selection = _select_segments(ledger, query, list(people), timelines)
    slicer = SegmentSlicer(ledger, include_tools)
    summaries = list_summaries(ledger, selection, timelines, only_axes, include_tools)
    for summary, whole_slice in summaries:
        timeline = timelines.get_timeline(summary)
        local_days = query.calendar.list_local_days(summary.first_ms)
        boundaries = timeline.list_boundaries(summary.first_ms, summary.last_ms)
        if split_days:
            boundaries += [
                day.start_ms
                for day in local_days
                if summary.first_ms < day.start_ms <= summary.last_ms
            ]
        slices = [whole_slice]
        if boundaries:
            slices = slicer.slice_segment(summary.segment_id, boundaries)
        for segment_slice in slices:
            first_ms = segment_slice.first_ms
            if not start_ms <= first_ms < end_ms:
                continue
            attribution = timeline.get_attribution(first_ms)
            labels = local_days[-1 if first_ms >= local_days[-1].start_ms else 0].labels
            yield UsageRecord(
                totals=segment_slice.totals,
                tools=segment_slice.tools,
                task=attribution.task,
                ticket=attribution.ticket,
                reason=attribution.reason,
                source=attribution.source,
                person=people.get(summary.clone_id),
                repository=repository_names.get(summary.clone_id),
                day=labels.day,
                week=labels.week,
                month=labels.month,
                client=summary.client,
                model=summary.model,
                agent=summary.agent,
                agent_type=summary.agent_type,
                agent_id=summary.agent_id,
                session_id=summary.session_id,
                lead_session_id=summary.lead_session_id,
                branch=summary.branch,
                clone_id=summary.clone_id,
                worktree_id=summary.worktree_id,
                segment_id=summary.segment_id,
                first_ms=first_ms,
                last_ms=segment_slice.last_ms,
            )


def _select_segments(
    ledger: Ledger, query: Query, clone_ids: list[str], timelines: AttributionIndex
) -> SegmentSelection:
    """Return a selection that covers every matching call, through an index if a filter allows."""
    selection = SegmentSelection(
        None if query.repository_id is None else clone_ids, query.period.interval
    )
    values_by_axis = {axis_filter.axis: axis_filter.values for axis_filter in query.filters}
    if session_ids := values_by_axis.get("session"):
        return selection._replace(session_ids=set(filter(None, session_ids)), branches=set())
    if clone_ids and (branches := values_by_axis.get("branch")):
        branch_keys = {BranchKey(clone_id, name) for clone_id in clone_ids for name in branches}
        return selection._replace(session_ids=set(), branches=branch_keys)
    for axis in ("task", "ticket"):
        if (values := values_by_axis.get(axis)) and None not in values:
            from gitmeter.reports.narrowing import select_attributed_segments

            return select_attributed_segments(ledger, timelines, selection, axis, values)
    return selection


def filter_records(records: list[UsageRecord], query: Query) -> list[UsageRecord]:
    """Apply the axis filters of `query`, but not its period, repository or commits."""
    for axis_filter in query.filters:
        get_value = build_axis_getter(axis_filter.axis)
        values = set(filter(axis_filter.matches_value, set(map(get_value, records))))
        records = [record for record in records if get_value(record) in values]
    return [record for record in records if record.reason] if query.unattributed else records


def split_record(
    ledger: Ledger, record: UsageRecord, boundaries: Iterable[int]
) -> list[UsageRecord]:
    """Split `record` before each timestamp in `boundaries`. Every part keeps its day labels."""
    slicer = SegmentSlicer(ledger, include_tools=bool(record.tools.use_counts))
    return slice_record(slicer, record, boundaries)


def load_record_calls(ledger: Ledger, record: UsageRecord) -> list[Call]:
    """Return the calls that `record` sums, in time order."""
    calls = load_calls(ledger, record.segment_id)
    return [call for call in calls if record.first_ms <= call.time_ms <= record.last_ms]
