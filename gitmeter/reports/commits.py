"""Cost per commit: a step over usage records, for queries with the commit axis or filter."""

from typing import TYPE_CHECKING

from gitmeter.core.intervals import Interval
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segment_summaries import SegmentSlicer
from gitmeter.model.commits import CallGroup
from gitmeter.model.records import UsageRecord
from gitmeter.reports.commit_index import CommitIndex
from gitmeter.reports.scope import list_clones_in_scope

if TYPE_CHECKING:
    from gitmeter.reports.query import Query


class RepositoryCommits:
    """The commits of the clones in the scope of `query`."""

    def __init__(self, ledger: Ledger, query: Query) -> None:
        self._ledger = ledger
        self._hashes = query.commits.hashes if query.commits else None
        pending = query.commits.pending if query.commits else None
        clone_ids = {clone.clone_id for clone in list_clones_in_scope(ledger, query.repository_id)}
        self._indexes = {
            clone_id: CommitIndex(
                ledger, clone_id, pending if pending and pending.clone_id == clone_id else None
            )
            for clone_id in clone_ids
        }

    def split_records(self, records: list[UsageRecord], include_tools: bool) -> list[UsageRecord]:
        """Split `records` where their commit changes, set `commit`, and apply the commit filter."""
        slicer = SegmentSlicer(self._ledger, include_tools)
        return [
            part
            for record in records
            for part in self._indexes[record.clone_id].split_record(slicer, record, self._hashes)
        ]

    def list_selected_intervals(self) -> dict[CallGroup, list[Interval]]:
        return {
            group: intervals
            for index in self._indexes.values()
            for group, intervals in index.list_intervals(self._hashes or frozenset()).items()
        }

    def list_selected_branches(self) -> tuple[str | None, ...]:
        return tuple({group.branch for group in self.list_selected_intervals()})


def list_commit_intervals(ledger: Ledger, query: Query) -> dict[CallGroup, list[Interval]]:
    """Return the times at which calls belong to a commit of `query.commits`.

    A session's own group, which may have no intervals, replaces the one without a session.
    """
    return RepositoryCommits(ledger, query).list_selected_intervals()
