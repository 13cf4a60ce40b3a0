"""The calls that a session made before it created a branch, which that branch's commit can take."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS, get_current_time_ms
from gitmeter.ledger.commits import SessionSegment, list_multi_branch_segments, load_call_times
from gitmeter.ledger.connection import Ledger
from gitmeter.model.commits import Commit, PendingCommit
from gitmeter.reports.branch_lifetimes import CloneBranches, Lifetime

# The rest of the reflog entry's second, and the time for which a client caches the old branch.
CREATION_LAG_MS = 3 * SECOND_MS


class CreationWindow(NamedTuple):
    """A session's calls in `interval` belong to `commit`, unless their branch has one before it."""

    interval: Interval
    commit: Commit  # the first of the created branch


class SessionWindows(NamedTuple):
    windows: list[CreationWindow]
    segments: list[SessionSegment]


def find_creation_windows(
    ledger: Ledger, clone_id: str, branches: CloneBranches, pending: PendingCommit | None
) -> dict[str, SessionWindows]:
    """Return the windows of each session that has any."""
    segments_by_session: dict[str, list[SessionSegment]] = {}
    segments = list_multi_branch_segments(ledger, clone_id, pending.session_id if pending else None)
    if pending and pending.session_id:  # its next call will be on the pending commit's branch
        now_ms = get_current_time_ms()
        segments.append(
            SessionSegment(
                0, pending.session_id, pending.branch, pending.worktree_id, now_ms, now_ms
            )
        )
    for segment in segments:
        segments_by_session.setdefault(segment.session_id, []).append(segment)
    return {
        session_id: SessionWindows(windows, segments)
        for session_id, segments in segments_by_session.items()
        if (windows := _find_session_windows(ledger, branches, segments))
    }


def _find_session_windows(
    ledger: Ledger, branches: CloneBranches, segments: list[SessionSegment]
) -> list[CreationWindow]:
    """Reflogs name no session. One has created a branch that is newer than its first call if it
    was on it before the branch's first commit, or if its next call after the creation was on it.
    """
    first_calls_ms: dict[Lifetime, int] = {}
    for segment in segments:
        history = branches.get_history(segment.branch, segment.worktree_id)
        for lifetime, interval in history.list_spans(segment.first_ms, segment.last_ms):
            time_ms = _find_first_call_ms(ledger, segment, interval.start_ms)
            if time_ms < min(interval.end_ms, first_calls_ms.get(lifetime, MAX_TIMESTAMP)):
                first_calls_ms[lifetime] = time_ms
    session_start_ms = min(segment.first_ms for segment in segments)
    windows = []
    for lifetime, first_call_ms in first_calls_ms.items():
        if lifetime.created_at_ms is None or not lifetime.commits:
            continue
        commit = lifetime.commits[0]
        end_ms = min(lifetime.created_at_ms + CREATION_LAG_MS, first_call_ms, commit.end_ms)
        if end_ms > session_start_ms and (
            first_call_ms < commit.end_ms
            or all(_find_first_call_ms(ledger, s, end_ms) >= first_call_ms for s in segments)
        ):
            others = {other: ms for other, ms in first_calls_ms.items() if other is not lifetime}
            start_ms = _find_last_commit_end_ms(others, lifetime.created_at_ms)
            windows.append(CreationWindow(Interval(start_ms, end_ms), commit))
    return windows


def _find_first_call_ms(ledger: Ledger, segment: SessionSegment, start_ms: int) -> int:
    """Return the time of the first call from `start_ms` on, or MAX_TIMESTAMP."""
    if start_ms <= segment.first_ms:
        return segment.first_ms
    if start_ms > segment.last_ms:
        return MAX_TIMESTAMP
    times_ms = load_call_times(ledger, segment.segment_id)
    return times_ms[bisect_left(times_ms, start_ms)]


def _find_last_commit_end_ms(first_calls_ms: dict[Lifetime, int], time_ms: int) -> int:
    """Return the end of the last commit up to `time_ms` on a branch that the session had used."""
    last_end_ms = 0
    for lifetime, first_call_ms in first_calls_ms.items():
        index = bisect_right(lifetime.end_times_ms, time_ms + SECOND_MS)
        if index and lifetime.end_times_ms[index - 1] > first_call_ms:
            last_end_ms = max(last_end_ms, lifetime.end_times_ms[index - 1])
    return last_end_ms
