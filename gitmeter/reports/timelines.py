"""The task of a segment's calls as a function of time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from gitmeter.attribution.ticket_pattern import match_ticket_pattern
from gitmeter.core.intervals import Interval
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import has_reassignments, list_bindings
from gitmeter.ledger.segment_summaries import SegmentSummary
from gitmeter.ledger.ticket_patterns import load_ticket_patterns
from gitmeter.model.attributions import UNATTRIBUTED, Attribution, build_attribution
from gitmeter.model.declarations import Binding
from gitmeter.reports.binding_index import BindingIndex, BindingKey

if TYPE_CHECKING:
    from gitmeter.reports.reassignment_index import Move, ReassignmentIndex


class Timeline:
    """An attribution within `bounds` that can change only at `change_times_ms`."""

    def __init__(
        self,
        change_times_ms: Iterable[int],
        compute_attribution: Callable[[int], Attribution],
        bounds: Interval,
    ) -> None:
        inner_changes = sorted({t for t in change_times_ms if bounds.start_ms < t < bounds.end_ms})
        self._boundaries = [bounds.start_ms, *inner_changes, bounds.end_ms]
        self._compute_attribution = compute_attribution
        self._attributions: dict[int, Attribution] = {}

    def list_boundaries(self, first_ms: int, last_ms: int) -> list[int]:
        """Return the times after `first_ms` and up to `last_ms` at which a call's task changes."""
        boundaries = self._boundaries
        return boundaries[bisect_right(boundaries, first_ms) : bisect_right(boundaries, last_ms)]

    def get_attribution(self, time_ms: int) -> Attribution:
        index = bisect_right(self._boundaries, time_ms)
        if index not in self._attributions:
            self._attributions[index] = self._compute_attribution(time_ms)
        return self._attributions[index]


class AttributionIndex:
    """The declarations and reassignments of some clones. It builds each distinct timeline once."""

    def __init__(
        self,
        repository_ids: Mapping[str, str],
        bindings: list[Binding],
        ticket_patterns: Mapping[str, str],
        reassignment_index: ReassignmentIndex | None,
        bounds: Interval,
    ) -> None:
        """`repository_ids` and `ticket_patterns` are by clone id."""
        self.repository_ids = repository_ids
        self.bindings = bindings
        self.ticket_patterns = ticket_patterns
        self.reassignment_index = reassignment_index
        self._bounds = bounds
        self._binding_index = BindingIndex(bindings, repository_ids)
        self._declared_timelines: dict[tuple[object, ...], Timeline] = {}
        self._constant_timelines: dict[Attribution, Timeline] = {}

    def get_timeline(self, summary: SegmentSummary) -> Timeline:
        """Return a timeline that is valid from the segment's first call to its last."""
        moves = self.reassignment_index.find_moves(summary) if self.reassignment_index else None
        if moves is None:
            return self._get_declared_timeline(summary)
        if isinstance(moves, list):
            return self._build_moved_timeline(summary, moves)
        timeline = self._constant_timelines.get(moves)
        if timeline is None:
            timeline = self._constant_timelines[moves] = Timeline((), lambda _: moves, self._bounds)
        return timeline

    def _get_declared_timeline(self, summary: SegmentSummary) -> Timeline:
        fields = self._binding_index.get_key(summary)
        timeline = self._declared_timelines.get(fields)
        if timeline is None:
            key = BindingKey(*fields)
            bindings = self._binding_index.list_bindings(key)
            pattern = self.ticket_patterns.get(key.clone_id)
            if pattern_binding := match_ticket_pattern(pattern, key.clone_id, key.head):
                bindings.append(pattern_binding)
            change_times = [time_ms for b in bindings for time_ms in (b.start_ms, b.end_ms)]
            timeline = Timeline(change_times, partial(find_attribution, bindings), self._bounds)
            self._declared_timelines[fields] = timeline
        return timeline

    def _build_moved_timeline(self, summary: SegmentSummary, moves: list[Move]) -> Timeline:
        declared = self._get_declared_timeline(summary)
        start_times = [move.start_ms for move in moves]

        def compute_attribution(time_ms: int) -> Attribution:
            move = moves[bisect_right(start_times, time_ms) - 1]
            return move.attribution or declared.get_attribution(time_ms)

        change_times = start_times + declared.list_boundaries(summary.first_ms, summary.last_ms)
        return Timeline(change_times, compute_attribution, self._bounds)


def find_attribution(bindings: list[Binding], time_ms: int) -> Attribution:
    """Return the attribution of the first of `bindings` that covers `time_ms`."""
    for binding in bindings:
        if binding.start_ms <= time_ms < binding.end_ms:
            return build_attribution(binding.task, binding.ticket, binding.source)
    return UNATTRIBUTED


def load_attribution_index(
    ledger: Ledger, clones: Iterable[Clone], bounds: Interval
) -> AttributionIndex:
    """`clones` must be all the clones of one or more repositories."""
    repository_ids = {clone.clone_id: clone.repository for clone in clones}
    repositories = set(repository_ids.values())
    bindings = list_bindings(ledger, next(iter(repositories)) if len(repositories) == 1 else None)
    return AttributionIndex(
        repository_ids,
        [binding for binding in bindings if binding.clone_id in repository_ids],
        load_ticket_patterns(ledger),
        _load_reassignment_index(ledger, repository_ids) if has_reassignments(ledger) else None,
        bounds,
    )


def _load_reassignment_index(
    ledger: Ledger, repository_ids: Mapping[str, str]
) -> ReassignmentIndex | None:
    # A ledger without reassignments does not import these.
    from gitmeter.ledger.reassignments import list_frozen_bindings, list_reassignments
    from gitmeter.reports.reassignment_index import ReassignmentIndex

    reassignments = list_reassignments(ledger, repository_ids)
    if not reassignments:
        return None
    frozen_bindings = list_frozen_bindings(ledger, repository_ids)
    return ReassignmentIndex(reassignments, frozen_bindings, repository_ids)
