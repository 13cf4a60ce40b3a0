"""The sessions, branches and periods in which the calls of a task or ticket can be."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gitmeter.attribution.ticket_pattern import match_ticket_pattern
from gitmeter.core.intervals import Interval
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segment_summaries import BranchKey, SegmentSelection
from gitmeter.ledger.ticket_patterns import list_stored_branches
from gitmeter.model.declarations import (
    DETACHED_HEAD_PREFIX,
    Binding,
    BindingSource,
    normalize_ticket,
)
from gitmeter.reports.binding_index import NamedBinding
from gitmeter.reports.timelines import AttributionIndex

if TYPE_CHECKING:
    from gitmeter.model.reassignments import FrozenBinding, Reassignment


def select_bound_segments(
    selection: SegmentSelection, bindings: Iterable[NamedBinding]
) -> SegmentSelection:
    """Narrow `selection` to the sessions and branches of `bindings`."""
    session_ids, branches = set(), set()
    for binding in bindings:
        if binding.source in (BindingSource.SESSION, BindingSource.CARRY):
            session_ids.add(binding.name)
        else:
            branches.add(_get_branch_key(binding.clone_id, binding.name))
    return selection._replace(session_ids=session_ids, branches=branches, include_teammates=True)


def _get_branch_key(clone_id: str, head: str) -> BranchKey:
    return BranchKey(clone_id, None if head.startswith(DETACHED_HEAD_PREFIX) else head or None)


def select_attributed_segments(
    ledger: Ledger,
    index: AttributionIndex,
    selection: SegmentSelection,
    axis: str,
    values: Iterable[str | None],
) -> SegmentSelection:
    """Narrow `selection` to a superset of the calls with one of `values`, none of which is None.

    `axis` is "task" or "ticket".
    """
    tasks = set(values) if axis == "task" else set()
    tickets = set(map(normalize_ticket, values)) if axis == "ticket" else set()
    bindings: list[Binding | FrozenBinding] = [*index.bindings]
    patterns = set(index.ticket_patterns.items())
    reassignments: list[Reassignment] = []
    if reassignment_index := index.reassignment_index:
        bindings += reassignment_index.frozen_bindings
        reassignments = _find_relevant_reassignments(
            reassignment_index.reassignments, tasks, tickets
        )
        for reassignment in reassignment_index.reassignments:
            patterns |= {(key, text) for key, text in reassignment.ticket_patterns.items() if text}
    for clone_id, pattern in patterns:
        if clone_id in index.repository_ids:
            branches = list_stored_branches(ledger, clone_id)
            bindings += filter(None, (match_ticket_pattern(pattern, clone_id, b) for b in branches))
    selection = select_bound_segments(
        selection, (b for b in bindings if b.task in tasks or normalize_ticket(b.ticket) in tickets)
    )
    return _add_reassigned_segments(selection, reassignments)


def _find_relevant_reassignments(
    reassignments: Sequence[Reassignment], tasks: set[str | None], tickets: set[str | None]
) -> list[Reassignment]:
    """Return the reassignments to `tasks` or `tickets` that have to be read by their own filters.

    One that selects only by task or ticket adds those values to `tasks` or `tickets` instead.
    """
    relevant = []
    for reassignment in reversed(reassignments):
        selector, target = reassignment.selector, reassignment.target
        if target.task not in tasks and normalize_ticket(target.ticket) not in tickets:
            continue
        has_indexed_filter = selector.session_ids or selector.branches or selector.has_windows
        if not has_indexed_filter and selector.tasks and None not in selector.tasks:
            tasks.update(selector.tasks)
        elif not has_indexed_filter and selector.tickets and None not in selector.tickets:
            tickets.update(selector.tickets)
        else:
            relevant.append(reassignment)
    return relevant


def _add_reassigned_segments(
    selection: SegmentSelection, reassignments: Iterable[Reassignment]
) -> SegmentSelection:
    session_ids, branches = set(selection.session_ids or ()), set(selection.branches or ())
    intervals = []
    for reassignment in reassignments:
        selector = reassignment.selector
        if selector.session_ids:
            session_ids.update(filter(None, selector.session_ids))
        elif selector.has_windows:
            branches.update(_get_branch_key(w.clone_id, w.head) for w in reassignment.windows)
        elif selector.branches:
            for clone_id in reassignment.ticket_patterns:
                branches.update(BranchKey(clone_id, branch) for branch in selector.branches)
        else:
            intervals.append(Interval(selector.start_ms, selector.end_ms))
    return selection._replace(session_ids=session_ids, branches=branches, intervals=intervals)
