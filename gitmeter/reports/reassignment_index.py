"""Which reassignment decides a call, in a few bitwise operations however many there are.

Bit i of a mask stands for the i-th oldest reassignment. Each one applies to what the earlier ones
left, and otherwise to the bindings as they were frozen when it was made.
"""

from collections.abc import Mapping

from msgspec import Struct

from gitmeter.core.intervals import Interval, merge_intervals
from gitmeter.ledger.segment_summaries import SegmentSummary
from gitmeter.model.attributions import UNATTRIBUTED, Attribution
from gitmeter.model.declarations import get_head_name, normalize_ticket
from gitmeter.model.reassignments import FrozenBinding, Reassignment
from gitmeter.reports.bitsets import TimeMasks, ValueMasks
from gitmeter.reports.frozen_attribution import FrozenIndex, FrozenTimeline


class Move(Struct, gc=False):
    start_ms: int
    attribution: Attribution | None  # None if no reassignment applies from `start_ms` on


class _Windows(Struct, gc=False):
    mask: int  # the reassignments that have a window for this key
    times: TimeMasks


class ReassignmentIndex:
    """`reassignments` are oldest first, and `repository_ids` maps clone ids to repository ids."""

    def __init__(
        self,
        reassignments: list[Reassignment],
        frozen_bindings: list[FrozenBinding],
        repository_ids: Mapping[str, str],
    ) -> None:
        self.reassignments = reassignments
        self.frozen_bindings = frozen_bindings
        selectors = [reassignment.selector for reassignment in reassignments]
        self._clones = ValueMasks(reassignment.ticket_patterns for reassignment in reassignments)
        self._sessions = ValueMasks(selector.session_ids for selector in selectors)
        self._branches = ValueMasks(selector.branches for selector in selectors)
        self._models = ValueMasks(selector.models for selector in selectors)
        self._agents = ValueMasks(selector.agents for selector in selectors)
        self._clients = ValueMasks(selector.clients for selector in selectors)
        self._tasks = ValueMasks(selector.tasks for selector in selectors)
        self._tickets = ValueMasks(selector.tickets for selector in selectors)
        self._periods = TimeMasks(
            (1 << index, Interval(selector.start_ms, selector.end_ms))
            for index, selector in enumerate(selectors)
        )
        self._unattributed_mask = self._window_mask = 0
        self._unconditional_mask = 0  # those whose result does not depend on the attribution
        for index, reassignment in enumerate(reassignments):
            self._add_reassignment(1 << index, reassignment)
        self._windows = _index_windows(reassignments)
        self._overriding_mask = self._unconditional_mask & ~self._window_mask
        self._context_masks: dict[tuple[object, ...], int] = {}
        self._accepting_masks: dict[Attribution, int] = {}
        self._results: dict[tuple[int, Attribution], Attribution] = {}
        self._frozen_index = FrozenIndex(
            reassignments, frozen_bindings, repository_ids, self._get_accepting_mask
        )

    def _add_reassignment(self, bit: int, reassignment: Reassignment) -> None:
        selector = reassignment.selector
        self._unattributed_mask |= bit if selector.unattributed else 0
        self._window_mask |= bit if selector.has_windows else 0
        if not (selector.has_attribution_filter or reassignment.target.is_ticket_only):
            self._unconditional_mask |= bit

    def find_moves(self, summary: SegmentSummary) -> Attribution | list[Move] | None:
        """Return the attribution of a segment that is moved whole, or None if no call is moved.

        Otherwise return the moves from the segment's start on. This runs for every segment.
        """
        key = summary.clone_id, summary.branch, summary.model, summary.agent, summary.client
        mask = self._context_masks.get(key)
        if mask is None:
            mask = self._context_masks[key] = self._compute_context_mask(summary)
        mask &= self._sessions.masks.get(summary.session_id, self._sessions.default_mask)
        if not mask:
            return None
        constant_mask, changing_mask = self._periods.get_masks(summary.first_ms, summary.last_ms)
        constant_mask &= mask
        changing_mask &= mask
        mask = constant_mask | changing_mask
        if not mask:
            return None
        if overriding_mask := constant_mask & self._overriding_mask:
            mask &= -1 << overriding_mask.bit_length() - 1  # the earlier ones have no effect
            if not mask & (changing_mask | self._window_mask):
                return self._apply_reassignments(mask, UNATTRIBUTED)
            return self._compute_moves(summary, mask, None)
        frozen_timeline = None
        if mask & ~self._unconditional_mask:
            frozen_timeline = self._frozen_index.get_timeline(summary)
            if not mask & frozen_timeline.accepted_mask:
                return None
        return self._compute_moves(summary, mask, frozen_timeline)

    def _compute_moves(
        self, summary: SegmentSummary, mask: int, frozen_timeline: FrozenTimeline | None
    ) -> Attribution | list[Move] | None:
        first_ms, last_ms = summary.first_ms, summary.last_ms
        change_times = self._periods.list_changes(first_ms, last_ms, mask)
        windows = self._list_windows(summary) if mask & self._window_mask else None
        for window in windows or ():
            change_times += window.times.list_changes(first_ms, last_ms, mask)
        if frozen_timeline:
            change_times += frozen_timeline.list_changes(first_ms, last_ms)
        if not change_times and windows is None:
            return self._evaluate_mask(mask, frozen_timeline, first_ms)
        moves: list[Move] = []
        for time_ms in (first_ms, *sorted(change_times)):
            active_mask = mask & self._periods.get_mask(time_ms)
            if windows is not None:
                active_mask &= ~self._window_mask | _get_window_mask(windows, time_ms)
            attribution = self._evaluate_mask(active_mask, frozen_timeline, time_ms)
            if not moves or attribution != moves[-1].attribution:
                moves.append(Move(time_ms, attribution))
        return moves if len(moves) > 1 else moves[0].attribution

    def _compute_context_mask(self, summary: SegmentSummary) -> int:
        return (
            self._clones.get_mask(summary.clone_id)
            & self._branches.get_mask(summary.branch)
            & self._models.get_mask(summary.model)
            & self._agents.get_mask(summary.agent)
            & self._clients.get_mask(summary.client)
        )

    def _list_windows(self, summary: SegmentSummary) -> list[_Windows]:
        """Return the windows of the segment's head, followed by those of its session."""
        head = get_head_name(summary.branch, summary.worktree_id)
        keys = (summary.clone_id, head, None), (summary.clone_id, head, summary.session_id)
        return [self._windows[key] for key in keys if key in self._windows]

    def _evaluate_mask(
        self, mask: int, frozen_timeline: FrozenTimeline | None, time_ms: int
    ) -> Attribution | None:
        """Return the result of the reassignments in `mask`, whose other filters all match."""
        if unconditional_mask := mask & self._unconditional_mask:
            first_bit = 1 << unconditional_mask.bit_length() - 1  # it overrides all earlier ones
            return self._apply_reassignments(mask & -first_bit, UNATTRIBUTED)
        if not mask or frozen_timeline is None:
            return None
        first_bit, attribution = frozen_timeline.find_first_match(mask, time_ms)
        return self._apply_reassignments(mask & -first_bit, attribution) if first_bit else None

    def _apply_reassignments(self, mask: int, attribution: Attribution) -> Attribution:
        """Apply each reassignment in `mask`, oldest first, that accepts the result so far."""
        key = mask, attribution
        if (result := self._results.get(key)) is not None:
            return result
        while matches := mask & self._get_accepting_mask(attribution):
            bit = matches & -matches
            attribution = self.reassignments[bit.bit_length() - 1].target.apply_to(attribution)
            mask &= -(bit << 1)
        self._results[key] = attribution
        return attribution

    def _get_accepting_mask(self, attribution: Attribution) -> int:
        mask = self._accepting_masks.get(attribution)
        if mask is None:
            mask = self._tasks.get_mask(attribution.task)
            mask &= self._tickets.get_mask(normalize_ticket(attribution.ticket))
            if attribution.reason is None:
                mask &= ~self._unattributed_mask
            self._accepting_masks[attribution] = mask
        return mask


def _index_windows(
    reassignments: list[Reassignment],
) -> dict[tuple[str, str, str | None], _Windows]:
    intervals: dict[tuple[str, str, str | None], list[tuple[int, Interval]]] = {}
    masks: dict[tuple[str, str, str | None], int] = {}
    for index, reassignment in enumerate(reassignments):
        for window in reassignment.windows:
            key, bit = (window.clone_id, window.head, window.session_id), 1 << index
            masks[key] = masks.get(key, 0) | bit
            merged = merge_intervals(window.intervals)
            intervals.setdefault(key, []).extend((bit, interval) for interval in merged)
    return {key: _Windows(mask, TimeMasks(intervals[key])) for key, mask in masks.items()}


def _get_window_mask(windows: list[_Windows], time_ms: int) -> int:
    """Return the reassignments with a window at `time_ms`. Later `windows` replace earlier ones."""
    mask = 0
    for window in windows:
        mask = mask & ~window.mask | window.times.get_mask(time_ms)
    return mask
