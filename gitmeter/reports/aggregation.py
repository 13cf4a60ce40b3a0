"""Which rollups a query can use in place of their segments, with the same result."""

from collections.abc import Collection, Iterator

from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.rollups import list_rollup_summaries
from gitmeter.ledger.segment_summaries import (
    SegmentSelection,
    SegmentSummary,
    list_segment_summaries,
)
from gitmeter.model.declarations import BindingSource
from gitmeter.model.records import TIME_AXES
from gitmeter.model.segment_slices import SegmentSlice
from gitmeter.reports.timelines import AttributionIndex

_SEGMENT_AXES = frozenset(["session", "commit", *TIME_AXES])
_ATTRIBUTION_AXES = frozenset(["task", "ticket", "source"])


def list_summaries(
    ledger: Ledger,
    selection: SegmentSelection,
    index: AttributionIndex,
    axes: Collection[str] | None,
    include_tools: bool,
) -> Iterator[tuple[SegmentSummary, SegmentSlice]]:
    """Yield segments, and rollups whose calls agree on `axes`. With None, yield only segments."""
    if axes is None or not _SEGMENT_AXES.isdisjoint(axes):
        return list_segment_summaries(ledger, selection, include_tools)

    def is_uniform(rollup: SegmentSummary) -> bool:
        return not index.get_timeline(rollup).list_boundaries(rollup.first_ms, rollup.last_ms)

    session_ids = set() if _ATTRIBUTION_AXES.isdisjoint(axes) else _list_named_sessions(index)
    return list_rollup_summaries(ledger, selection, include_tools, is_uniform, session_ids)


def _list_named_sessions(index: AttributionIndex) -> set[str]:
    """Return the sessions whose calls can be attributed unlike others on the same branch."""
    session_ids = {b.name for b in index.bindings if b.source != BindingSource.BRANCH}
    if moves := index.reassignment_index:
        session_ids.update(
            b.name for b in moves.frozen_bindings if b.source != BindingSource.BRANCH
        )
        for reassignment in moves.reassignments:
            session_ids.update(filter(None, reassignment.selector.session_ids))
            session_ids.update(w.session_id for w in reassignment.windows if w.session_id)
    return session_ids
