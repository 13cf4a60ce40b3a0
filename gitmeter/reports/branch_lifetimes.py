"""The commits of each branch, from its creation to its deletion and under all of its names."""

from bisect import bisect_right
from typing import NamedTuple

from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.commits import Commit, CommitHistory


class Lifetime:
    """One branch, or the detached HEAD of one worktree."""

    def __init__(self, created_at_ms: int | None = None) -> None:
        self.created_at_ms = created_at_ms  # None if the ledger does not have its creation
        self.commits: list[Commit] = []
        self.end_times_ms: list[int] = []  # of `commits`


class NameSpan(NamedTuple):
    lifetime: Lifetime
    interval: Interval


class NameHistory:
    """The lifetimes that one name has referred to.

    A name keeps its lifetime after a rename, until it is reused, since clients cache it.
    """

    def __init__(self) -> None:
        self._start_times_ms = [0]
        self._lifetimes = [Lifetime()]

    def add_lifetime(self, start_ms: int, lifetime: Lifetime) -> None:
        self._start_times_ms.append(start_ms)
        self._lifetimes.append(lifetime)

    def get_lifetime(self, time_ms: int) -> Lifetime:
        return self._lifetimes[bisect_right(self._start_times_ms, time_ms) - 1]

    def find_next_commit(self, time_ms: int) -> Commit | None:
        lifetime = self.get_lifetime(time_ms)
        index = bisect_right(lifetime.end_times_ms, time_ms)
        return lifetime.commits[index] if index < len(lifetime.commits) else None

    def list_spans(self, first_ms: int, last_ms: int) -> list[NameSpan]:
        """Return the lifetimes of the name from `first_ms` to `last_ms`, inclusive."""
        times_ms = self._start_times_ms
        spans = []
        for index in range(bisect_right(times_ms, first_ms) - 1, bisect_right(times_ms, last_ms)):
            end_ms = times_ms[index + 1] if index + 1 < len(times_ms) else MAX_TIMESTAMP
            spans.append(NameSpan(self._lifetimes[index], Interval(times_ms[index], end_ms)))
        return spans

    def list_boundaries(self, first_ms: int, last_ms: int) -> list[int]:
        """Return times that include each change of the next commit in (`first_ms`, `last_ms`]."""
        boundaries = []
        for lifetime, (start_ms, end_ms) in self.list_spans(first_ms, last_ms):
            if start_ms > first_ms:
                boundaries.append(start_ms)
            times_ms = lifetime.end_times_ms
            start_index = bisect_right(times_ms, max(first_ms, start_ms))
            boundaries += times_ms[start_index : bisect_right(times_ms, min(last_ms, end_ms))]
        return boundaries


class CloneBranches:
    def __init__(self, history: CommitHistory) -> None:
        self.histories: dict[tuple[str | None, str | None], NameHistory] = {}
        for start in history.branch_starts:
            lifetime = Lifetime(start.time_ms)
            if start.previous_name is not None:
                lifetime = self.get_history(start.previous_name, None).get_lifetime(start.time_ms)
            self.get_history(start.branch, None).add_lifetime(start.time_ms, lifetime)
        for commit in history.commits:
            name_history = self.get_history(commit.branch, commit.worktree_id)
            lifetime = name_history.get_lifetime(commit.time_ms)
            lifetime.commits.append(commit)
            lifetime.end_times_ms.append(commit.end_ms)

    def get_history(self, branch: str | None, worktree_id: str | None) -> NameHistory:
        key = branch, None if branch else worktree_id
        if key not in self.histories:
            self.histories[key] = NameHistory()
        return self.histories[key]
