"""The commit of a call as a function of time, for each branch and session of a clone."""

from collections.abc import Container
from itertools import pairwise

from gitmeter.core.intervals import Interval, clip_intervals, list_boundaries, merge_intervals
from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS
from gitmeter.ledger.commits import load_commit_history
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segment_summaries import SegmentSlicer
from gitmeter.model.commits import PENDING_HASH, CallGroup, Commit, PendingCommit, Rewrite
from gitmeter.model.records import UsageRecord
from gitmeter.reports.branch_lifetimes import CloneBranches, NameHistory
from gitmeter.reports.created_branches import CreationWindow, find_creation_windows
from gitmeter.reports.record_slices import slice_record


def resolve_rewrites(rewrites: list[Rewrite]) -> dict[str | None, str | None]:
    """Return the final hash of each replaced commit. A commit's latest rewrite applies."""
    replacements: dict[str, str] = {}
    for rewrite in rewrites:
        replacements.pop(rewrite.old_hash, None)
        replacements[rewrite.old_hash] = rewrite.new_hash
        replacements.pop(rewrite.new_hash, None)
    # Each replacement now precedes that of its new hash.
    final_hashes: dict[str | None, str | None] = {}
    for old_hash, new_hash in reversed(replacements.items()):
        final_hashes[old_hash] = final_hashes.get(new_hash, new_hash)
    return final_hashes


class CommitIndex:
    def __init__(self, ledger: Ledger, clone_id: str, pending: PendingCommit | None) -> None:
        history = load_commit_history(ledger, clone_id)
        if pending:
            time_ms = MAX_TIMESTAMP - SECOND_MS
            history.commits.append(
                Commit(time_ms, PENDING_HASH, pending.branch, pending.worktree_id)
            )
        self._clone_id = clone_id
        self._branches = CloneBranches(history)
        self._final_hashes = resolve_rewrites(history.rewrites)
        self._sessions = {}
        if history.commits and history.branch_starts:
            self._sessions = find_creation_windows(ledger, clone_id, self._branches, pending)

    def split_record(
        self, slicer: SegmentSlicer, record: UsageRecord, hashes: Container[str] | None
    ) -> list[UsageRecord]:
        """Split `record` where its commit changes. Return the parts of `hashes`, or all if None."""
        history = self._branches.get_history(record.branch, record.worktree_id)
        windows = self._get_windows(record.session_id)
        boundaries = _list_boundaries(history, windows, record.first_ms, record.last_ms)
        if hashes is not None and not any(
            self._find_hash(history, windows, time_ms) in hashes
            for time_ms in (record.first_ms, *boundaries)
        ):
            return []
        parts = slice_record(slicer, record, boundaries) if boundaries else [record]
        for part in parts:
            part.commit = self._find_hash(history, windows, part.first_ms)
        return parts if hashes is None else [part for part in parts if part.commit in hashes]

    def list_intervals(self, hashes: Container[str]) -> dict[CallGroup, list[Interval]]:
        """Return the times at which calls belong to one of `hashes`.

        A session has a group of its own, possibly without intervals, where it differs from others.
        """
        intervals_by_group = {}
        for branch, worktree_id in list(self._branches.histories):
            group = CallGroup(self._clone_id, branch, worktree_id, None)
            if intervals := self._list_group_intervals(group, hashes, 0, MAX_TIMESTAMP - 1):
                intervals_by_group[group] = intervals
        for session_id, (windows, segments) in self._sessions.items():
            first_ms = min(window.interval.start_ms for window in windows)
            last_ms = max(window.interval.end_ms for window in windows)
            # Without a window for one of `hashes`, a session can only lose calls to others.
            can_gain = any(self._get_final_hash(window.commit) in hashes for window in windows)
            for branch, worktree_id in {(s.branch, s.worktree_id) for s in segments}:
                general_group = CallGroup(self._clone_id, branch, worktree_id, None)
                general_intervals = intervals_by_group.get(general_group, [])
                if can_gain or clip_intervals(general_intervals, Interval(first_ms, last_ms)):
                    group = general_group._replace(session_id=session_id)
                    intervals = merge_intervals(
                        [
                            *clip_intervals(general_intervals, Interval(0, first_ms)),
                            *self._list_group_intervals(group, hashes, first_ms, last_ms - 1),
                            *clip_intervals(general_intervals, Interval(last_ms)),
                        ]
                    )
                    if intervals != general_intervals:
                        intervals_by_group[group] = intervals
        return intervals_by_group

    def _list_group_intervals(
        self, group: CallGroup, hashes: Container[str], first_ms: int, last_ms: int
    ) -> list[Interval]:
        history = self._branches.get_history(group.branch, group.worktree_id)
        windows = self._get_windows(group.session_id)
        boundaries = _list_boundaries(history, windows, first_ms, last_ms)
        return merge_intervals(
            Interval(start_ms, end_ms)
            for start_ms, end_ms in pairwise(sorted({first_ms, *boundaries, last_ms + 1}))
            if self._find_hash(history, windows, start_ms) in hashes
        )

    def _get_windows(self, session_id: str | None) -> list[CreationWindow]:
        return self._sessions[session_id].windows if session_id in self._sessions else []

    def _find_hash(
        self, history: NameHistory, windows: list[CreationWindow], time_ms: int
    ) -> str | None:
        commit = history.find_next_commit(time_ms)
        for (start_ms, end_ms), candidate in windows:
            if start_ms <= time_ms < end_ms and (not commit or candidate.time_ms < commit.time_ms):
                commit = candidate
        return self._get_final_hash(commit) if commit else None

    def _get_final_hash(self, commit: Commit) -> str | None:
        return self._final_hashes.get(commit.hash, commit.hash)


def _list_boundaries(
    history: NameHistory, windows: list[CreationWindow], first_ms: int, last_ms: int
) -> list[int]:
    boundaries = history.list_boundaries(first_ms, last_ms)
    if windows:
        window_boundaries = list_boundaries(window.interval for window in windows)
        boundaries += [time_ms for time_ms in window_boundaries if first_ms < time_ms <= last_ms]
    return boundaries
