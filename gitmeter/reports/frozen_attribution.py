"""The attribution of a call as each reassignment saw it, before any reassignment is applied."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping

from msgspec import Struct

from gitmeter.attribution.ticket_pattern import match_ticket_pattern
from gitmeter.ledger.segment_summaries import SegmentSummary
from gitmeter.model.attributions import UNATTRIBUTED, Attribution, build_attribution
from gitmeter.model.declarations import BindingSource
from gitmeter.model.reassignments import FrozenBinding, Reassignment
from gitmeter.reports.binding_index import BindingIndex, BindingKey

_ALL_TIME = -1 << 63, 1 << 63


class _Version(Struct, gc=False):
    """What a binding or a pattern gave the calls of an interval."""

    start_ms: int
    end_ms: int
    attribution: Attribution
    seen_mask: int  # the reassignments that saw it
    accepted_mask: int  # those of them whose task and ticket filters accept it


class FrozenTimeline:
    """`versions` are by precedence, and the last one covers all calls."""

    def __init__(self, versions: list[_Version]) -> None:
        self._versions = versions
        self._change_times_ms = sorted({t for v in versions for t in (v.start_ms, v.end_ms)})
        self._visible_versions: dict[int, list[tuple[int, Attribution]]] = {}
        self.accepted_mask = 0  # a superset of the reassignments that accept a call at any time
        for version in versions:
            self.accepted_mask |= version.accepted_mask

    def list_changes(self, first_ms: int, last_ms: int) -> list[int]:
        times_ms = self._change_times_ms
        return times_ms[bisect_right(times_ms, first_ms) : bisect_right(times_ms, last_ms)]

    def find_first_match(self, mask: int, time_ms: int) -> tuple[int, Attribution]:
        """Return the lowest bit of `mask` that accepts a call at `time_ms`, or 0, and its view."""
        index = bisect_right(self._change_times_ms, time_ms)
        visible_versions = self._visible_versions.get(index)
        if visible_versions is None:
            visible_versions = self._visible_versions[index] = self._list_visible_versions(time_ms)
        first_bit, first_attribution = 0, UNATTRIBUTED
        for accepted_mask, attribution in visible_versions:
            if matches := mask & accepted_mask:
                bit = matches & -matches
                if not first_bit or bit < first_bit:
                    first_bit, first_attribution = bit, attribution
        return first_bit, first_attribution

    def _list_visible_versions(self, time_ms: int) -> list[tuple[int, Attribution]]:
        """Return each attribution at `time_ms` with the reassignments that saw and accept it."""
        visible_versions, undecided_mask = [], -1
        for version in self._versions:
            if version.start_ms <= time_ms < version.end_ms:
                if accepted_mask := version.accepted_mask & undecided_mask:
                    visible_versions.append((accepted_mask, version.attribution))
                undecided_mask &= ~version.seen_mask
        return visible_versions


class FrozenIndex:
    """`get_accepting_mask` returns the reassignments whose filters accept an attribution."""

    def __init__(
        self,
        reassignments: list[Reassignment],
        bindings: list[FrozenBinding],
        repository_ids: Mapping[str, str],
        get_accepting_mask: Callable[[Attribution], int],
    ) -> None:
        self._action_ids = [reassignment.action_id for reassignment in reassignments]
        self._binding_index = BindingIndex(bindings, repository_ids)
        self._get_accepting_mask = get_accepting_mask
        self._pattern_masks: dict[str, dict[str, int]] = {}  # by clone id and pattern
        for index, reassignment in enumerate(reassignments):
            for clone_id, pattern in reassignment.ticket_patterns.items():
                if pattern:
                    masks = self._pattern_masks.setdefault(clone_id, {})
                    masks[pattern] = masks.get(pattern, 0) | 1 << index
        self._default_version = self._build_version(*_ALL_TIME, UNATTRIBUTED, -1)
        self._versions: dict[FrozenBinding, _Version] = {}
        self._timelines: dict[tuple[object, ...], FrozenTimeline] = {}

    def get_timeline(self, summary: SegmentSummary) -> FrozenTimeline:
        fields = self._binding_index.get_key(summary)
        timeline = self._timelines.get(fields)
        if timeline is None:
            key = BindingKey(*fields)
            versions = list(map(self._get_version, self._binding_index.list_bindings(key)))
            for pattern, mask in self._pattern_masks.get(key.clone_id, {}).items():
                if match := match_ticket_pattern(pattern, key.clone_id, key.head):
                    attribution = build_attribution(match.task, match.ticket, match.source)
                    versions.append(self._build_version(*_ALL_TIME, attribution, mask))
            timeline = self._timelines[fields] = FrozenTimeline([*versions, self._default_version])
        return timeline

    def _get_version(self, binding: FrozenBinding) -> _Version:
        version = self._versions.get(binding)
        if version is None:
            mask = -1 << bisect_left(self._action_ids, binding.first_action_id)
            if binding.end_action_id is not None:
                mask &= (1 << bisect_left(self._action_ids, binding.end_action_id)) - 1
            attribution = build_attribution(binding.task, binding.ticket, BindingSource.BRANCH)
            version = self._build_version(binding.start_ms, binding.end_ms, attribution, mask)
            self._versions[binding] = version
        return version

    def _build_version(
        self, start_ms: int, end_ms: int, attribution: Attribution, seen_mask: int
    ) -> _Version:
        accepted_mask = seen_mask & self._get_accepting_mask(attribution)
        return _Version(start_ms, end_ms, attribution, seen_mask, accepted_mask)
