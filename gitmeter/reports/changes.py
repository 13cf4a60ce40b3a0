"""Which calls differ between two states of the attribution."""

from collections.abc import Iterable

from gitmeter.attribution.results import PastEffect
from gitmeter.core.intervals import Interval
from gitmeter.ledger.connection import Ledger, ReadTransaction
from gitmeter.ledger.segment_summaries import (
    SegmentSelection,
    SegmentSlicer,
    list_segment_summaries,
)
from gitmeter.model.attributions import Attribution
from gitmeter.model.declarations import Binding
from gitmeter.model.reassignments import AttributionChange
from gitmeter.model.usage import UsageTotals, sum_totals
from gitmeter.reports.narrowing import select_bound_segments
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.reports.timelines import AttributionIndex, load_attribution_index

ALL_TIME = Interval(0)


def group_changes(changes: Iterable[AttributionChange]) -> tuple[AttributionChange, ...]:
    """Sum the changes between the same tasks and tickets. The most calls come first."""
    totals: dict[tuple[Attribution, Attribution], list[UsageTotals]] = {}
    for change in changes:
        key = change.previous._replace(source=None), change.current._replace(source=None)
        totals.setdefault(key, []).append(change.totals)
    groups = [AttributionChange(*key, sum_totals(values)) for key, values in totals.items()]
    return tuple(sorted(groups, key=lambda change: -change.totals.call_count))


def compare_attribution(
    ledger: Ledger, selection: SegmentSelection, before: AttributionIndex, after: AttributionIndex
) -> tuple[AttributionChange, ...]:
    """Return the selected calls whose task, ticket or reason differs."""
    changes = []
    slicer = SegmentSlicer(ledger, include_tools=False)
    for summary, whole_slice in list_segment_summaries(ledger, selection, include_tools=False):
        old_timeline, new_timeline = before.get_timeline(summary), after.get_timeline(summary)
        boundaries = old_timeline.list_boundaries(summary.first_ms, summary.last_ms)
        boundaries += new_timeline.list_boundaries(summary.first_ms, summary.last_ms)
        slices = (
            slicer.slice_segment(summary.segment_id, boundaries) if boundaries else [whole_slice]
        )
        changes += [
            AttributionChange(
                old_timeline.get_attribution(segment_slice.first_ms),
                new_timeline.get_attribution(segment_slice.first_ms),
                segment_slice.totals,
            )
            for segment_slice in slices
        ]
    return tuple(change for change in group_changes(changes) if change.previous != change.current)


def measure_binding_changes(
    ledger: Ledger, repository_id: str, old_bindings: list[Binding], new_bindings: list[Binding]
) -> PastEffect:
    """Return what replacing the repository's `old_bindings` does to its stored calls."""
    with ReadTransaction(ledger):
        index = load_attribution_index(
            ledger, list_clones_in_scope(ledger, repository_id), ALL_TIME
        )
        selection = select_bound_segments(
            SegmentSelection(list(index.repository_ids), ALL_TIME),
            set(old_bindings).symmetric_difference(new_bindings),
        )

        def compare_bindings(include_reassignments: bool) -> tuple[AttributionChange, ...]:
            reassignment_index = index.reassignment_index if include_reassignments else None
            before, after = (
                AttributionIndex(
                    index.repository_ids,
                    bindings,
                    index.ticket_patterns,
                    reassignment_index,
                    ALL_TIME,
                )
                for bindings in (old_bindings, new_bindings)
            )
            return compare_attribution(ledger, selection, before, after)

        changes = compare_bindings(include_reassignments=True)
        if index.reassignment_index is None:
            return PastEffect(changes)
        declared_changes = compare_bindings(include_reassignments=False)
    return PastEffect(changes, _count_calls(declared_changes) - _count_calls(changes))


def _count_calls(changes: Iterable[AttributionChange]) -> int:
    return sum(change.totals.call_count for change in changes)
